//! Groups a function's markers into the fewest things to count.

use std::collections::{BTreeMap, HashMap};

use lanecount_lowering::Counted;
use lanecount_plan::{Fingerprint, Fingerprints};
use lanecount_profile::device::{Detail, Measure};

use super::segments::{FoundMarker, Segments};

/// Markers that the same lanes pass, counted once at the first of them.
pub struct Group<'a> {
    pub first: &'a FoundMarker,
    /// How many markers each site has in the group.
    pub sites: BTreeMap<u32, u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Sameness<'a> {
    /// Blocks with one fingerprint are run by as many lanes, but not always in as many waves.
    Lanes(Fingerprint),
    Wave {
        stretch: usize,
        condition: &'a str,
        is_select: bool,
    },
}

/// One tally for each measure of each group.
pub struct Tallies<'a> {
    pub groups: Vec<Group<'a>>,
    pub measures: &'static [Measure],
}

impl<'a> Tallies<'a> {
    pub fn of(segments: &'a Segments, detail: Detail) -> Self {
        let prints = Fingerprints::of(&segments.graph);
        let mut groups: Vec<Group> = Vec::new();
        let mut group_of = HashMap::new();
        for found in &segments.markers {
            let condition = &*found.marker.condition;
            let sameness = match condition {
                "false" | "undef" | "poison" => continue,
                "true" if detail != Detail::Waves => Sameness::Lanes(prints.nodes[found.node]),
                _ => {
                    let is_select = found.marker.is_select && condition != "true";
                    Sameness::Wave { stretch: found.stretch, condition, is_select }
                }
            };
            let index = *group_of.entry(sameness).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Group { first: found, sites: BTreeMap::new() });
            }
            *groups[index].sites.entry(found.marker.site).or_default() += 1;
        }
        let measures: &[Measure] = match detail {
            Detail::Hits | Detail::Lanes => &[Measure::Lanes],
            Detail::Waves => &[Measure::Lanes, Measure::FullLanes, Measure::Waves],
        };
        Self { groups, measures }
    }

    pub fn counted(&self) -> Vec<Counted<'_>> {
        let each = self.groups.iter().flat_map(|group| {
            let (node, sites) = (group.first.node, &group.sites);
            self.measures.iter().map(move |&measure| Counted { node, sites, measure })
        });
        each.collect()
    }
}
