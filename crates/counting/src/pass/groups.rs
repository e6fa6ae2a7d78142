//! Gathers markers into the fewest things to count.
//!
//! Markers that the same lanes pass are one *group*. Groups that add to the same sites in the same
//! proportion, as the copies of an unrolled block do, are wanted only as their total: one *tally*.
//! The first is control equivalence (Johnson, Pearson and Pingali, 1994). Every site keeps its total.

use std::collections::{BTreeMap, HashMap};
use std::num::Wrapping;

use lanecount_cfg::{Fingerprint, Fingerprints, Graph, IndexVec, Node, define_index_type};

use crate::{Amount, Marker, MarkerId, Need, Operand, Summary};

define_index_type! {
    pub struct GroupId = u32;
}

define_index_type! {
    pub struct TallyId = u32;
}

/// Is counted at its first marker.
pub struct Group {
    pub id: MarkerId,
    pub marker: Marker,
    pub tally: TallyId,
    /// What a lane adds to the tally for each visit.
    pub times: u32,
    /// A node that runs at least as often as its counter grows.
    pub bound: Node,
}

pub struct Tally {
    pub need: Need,
    pub shares: Vec<Share>,
    pub print: Fingerprint,
    /// A guess of what counting it costs.
    pub cost: usize,
}

/// A site gets a multiple of a tally.
#[derive(Clone, Copy)]
pub struct Share {
    pub site: u32,
    pub times: i64,
    pub need: Need,
}

pub struct Groups {
    /// In reverse postorder.
    pub all: IndexVec<GroupId, Group>,
    pub tallies: IndexVec<TallyId, Tally>,
}

#[derive(PartialEq, Eq, Hash)]
enum Sameness {
    /// A lane that runs one of these nodes runs them all, and a wave reconverges in between.
    Nodes(Fingerprint),
    Operand {
        amount: Amount,
        is_select: bool,
    },
}

impl Groups {
    pub fn of(summary: &Summary) -> Self {
        let graph = &summary.graph;
        let (prints, ranks, in_loops) = (Fingerprints::of(graph), graph.ranks(), graph.in_loops());
        let mut order: Vec<MarkerId> = summary.markers.indices().collect();
        order.retain(|&id| ranks[summary.markers[id].node] != usize::MAX);
        order.sort_by_key(|&id| ranks[summary.markers[id].node]);

        let mut index_of = HashMap::new();
        let mut found: Vec<(MarkerId, Need, BTreeMap<u32, u32>)> = Vec::new();
        for id in order {
            let Marker { node, site, need, amount, .. } = summary.markers[id];
            let (sameness, times) = match amount {
                Amount::Constant(0) => continue,
                Amount::Constant(times) => (Sameness::Nodes(prints.nodes[node]), times),
                _ => (Sameness::Operand { amount, is_select: need == Need::FullLanes }, 1),
            };
            let index = *index_of.entry(sameness).or_insert(found.len());
            if index == found.len() {
                found.push((id, Need::Lanes, BTreeMap::new()));
            }
            let (_, most_need, sites) = &mut found[index];
            *most_need = need.max(*most_need);
            *sites.entry(site).or_default() += times;
        }

        let mut groups = Self { all: IndexVec::new(), tallies: IndexVec::new() };
        let mut tally_of = HashMap::new();
        for (id, need, mut sites) in found {
            let marker = Marker { need, ..summary.markers[id] };
            let times = sites.values().copied().fold(0, greatest_common_divisor);
            sites.values_mut().for_each(|share| *share /= times);
            let tally = *tally_of.entry((need, sites)).or_insert_with_key(|(_, sites)| {
                let share = |(&site, &times): (_, &u32)| Share { site, times: times.into(), need };
                let shares = sites.iter().map(share).collect();
                groups.tallies.push(Tally { need, shares, print: Wrapping(0), cost: 0 })
            });
            let Tally { print, cost, .. } = &mut groups.tallies[tally];
            *print += Wrapping(u128::from(times)) * print_of(&marker, graph, &prints);
            *cost += if in_loops[marker.node] { 8 } else { 1 };
            // An edge that leaves a loop is taken at most as often as the node after the loop runs.
            let is_after = |&to: &Node| graph.predecessors(to).all(|from| ranks[from] < ranks[to]);
            let after = marker.leads_to.filter(|to| need == Need::Lanes && is_after(to));
            let bound = after.unwrap_or(marker.node);
            groups.all.push(Group { id, marker, tally, times, bound });
        }
        groups
    }
}

fn print_of(marker: &Marker, graph: &Graph, prints: &Fingerprints) -> Fingerprint {
    let of_node = prints.nodes[marker.node];
    if let Some(edge) =
        graph.outgoing(marker.node).find(|&it| Some(graph.edges()[it].to) == marker.leads_to)
    {
        return prints.edges[edge];
    }
    match marker.amount {
        Amount::Constant(_) => of_node,
        Amount::When(Operand(operand), false) => of_node - Fingerprints::independent(operand),
        Amount::When(Operand(operand), true) | Amount::Trips(Operand(operand)) => {
            Fingerprints::independent(operand)
        }
    }
}

pub fn greatest_common_divisor(left: u32, right: u32) -> u32 {
    if right == 0 { left } else { greatest_common_divisor(right, left % right) }
}
