//! Groups a function's markers into the fewest things to count.

use std::collections::{BTreeMap, HashMap, HashSet};

use lanecount_cfg::{Divergence, Fingerprint, Fingerprints};
use lanecount_counting::Counted;
use lanecount_profile::device::{Detail, Measure};

use super::markers::Kind;
use super::meeting::Meeting;
use super::segments::{FoundMarker, Segments};

/// Markers that the same lanes pass, counted once at the first of them.
pub struct Group<'a> {
    pub first: &'a FoundMarker,
    /// How many markers each site has in the group.
    pub sites: BTreeMap<u32, u32>,
    pub measures: Vec<Measure>,
    /// As in [`Counted`].
    pub is_one_wave: bool,
    /// A node before the loop, at whose end the wave already has the lanes that it has here.
    pub votes_after: Option<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Sameness<'a> {
    /// A lane that runs one of these blocks runs them all, and a wave regroups in between.
    Blocks(Fingerprint),
    Condition {
        stretch: usize,
        condition: &'a str,
        is_select: bool,
    },
}

pub struct Tallies<'a> {
    pub groups: Vec<Group<'a>>,
}

impl<'a> Tallies<'a> {
    /// `meeting` is given only if waves are wanted.
    pub fn of(segments: &'a Segments, detail: Detail, meeting: Option<&Meeting>) -> Self {
        let prints = Fingerprints::of(&segments.graph);
        let in_loop = segments.graph.in_loops();
        let mut groups: Vec<Group> = Vec::new();
        let mut group_of = HashMap::new();
        for found in &segments.markers {
            let (condition, is_select) = (&*found.marker.condition, found.marker.is_select());
            let sameness = match condition {
                "false" | "undef" | "poison" => continue,
                "true" => Sameness::Blocks(prints.nodes[found.node]),
                _ => Sameness::Condition { stretch: found.stretch, condition, is_select },
            };
            let index = *group_of.entry(sameness).or_insert(groups.len());
            if index == groups.len() {
                let ends_together = meeting.is_some_and(|it| !it.is_missed_from[found.node]);
                let is_one_wave = ends_together && !in_loop[found.node] && !is_select;
                groups.push(Group {
                    first: found,
                    sites: BTreeMap::new(),
                    measures: Vec::new(),
                    is_one_wave,
                    votes_after: None,
                });
            }
            let group = &mut groups[index];
            *group.sites.entry(found.marker.site).or_default() += 1;
            group.measures.extend(match found.marker.kind {
                _ if detail != Detail::Waves || group.is_one_wave => &[Measure::Lanes][..],
                Kind::Path | Kind::Choice => &[Measure::Lanes, Measure::FullLanes, Measure::Waves],
                Kind::Select => &[Measure::Lanes, Measure::FullLanes],
                Kind::Waves => &[Measure::FullLanes, Measure::Waves],
            });
            group.measures.sort_unstable();
            group.measures.dedup();
        }
        Self { groups }
    }

    /// Takes votes out of the loops that keep all their lanes, which can then be unrolled.
    pub fn hoist_votes(&mut self, segments: &Segments, divergence: &Divergence) {
        // A wait may bring lanes together that the hardware had left apart.
        let waiting: HashSet<usize> =
            segments.waits.iter().flat_map(|&node| divergence.loops().around(node)).collect();
        for group in self.groups.iter_mut().filter(|group| !group.first.marker.needs_ballot()) {
            group.votes_after =
                divergence.same_lanes_before_loop(group.first.node, |it| !waiting.contains(&it));
        }
    }

    /// Each measure of each group.
    pub fn counted(&self) -> Vec<Counted<'_>> {
        let each = self.groups.iter().flat_map(|group| {
            let (node, sites, is_one_wave) = (group.first.node, &group.sites, group.is_one_wave);
            group.measures.iter().map(move |&measure| Counted { node, sites, measure, is_one_wave })
        });
        each.collect()
    }
}
