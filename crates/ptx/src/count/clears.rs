//! Where a plan's registers are set to 0.
//!
//! `ptxas` keeps a register from the instruction that clears it, and divides 64-bit integers in a
//! routine of some 25 registers. So those that nothing has added to yet are cleared again after
//! such a division, which frees them during it.

use lanecount_cfg::Node;
use lanecount_counting::{Code, Format, Plan, Register, Step};

use super::summary::Summed;
use crate::syntax::Statement;

/// Each register with the index of a statement before which it is to be cleared.
pub fn of(plan: &Plan, summed: &Summed) -> Vec<(usize, Register)> {
    let at_birth = |(register, &birth): (_, &Node)| (summed.blocks[birth].start, register);
    let mut clears: Vec<_> = plan.births.iter_enumerated().map(at_birth).collect();
    for (node, block) in summed.blocks.iter_enumerated() {
        let divides = |&index: &usize| is_wide_division(&summed.function.body[index]);
        if let Some(last) = block.statements.clone().rfind(divides) {
            clears.extend(still_zero(plan, summed, node).map(|register| (last + 1, register)));
        }
    }
    clears
}

fn is_wide_division(statement: &Statement) -> bool {
    matches!(statement.opcode(), "div.s64" | "div.u64" | "rem.s64" | "rem.u64")
}

/// None in a loop, where each iteration would pay for the clearing.
fn still_zero(plan: &Plan, summed: &Summed, node: Node) -> impl Iterator<Item = Register> {
    let summary = summed.summary();
    let is_before = summary.graph.reaches([node]);
    let is_in_loop = summary.graph.successors(node).any(|it| is_before[it]);
    let mut is_zero = plan.registers.iter().map(|&it| it != Format::Weight).collect::<Vec<_>>();
    for (place, step) in &plan.steps {
        if is_before[place.node(summary)] && !matches!(step, Step::Flush(_)) {
            step.registers().iter().for_each(|it| is_zero[it.index()] = false);
        }
    }
    plan.registers.indices().filter(move |it| is_zero[it.index()] && !is_in_loop)
}
