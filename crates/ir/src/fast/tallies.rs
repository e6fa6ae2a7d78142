//! Groups a function's markers into the fewest things to count.

use std::collections::{BTreeMap, HashMap};

use lanecount_lowering::Counted;
use lanecount_plan::{Fingerprint, Fingerprints};
use lanecount_profile::device::{Detail, Measure};

use super::markers::Kind;
use super::segments::{FoundMarker, Segments};

/// Markers that the same lanes pass, counted once at the first of them.
pub struct Group<'a> {
    pub first: &'a FoundMarker,
    /// How many markers each site has in the group.
    pub sites: BTreeMap<u32, u32>,
    pub measures: Vec<Measure>,
    /// Its lanes pass once at most, and the whole wave flushes together. So their number tells
    /// whether there was a wave, and whether it was full.
    pub is_one_wave: bool,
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
    /// `ends_together`: waves are wanted, and the function has one flush at its end, which whole waves run.
    pub fn of(segments: &'a Segments, detail: Detail, ends_together: bool) -> Self {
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
                let is_one_wave = ends_together && !in_loop[found.node] && !is_select;
                groups.push(Group {
                    first: found,
                    sites: BTreeMap::new(),
                    measures: Vec::new(),
                    is_one_wave,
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

    /// Each measure of each group.
    pub fn counted(&self) -> Vec<Counted<'_>> {
        let each = self.groups.iter().flat_map(|group| {
            let (node, sites) = (group.first.node, &group.sites);
            group.measures.iter().map(move |&measure| Counted { node, sites, measure })
        });
        each.collect()
    }

    /// For each of [`Tallies::counted`].
    pub fn are_one_wave(&self) -> Vec<bool> {
        self.groups
            .iter()
            .flat_map(|group| group.measures.iter().map(|_| group.is_one_wave))
            .collect()
    }
}
