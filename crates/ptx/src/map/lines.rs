//! The source lines of a function's blocks.

use foldhash::{HashMap, HashMapExt};
use lanecount_counting::{FileRole, separate_copies};
use lanecount_profile::device::LineUse;

use super::Sources;
use super::locations::{Location, Locations};
use crate::blocks::Blocks;
use crate::syntax::{Kind, Operation, Statement};

pub struct Lines {
    /// The first is the line on which the function is declared.
    pub uses: Vec<LineUse>,
    /// For each block, the use that its last instruction is on.
    pub of_branches: Vec<Option<u32>>,
    /// Whether it has lines in a file that is not measured.
    pub any_ignored: bool,
    index_of: HashMap<(u32, u32, Option<usize>), usize>,
}

impl Lines {
    pub fn of(body: &[Statement], blocks: &Blocks, sources: &mut Sources) -> Self {
        let mut lines = Self {
            uses: Vec::new(),
            of_branches: vec![None; blocks.list.len()],
            any_ignored: false,
            index_of: HashMap::new(),
        };
        let mut locations = Locations::default();
        let (mut current, in_loop) = (None, blocks.graph.in_loops().raw);
        let mut callees_loops = HashMap::<Location, Vec<(u32, u32)>>::new();
        for (number, block) in blocks.list.iter().enumerate() {
            let mut credited = None;
            for index in block.statements.clone() {
                let statement = &body[index];
                let is_last = block.end == Some(index);
                let counts = match statement.kind {
                    Kind::Location => {
                        std::mem::replace(&mut current, locations.read(statement)).is_none()
                    }
                    Kind::Instruction if is_last || credited != current => does_work(statement),
                    _ => false,
                };
                if counts {
                    credited = current;
                    for location in locations.chain(current) {
                        lines.credit(location, number, is_last, sources);
                    }
                }
            }
            let heads = block.successors.iter().filter(|&&to| to <= number && in_loop[number]);
            for &head in heads {
                for call in locations.chain(current).skip(1) {
                    callees_loops.entry(call).or_default().push((head as u32, number as u32));
                }
            }
        }
        // A call runs once, however often a loop that was inlined with it goes round.
        for (Location { position, copy }, mut loops) in callees_loops {
            let Some(&index) = lines.index_of.get(&(position.file, position.line, copy)) else {
                continue;
            };
            loops.sort_unstable();
            let mut loops = loops.into_iter().peekable();
            lines.uses[index].blocks.retain(|&block| {
                while loops.next_if(|&(_, last)| last < block).is_some() {}
                loops.peek().is_none_or(|&(head, _)| block < head)
            });
        }
        separate_copies(&blocks.graph, &mut lines.uses, &mut lines.of_branches);
        lines
    }

    fn credit(&mut self, location: Location, block: usize, is_last: bool, sources: &mut Sources) {
        let Location { position, copy } = location;
        let role = sources.role(position.file);
        if role == FileRole::Ignored {
            self.any_ignored = true;
            return;
        }
        let index =
            *self.index_of.entry((position.file, position.line, copy)).or_insert_with(|| {
                let file = sources.index(position.file);
                self.uses.push(LineUse { file, line: position.line, blocks: Vec::new() });
                self.uses.len() - 1
            });
        if self.uses[index].blocks.last() != Some(&(block as u32)) {
            self.uses[index].blocks.push(block as u32);
        }
        if is_last && role == FileRole::Measured {
            self.of_branches[block].get_or_insert(index as u32);
        }
    }
}

/// The optimiser shares jumps and copies between paths, so their lines say nothing.
fn does_work(instruction: &Statement) -> bool {
    match instruction.operation() {
        Operation::Branch | Operation::Return => instruction.guard().is_some(),
        Operation::Move => {
            instruction.operands().any(|operand| operand.starts_with('%') && operand.contains('.'))
        }
        _ => true,
    }
}
