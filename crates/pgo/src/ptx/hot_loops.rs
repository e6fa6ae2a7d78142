//! Where in the source the loops are that may be worth unrolling.

use std::path::PathBuf;

use lanecount_cfg::{LoopId, Loops, Node};
use lanecount_ptx::blocks::Blocks;
use lanecount_ptx::calls::may_synchronise;
use lanecount_ptx::syntax::{Kind, Statement};

use crate::BlockCounts;

/// The slow paths of the maths library, in which no lane waits for another.
const MATHS: &str = "__internal_";

pub struct HotLoop {
    pub file: PathBuf,
    pub line: u32,
    /// How often it is to be unrolled.
    pub times: u8,
}

/// The file and the line of each branch back in the loops that repeated, that hold no other which
/// did, and in which no lanes wait for each other.
pub fn of(body: &[Statement], blocks: &Blocks, counts: &BlockCounts) -> Vec<(u32, u32)> {
    let loops = Loops::of(&blocks.graph);
    let waits = |it: &Statement| {
        may_synchronise(it) && !it.callee().is_some_and(|name| name.starts_with(MATHS))
    };
    let ran = |index: LoopId| counts.lanes[loops.all[index].header.index()] > 0;

    let mut lines = Vec::new();
    for (index, it) in loops.all.iter_enumerated() {
        let holds = |block: &Node| loops.holds(index, *block);
        if !ran(index) || it.children.iter().any(|&child| ran(child)) {
            continue;
        }
        let code = |block: Node| &body[blocks.list[block].statements.clone()];
        if blocks.graph.nodes().filter(holds).flat_map(code).any(waits) {
            continue;
        }
        for &latch in &it.latches {
            let block = &blocks.list[latch];
            let before = &body[..block.end.unwrap_or(block.statements.end)];
            let location = before.iter().rfind(|it| it.kind == Kind::Location);
            let mut numbers = location
                .into_iter()
                .flat_map(Statement::operands)
                .map_while(|it| it.parse::<u32>().ok());
            lines.extend(numbers.next().zip(numbers.next()));
        }
    }
    lines
}
