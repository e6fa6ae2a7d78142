//! Gives ways into a kernel's last blocks a copy of those, so that their lanes leave at once.

use lanecount_cfg::Node;

use crate::blocks::Block;
use crate::syntax::{Edits, Kind, Operation, Statement};

/// Ends an empty endless loop, and keeps the search linear.
const LONGEST_ENDING: usize = 64;

pub fn separate(
    body: &[Statement],
    blocks: &[Block],
    is_chosen: &dyn Fn(Node) -> bool,
) -> Edits<'static> {
    let is_idle: Vec<bool> = blocks.iter().map(|block| is_idle(body, block)).collect();
    let endings: Vec<_> = (0..blocks.len()).map(|block| ending(blocks, &is_idle, block)).collect();

    let mut edits = Edits::default();
    let copy = |edits: &mut Edits<'_>, at: usize, ending: &[usize]| {
        let statements = ending.iter().flat_map(|&block| &body[blocks[block].statements.clone()]);
        for marker in statements.filter(|statement| matches!(statement.kind, Kind::Marker(_))) {
            edits.insert(at, Statement::new(marker.kind, ""));
        }
        edits.insert(at, Statement::new(Kind::Instruction, "exit;"));
    };
    for (number, block) in blocks
        .iter()
        .enumerate()
        .filter(|&(number, _)| endings[number].is_none() && is_chosen(Node::new(number)))
    {
        if let Some(branch) = block.end.filter(|&end| body[end].operation() == Operation::Branch)
            && let Some(ending) = block.successors.last().and_then(|&to| endings[to].as_ref())
        {
            let stays = body[branch].guard().map(|guard| guard.opposite());
            // The length tells one call from the next.
            let label = format!("$lanecount_stay{}_{number}", body.len());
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
            && matches!(
                statement.operation(),
                Operation::None
                    | Operation::Move
                    | Operation::Branch
                    | Operation::Return
                    | Operation::Exit
            )
    })
}

/// The blocks from `first` to the return, if they are all idle.
fn ending(blocks: &[Block], is_idle: &[bool], first: usize) -> Option<Vec<usize>> {
    let path =
        std::iter::successors(Some(first), |&block| blocks[block].successors.first().copied());
    let path: Vec<usize> = path.take(LONGEST_ENDING).take_while(|&block| is_idle[block]).collect();
    blocks[*path.last()?].successors.is_empty().then_some(path)
}
