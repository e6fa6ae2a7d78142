//! Groups a function's markers into the fewest things to count.

use std::collections::{BTreeMap, HashMap};

use lanecount_cfg::{Fingerprint, Fingerprints};
use lanecount_counting::Counted;

use super::measures;
use crate::blocks::Blocks;
use crate::syntax::{Guard, Kind, Marker, Statement, Wanted};

/// Markers that the same lanes pass, counted once at the first of them.
pub struct Group {
    pub index: usize,
    pub node: usize,
    /// How many markers each site has in the group, for its lanes and for its waves.
    pub lane_sites: BTreeMap<u32, u32>,
    pub wave_sites: BTreeMap<u32, u32>,
    /// As in [`Counted`].
    pub is_one_wave: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Sameness<'a> {
    /// A lane that runs one of these blocks runs them all, and a wave regroups in between.
    Blocks(Fingerprint),
    Guarded(usize, Guard<'a>),
}

pub struct Tallies(pub Vec<Group>);

impl Tallies {
    /// `ends_together`: the function has one flush at its end, which whole waves run.
    pub fn of(body: &[Statement], blocks: &Blocks, ends_together: bool) -> Self {
        let graph = &blocks.graph;
        let (prints, in_loop) = (Fingerprints::of(graph).nodes, graph.in_loops());
        let order = graph.reverse_postorder();
        let mut ranks = vec![usize::MAX; graph.outside() + 1];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let heads_loop =
            |node: usize| graph.predecessors(node).any(|from| ranks[from] >= ranks[node]);

        let mut groups = Vec::new();
        let mut group_of = HashMap::new();
        for (node, index) in order
            .iter()
            .flat_map(|&node| blocks.list[node].statements.clone().map(move |index| (node, index)))
        {
            let Kind::Marker(Marker { site, wanted: wanted @ (Wanted::Lanes | Wanted::Waves) }) =
                body[index].kind
            else {
                continue;
            };
            let guard = body[index].guard();
            let sameness = guard
                .map_or(Sameness::Blocks(prints[node]), |guard| Sameness::Guarded(node, guard));
            let group = *group_of.entry(sameness).or_insert_with(|| {
                // An edge that leaves a loop is taken at most as often as the block after the loop.
                let arm = guard.and_then(|guard| blocks.list[node].arm(body, guard));
                let node = arm.filter(|&to| !heads_loop(to)).unwrap_or(node);
                let (lane_sites, wave_sites) = Default::default();
                groups.push(Group { index, node, lane_sites, wave_sites, is_one_wave: false });
                groups.len() - 1
            });
            let Group { lane_sites, wave_sites, .. } = &mut groups[group];
            *if wanted == Wanted::Lanes { lane_sites } else { wave_sites }
                .entry(site)
                .or_default() += 1;
        }
        for group in groups.iter_mut().filter(|group| ends_together && !in_loop[group.node]) {
            group.is_one_wave = !group.wave_sites.is_empty();
            group.lane_sites.append(&mut group.wave_sites);
        }
        Self(groups)
    }

    /// Each measure of each group.
    pub fn counted(&self) -> Vec<Counted<'_>> {
        let mut counted = Vec::new();
        for &Group { node, ref lane_sites, ref wave_sites, is_one_wave, .. } in &self.0 {
            let kinds = [(lane_sites, Wanted::Lanes), (wave_sites, Wanted::Waves)];
            for (sites, wanted) in kinds.into_iter().filter(|(sites, _)| !sites.is_empty()) {
                let each = measures(wanted).iter();
                counted.extend(each.map(|&measure| Counted { node, sites, measure, is_one_wave }));
            }
        }
        counted
    }
}
