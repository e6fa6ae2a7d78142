//! Groups a function's markers into the fewest things to count.

use std::collections::{BTreeMap, HashMap};

use lanecount_lowering::Counted;
use lanecount_plan::{Fingerprint, Fingerprints};

use super::measures;
use crate::blocks::Blocks;
use crate::calls::may_synchronise;
use crate::syntax::{Kind, Statement, Wanted};

/// Markers that the same lanes pass, counted once at the first of them.
pub struct Group {
    pub index: usize,
    pub wanted: Wanted,
    node: usize,
    /// How many markers each site has in the group.
    sites: BTreeMap<u32, u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Sameness {
    Lanes(Fingerprint),
    /// A run of code in which nothing can regroup a wave's lanes.
    Stretch(usize),
    Guarded(usize),
}

pub struct Tallies(pub Vec<Group>);

impl Tallies {
    pub fn of(body: &[Statement], blocks: &Blocks) -> Self {
        let graph = &blocks.graph;
        let prints = Fingerprints::of(graph);
        let mut groups = Vec::new();
        let mut group_of = HashMap::new();
        // A stretch is known by the index at which it starts.
        let mut last_stretches = vec![0; blocks.list.len()];
        let order = graph.reverse_postorder();
        let mut ranks = vec![usize::MAX; graph.outside() + 1];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let heads_loop =
            |node: usize| graph.predecessors(node).any(|from| ranks[from] >= ranks[node]);
        for &node in &order {
            let statements = blocks.list[node].statements.clone();
            let only_way_in = match *graph.incoming(node) {
                [edge] if node != 0 => Some(graph.edges()[edge].from),
                _ => None,
            };
            let continued = only_way_in.filter(|&from| graph.outgoing(from).len() == 1);
            let mut stretch = continued.map_or(2 * statements.start, |from| last_stretches[from]);
            for index in statements {
                let Kind::Marker(marker) = body[index].kind else {
                    if may_synchronise(&body[index]) {
                        stretch = 2 * index + 1;
                    }
                    continue;
                };
                let sameness = match marker.wanted {
                    Wanted::Launch | Wanted::Reach => continue,
                    Wanted::Waves => Sameness::Stretch(stretch),
                    Wanted::Lanes if body[index].guard().is_some() => Sameness::Guarded(index),
                    Wanted::Lanes => Sameness::Lanes(prints.nodes[node]),
                };
                // An edge that leaves a loop is taken at most as often as the block after the loop.
                let arm = body[index].guard().and_then(|guard| blocks.list[node].arm(body, guard));
                let node = arm.filter(|&to| !heads_loop(to)).unwrap_or(node);
                let group = *group_of.entry(sameness).or_insert_with(|| {
                    groups.push(Group {
                        index,
                        wanted: marker.wanted,
                        node,
                        sites: BTreeMap::new(),
                    });
                    groups.len() - 1
                });
                *groups[group].sites.entry(marker.site).or_default() += 1;
            }
            last_stretches[node] = stretch;
        }
        Self(groups)
    }

    /// Each measure of each group.
    pub fn counted(&self) -> Vec<Counted<'_>> {
        let each = self.0.iter().flat_map(|Group { wanted, node, sites, .. }| {
            measures(*wanted).iter().map(|&measure| Counted { node: *node, sites, measure })
        });
        each.collect()
    }
}
