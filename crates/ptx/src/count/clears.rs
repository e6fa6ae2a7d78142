//! Where a plan's registers are set to 0.
//!
//! `ptxas` keeps a register from the instruction that clears it, and divides 64-bit integers in a
//! routine of some 25 registers. So those that nothing has added to yet are cleared again after
//! such a division, which frees them during it.

use std::collections::BTreeSet;

use lanecount_cfg::Node;
use lanecount_counting::{Code, Format, Plan, Register, Step, Summary};

use super::summary::Summed;
use crate::syntax::Statement;

/// Each register with the index of a statement before which it is to be cleared.
pub fn of(plan: &Plan, summed: &Summed) -> Vec<(usize, Register)> {
    let at_birth = |(register, &birth): (_, &Node)| (summed.blocks[birth].start, register);
    let mut clears: Vec<_> = plan.births.iter_enumerated().map(at_birth).collect();
    for (node, block) in summed.blocks.iter_enumerated() {
        let divides = |&index: &usize| is_wide_division(&summed.function.body[index]);
        if let Some(last) = block.statements.clone().rfind(divides) {
            let registers = still_zero(plan, summed.summary(), node);
            clears.extend(registers.into_iter().map(|register| (last + 1, register)));
        }
    }
    clears
}

fn is_wide_division(statement: &Statement) -> bool {
    matches!(statement.opcode(), "div.s64" | "div.u64" | "rem.s64" | "rem.u64")
}

/// None in a loop, where each iteration would pay for the clearing.
fn still_zero(plan: &Plan, summary: &Summary, node: Node) -> Vec<Register> {
    let is_before = summary.graph.reaches([node]);
    if summary.graph.successors(node).any(|it| is_before[it]) {
        return Vec::new();
    }
    let added_to: BTreeSet<Register> = (plan.steps.iter())
        .filter(|(place, step)| is_before[place.node(summary)] && !matches!(step, Step::Flush(_)))
        .flat_map(|(_, step)| step.registers())
        .collect();
    let is_zero = |it: &Register| plan.registers[*it] != Format::Weight && !added_to.contains(it);
    plan.registers.indices().filter(is_zero).collect()
}
