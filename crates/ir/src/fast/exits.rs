//! Lets threads that return early leave at once.
//!
//! A barrier or a shuffle waits only for threads that have not exited. A flush in a kernel's shared
//! last block would make early leavers wait there for the rest of their warp, while that waits at
//! the barrier for them. So each way into that block gets a copy of it.

use super::markers::Marker;
use crate::Result;
use crate::syntax::{Block, Function, Statement};

pub fn separate(kernel: &mut Function) -> Result<()> {
    let targets = kernel.targets()?;
    let endings: Vec<Option<Vec<Statement>>> =
        (0..targets.len()).map(|block| ending(kernel, &targets, block)).collect();
    if endings[0].is_some() {
        return Ok(());
    }

    let mut copies = Vec::new();
    for block in (0..targets.len()).filter(|&block| endings[block].is_none()) {
        for &target in &targets[block] {
            let old = kernel.blocks[target].name.clone();
            let Some(branch) = kernel.blocks[block].instructions.last_mut() else { continue };
            if let Some(ending) = &endings[target]
                && branch.has(&old)
            {
                let copy = Block::new(&format!("lanecount.exit.{}", copies.len()), ending.clone());
                branch.rewrite(|previous, token| {
                    (previous == "label" && token == old).then_some(&copy.name)
                });
                copies.push(copy);
            }
        }
    }
    let mut is_kept = endings.iter().map(Option::is_none);
    kernel.blocks.retain(|_| is_kept.next().unwrap_or(true));
    kernel.blocks.extend(copies);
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
            .all(|instruction| Marker::read(instruction).is_some() || is_note(instruction))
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
