//! Lets threads that return early leave at once.
//!
//! A barrier or a shuffle waits only for threads that have not exited. A flush in a kernel's shared
//! last block would make early leavers wait there for the rest of their warp, while that waits at
//! the barrier for them. So each way into that block gets a copy of it.

use lanecount_cfg::{Fingerprints, Uniformity};

use super::uniformity::uniformity;
use crate::blocks::{Block, Blocks};
use crate::calls::may_synchronise;
use crate::syntax::{Edits, Function, Kind, Statement};

/// Ends an empty endless loop, and keeps the search linear.
const LONGEST_ENDING: usize = 64;

/// Whether some lanes may reach the end while others wait for them to exit.
pub fn can_be_awaited(kernel: &Function, blocks: &Blocks) -> bool {
    let prints = Fingerprints::of(&blocks.graph).nodes;
    let waits = |&node: &usize| {
        kernel.body[blocks.list[node].statements.clone()].iter().any(may_synchronise)
    };
    let optional = (0..blocks.list.len()).filter(|&node| prints[node] != prints[0]);
    let optional: Vec<usize> = optional.filter(waits).collect();
    let is_for_whole_waves = |uniformity: Uniformity| {
        optional.iter().all(|&node| uniformity.divergence.controllers(node).is_empty())
    };
    !optional.is_empty() && !uniformity(kernel, blocks).is_some_and(is_for_whole_waves)
}

/// Whether every thread leaves by the same `ret`.
pub fn are_one(body: &[Statement], blocks: &Blocks) -> bool {
    let departures: Vec<usize> = blocks.list.iter().filter_map(|block| block.departure).collect();
    let returns = |end: &Statement| end.operation() == "ret" && end.guard().is_none();
    matches!(departures[..], [only] if body.get(only).is_some_and(returns))
}

pub fn separate(body: &[Statement], blocks: &[Block]) -> Edits<'static> {
    let is_idle: Vec<bool> = blocks.iter().map(|block| is_idle(body, block)).collect();
    let endings: Vec<_> = (0..blocks.len()).map(|block| ending(blocks, &is_idle, block)).collect();

    let mut edits = Edits::default();
    let copy = |edits: &mut Edits<'_>, at: usize, ending: &[usize]| {
        let statements = ending.iter().flat_map(|&block| &body[blocks[block].statements.clone()]);
        for marker in statements.filter(|statement| matches!(statement.kind, Kind::Marker(_))) {
            edits.insert(at, Statement::new(marker.kind, ""));
        }
        edits.insert(at, Statement::new(Kind::Instruction, "ret;"));
    };
    for (number, block) in
        blocks.iter().enumerate().filter(|&(number, _)| endings[number].is_none())
    {
        if let Some(branch) = block.end.filter(|&end| body[end].operation() == "bra")
            && let Some(ending) = block.successors.last().and_then(|&to| endings[to].as_ref())
        {
            let stays = body[branch].guard().map(|guard| guard.opposite());
            let label = format!("$lanecount_stay{number}");
            if let Some(stays) = stays {
                edits.insert(
                    branch,
                    Statement::new(Kind::Instruction, format!("{stays} bra {label};")),
                );
            }
            copy(&mut edits, branch, ending);
            if stays.is_some() {
                edits.insert(branch, Statement::new(Kind::Label, format!("{label}:")));
            }
            edits.remove(branch);
        }
        if let Some(Some(ending)) = endings.get(number + 1).filter(|_| block.falls_through) {
            copy(&mut edits, block.statements.end, ending);
        }
    }
    edits
}

/// Whether it does nothing that outlasts its thread, and has one way on.
fn is_idle(body: &[Statement], block: &Block) -> bool {
    body[block.statements.clone()].iter().all(|statement| {
        statement.guard().is_none()
            && matches!(statement.operation(), "" | "mov" | "bra" | "ret" | "exit")
    })
}

/// The blocks from `first` to the return, if they are all idle.
fn ending(blocks: &[Block], is_idle: &[bool], first: usize) -> Option<Vec<usize>> {
    let path =
        std::iter::successors(Some(first), |&block| blocks[block].successors.first().copied());
    let path: Vec<usize> = path.take(LONGEST_ENDING).take_while(|&block| is_idle[block]).collect();
    blocks[*path.last()?].successors.is_empty().then_some(path)
}
