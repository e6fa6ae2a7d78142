//! Describes optimised code so that a report can tell how many instructions each line executed.
//!
//! A back end gives each block's instructions by line, and its anchors: things whose runs are
//! counted anyway. Blocks that run equally often become one part. Nothing here changes the code.

mod guess;
mod lines;
mod parts;

use std::collections::BTreeMap;

use lanecount_cfg::{ByNode, Graph, Node};
use lanecount_profile::device::{Anchor, Cost, Part, Weights};

pub use guess::{Comparison, Relation, is_rarely_called};
pub use lines::OwnFiles;
use parts::Parts;

use crate::with_callers;

/// A file of the unit's map and a line, if the code has one there.
pub type Line = Option<(u32, u32)>;

pub struct Code {
    pub graph: Graph,
    pub blocks: ByNode<BlockCode>,
}

#[derive(Clone, Default)]
pub struct BlockCode {
    /// In instructions.
    pub costs: Vec<(Line, f64)>,
    /// By the callee's index among the unit's functions.
    pub calls: Vec<(Line, usize)>,
    /// One for each copy.
    pub anchors: Vec<AnchorId>,
    /// The successor that a test for a special value leads to.
    pub unlikely: Option<Node>,
    /// It handles an error or a special value.
    pub is_rare: bool,
    /// It is in a loop over the rounds that an unrolled one leaves.
    pub is_remainder: bool,
}

/// Anchors of a lower rank are trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AnchorId {
    pub rank: u8,
    pub index: u32,
}

/// `sites_of` gives the sites whose waves add up to the runs of an anchor's copies.
pub fn weigh(functions: &[Code], sites_of: impl Fn(AnchorId) -> Vec<u32>) -> Weights {
    let all_parts: Vec<Parts> = functions.iter().map(Parts::of).collect();
    let is_kept = leading_to_lines(functions);
    let per_call = costs_per_call(functions, &all_parts);
    let mut firsts = Vec::new();
    let mut count = 0;
    for (parts, &is_kept) in all_parts.iter().zip(&is_kept) {
        firsts.push(count);
        count += if is_kept { parts.list.len() as u32 } else { 0 };
    }

    let mut weights = Weights::default();
    let mut copies = BTreeMap::<AnchorId, BTreeMap<u32, u32>>::new();
    for index in (0..functions.len()).filter(|&it| is_kept[it]) {
        for part in &all_parts[index].list {
            let (mut costs, mut calls) = (BTreeMap::<Line, f64>::new(), Vec::new());
            for block in part.blocks.iter().map(|&it| &functions[index].blocks[it]) {
                for &(line, cost) in &block.costs {
                    *costs.entry(line).or_default() += cost;
                }
                for &(line, callee) in &block.calls {
                    match is_kept[callee] {
                        true => calls.push(firsts[callee]),
                        false => *costs.entry(line).or_default() += per_call[callee],
                    }
                }
                for &anchor in &block.anchors {
                    let holders = copies.entry(anchor).or_default();
                    *holders.entry(weights.parts.len() as u32).or_default() += 1;
                }
            }
            let costs = costs.into_iter().map(|(line, cost)| Cost {
                line,
                amount: (cost * f64::from(Cost::INSTRUCTION)).round() as u32,
            });
            weights.parts.push(Part {
                parent: part.parent.map(|it| firsts[index] + it as u32),
                runs: (part.runs * f64::from(Part::RUNS)).ceil() as u32,
                is_loop: part.is_loop,
                costs: costs.filter(|it| it.amount > 0).collect(),
                calls,
            });
        }
    }
    weights.anchors = needed_anchors(&weights.parts, copies, sites_of);
    weights
}

/// An anchor in one part gives that part's runs exactly. The others follow from the outside in,
/// so that their copies are told apart by the parts around them.
fn needed_anchors(
    parts: &[Part],
    copies: BTreeMap<AnchorId, BTreeMap<u32, u32>>,
    sites_of: impl Fn(AnchorId) -> Vec<u32>,
) -> Vec<Anchor> {
    let mut depths = Vec::with_capacity(parts.len());
    for part in parts {
        depths.push(part.parent.map_or(0, |it| depths[it as usize] + 1));
    }
    let mut all = Vec::from_iter(copies);
    all.sort_by_cached_key(|(id, holders)| {
        (id.rank, holders.len() > 1, holders.keys().map(|&it| depths[it as usize]).max())
    });
    let mut is_known = vec![false; parts.len()];
    // A function's entry keeps all of its own, by which reports find the kernel.
    all.retain(|(id, holders)| {
        let tells = |&part: &u32| {
            !is_known[part as usize] || (id.rank == 0 && parts[part as usize].parent.is_none())
        };
        let is_needed = holders.keys().any(tells);
        holders.keys().for_each(|&part| is_known[part as usize] = true);
        is_needed
    });
    let anchor = |(id, holders)| Anchor { sites: sites_of(id), copies: Vec::from_iter(holders) };
    all.into_iter().map(anchor).collect()
}

/// The other functions are a library's, and count as instructions of their calls.
fn leading_to_lines(functions: &[Code]) -> Vec<bool> {
    let has_line = |block: &BlockCode| block.costs.iter().any(|it| it.0.is_some());
    let own = (0..functions.len()).filter(|&it| functions[it].blocks.iter().any(has_line));
    let calls = functions.iter().enumerate().flat_map(|(caller, code)| {
        code.blocks.iter().flat_map(|block| &block.calls).map(move |call| (caller, call.1))
    });
    let found = with_callers(own, calls);
    (0..functions.len()).map(|it| found.contains(&it)).collect()
}

/// A guess of each function's instructions in one call, with those of its callees.
fn costs_per_call(functions: &[Code], all_parts: &[Parts]) -> Vec<f64> {
    /// Also ends a recursion.
    const DEEPEST_CALL: usize = 4;
    let mut costs = vec![0.0; functions.len()];
    for _ in 0..DEEPEST_CALL {
        let of_block = |block: &BlockCode| {
            let called = block.calls.iter().map(|&(_, callee)| costs[callee]);
            block.costs.iter().map(|it| it.1).chain(called).sum::<f64>()
        };
        let of_function = |(code, parts): (&Code, &Parts)| {
            let own = |part: &parts::Part| {
                part.runs_a_call
                    * part.blocks.iter().map(|&it| of_block(&code.blocks[it])).sum::<f64>()
            };
            parts.list.iter().map(own).sum()
        };
        costs = functions.iter().zip(all_parts).map(of_function).collect();
    }
    costs
}
