//! Gives ways into a kernel's last blocks a copy of those, so that their lanes leave at once.

use std::collections::HashSet;

use lanecount_cfg::Graph;

use super::markers::Marker;
use crate::Result;
use crate::syntax::{Block, Function, Statement};

const COPY: &str = "%lanecount.exit.";

pub fn is_copy(block: &Block) -> bool {
    block.name.starts_with(COPY)
}

/// Separates the ways from the blocks that `is_chosen` names.
pub fn separate(kernel: &mut Function, is_chosen: impl Fn(usize) -> bool) -> Result<()> {
    let targets = kernel.targets()?;
    let endings: Vec<Option<Vec<Statement>>> =
        (0..targets.len()).map(|block| ending(kernel, &targets, block)).collect();
    if endings[0].is_some() {
        return Ok(());
    }

    let numbers = kernel.blocks.iter().filter_map(|it| it.name.strip_prefix(COPY));
    let first_number =
        numbers.filter_map(|it| it.parse().ok()).max().map_or(0, |last: usize| last + 1);
    let mut copies = Vec::new();
    for block in (0..targets.len()).filter(|&block| endings[block].is_none() && is_chosen(block)) {
        for &target in &targets[block] {
            let old = kernel.blocks[target].name.clone();
            let Some(branch) = kernel.blocks[block].instructions.last_mut() else { continue };
            if let Some(ending) = &endings[target]
                && branch.has(&old)
            {
                let copy = Block::new(
                    &format!("{}{}", &COPY[1..], first_number + copies.len()),
                    ending.clone(),
                );
                branch.rewrite(|previous, token| {
                    (previous == "label" && token == old).then_some(&copy.name)
                });
                copies.push(copy);
            }
        }
    }
    kernel.blocks.extend(copies);
    let reached: HashSet<usize> = Graph::new(&kernel.targets()?, |_| false)
        .reverse_postorder()
        .iter()
        .map(|it| it.index())
        .collect();
    let mut is_kept =
        endings.iter().enumerate().map(|(it, ending)| ending.is_none() || reached.contains(&it));
    kernel.blocks.retain(|_| is_kept.next().unwrap_or(true));
    Ok(())
}

/// The instructions from `block` to the `ret`, if they do nothing but count.
fn ending(kernel: &Function, targets: &[Vec<usize>], mut block: usize) -> Option<Vec<Statement>> {
    let mut ending = Vec::new();
    // The bound ends an empty endless loop.
    for _ in targets {
        let (last, body) = kernel.blocks[block].instructions.split_last()?;
        if !body
            .iter()
            .all(|it| Marker::read(it).is_some_and(|it| it.constant().is_some()) || is_note(it))
        {
            return None;
        }
        ending.extend_from_slice(body);
        match (last.opcode(), &targets[block][..]) {
            ("ret", _) => return Some([ending, vec![last.clone()]].concat()),
            ("br", &[next]) => block = next,
            _ => return None,
        }
    }
    None
}

/// An instruction that becomes no machine code.
fn is_note(instruction: &Statement) -> bool {
    instruction.opcode().starts_with("#dbg_") || instruction.text.contains("@llvm.lifetime.end")
}
