//! The weights of a function's branches.

use lanecount_cfg::{EdgeId, Node};
use lanecount_llvm::Result;
use lanecount_llvm::syntax::Function;

use super::loops::Nest;
use crate::{BlockCounts, Weights};

/// Each branch that ran, by its block, with a weight for each label that it names.
pub fn of_branches(
    function: &Function,
    nest: &Nest,
    counts: &BlockCounts,
    kind: Weights,
) -> Result<Vec<(usize, Vec<u64>)>> {
    let mut branches = Vec::new();
    for (block, targets) in function.targets()?.into_iter().enumerate() {
        let is_branch = matches!(function.blocks[block].terminator().opcode(), "br" | "switch");
        let has_choice = is_branch && targets.len() > 1 && counts.lanes[block] > 0;
        if !has_choice || nest.leaves_convergent_loop(Node::new(block)) {
            continue;
        }
        let arm = |edge: EdgeId| {
            let to = nest.graph.edges()[edge].to;
            let is_own = nest.graph.incoming(to).len() == 1;
            (to != nest.graph.outside()).then(|| Arm {
                to,
                lanes: nest.edge_lanes[edge],
                waves: counts.waves[to.index()].filter(|_| is_own),
                does_work: function.blocks[to.index()].instructions.len() > 1,
            })
        };
        let arms: Vec<Arm> = nest.graph.outgoing(Node::new(block)).filter_map(arm).collect();
        let weights = match counts.waves[block].filter(|_| kind == Weights::Waves) {
            Some(waves) => by_waves(&arms, waves),
            None => arms.iter().map(|arm| arm.lanes).collect(),
        };
        // Weights have 32 bits, and the cases of a switch that share a block share its weight.
        let scale = weights.iter().max().unwrap_or(&0) / u64::from(u32::MAX) + 1;
        let of_label = |&to: &usize| {
            let weight = arms.iter().position(|arm| arm.to == to).map_or(0, |arm| weights[arm]);
            let labels = targets.iter().filter(|&&other| other == to).count() as u64;
            weight.div_ceil(scale).div_ceil(labels)
        };
        branches.push((block, targets.iter().map(of_label).collect()));
    }
    Ok(branches)
}

struct Arm {
    to: Node,
    lanes: u64,
    /// Known if nothing else leads to its block.
    waves: Option<u64>,
    does_work: bool,
}

/// An arm costs every wave that enters it, with however few lanes. The arms that only skip the
/// others share the waves that are left.
fn by_waves(arms: &[Arm], waves: u64) -> Vec<u64> {
    let any_works = arms.iter().any(|arm| arm.does_work && arm.waves.is_some());
    let own = |arm: &Arm| arm.waves.filter(|_| arm.does_work || !any_works);
    let left = arms.iter().filter_map(own).fold(waves, u64::saturating_sub);
    let skipping = arms.iter().filter(|arm| own(arm).is_none());
    let lanes: u128 = skipping.map(|arm| u128::from(arm.lanes)).sum();
    let share = |arm: &Arm| (u128::from(left) * u128::from(arm.lanes) / lanes.max(1)) as u64;
    arms.iter().map(|arm| own(arm).unwrap_or(share(arm).max(arm.lanes.min(1)))).collect()
}
