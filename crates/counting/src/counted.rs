//! The things that one function counts.

use std::collections::{BTreeMap, HashMap};

use lanecount_cfg::Graph;
use lanecount_profile::device::{Detail, Measure};

use crate::{Placement, Tally};

/// One measure, taken in one node.
#[derive(Clone, Copy)]
pub struct Counted<'a> {
    pub node: usize,
    /// How many times each site gets the count.
    pub sites: &'a BTreeMap<u32, u32>,
    pub measure: Measure,
    /// Its lanes pass once at most, and the whole wave flushes together. So their number tells
    /// whether there was a wave, and whether it was full.
    pub is_one_wave: bool,
}

/// The placement has one field for each of `counted`, in their order.
pub fn place(graph: &Graph, counted: &[Counted], detail: Detail) -> Placement {
    // The copies of an unrolled block add to the same sites, and so get one key.
    let mut keys = HashMap::new();
    let mut tallies = Vec::new();
    for (index, &Counted { node, sites, measure, is_one_wave }) in counted.iter().enumerate() {
        let (key, next) = ((sites, measure, is_one_wave.then_some(index)), keys.len());
        tallies.push(Tally { node, key: *keys.entry(key).or_insert(next) });
    }
    match detail {
        Detail::Hits => Placement::hits(graph, &tallies),
        Detail::Lanes | Detail::Waves => Placement::counts(graph, &tallies),
    }
}
