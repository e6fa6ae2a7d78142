//! Gives PTX's registers their rows.
//!
//! Most live only inside one basic block. Those share rows, so that a warp's fit in the CPU's cache.

use super::body::Body;
use super::order::Node;
use crate::machine::Register;
use crate::read::Instruction;

/// These write all of their first operand, and read none of it.
const DEFINING: &[&str] = &[
    "mov", "ld", "cvt", "cvta", "add", "sub", "mul", "mad", "fma", "div", "rem", "neg", "abs",
    "min", "max", "and", "or", "xor", "not", "shl", "shr", "shf", "lop3", "prmt", "bfe", "bfi",
    "setp", "selp", "ex2", "lg2", "rcp", "sqrt", "rsqrt",
];

#[derive(Clone, Copy)]
pub enum Life {
    Unused,
    /// From its first statement, which defines it, to its last.
    InBlock {
        block: usize,
        last: usize,
    },
    Longer,
}

pub fn defines(instruction: &Instruction) -> bool {
    instruction.guard.is_none() && DEFINING.contains(&instruction.operation())
}

pub fn lives(body: &Body, nodes: &[Node]) -> Vec<Life> {
    let mut lives = vec![Life::Unused; body.register_count];
    for operand in body.parameters.iter().chain(&body.results) {
        operand.each_register(&mut |register| lives[register] = Life::Longer);
    }
    for (block, node) in nodes.iter().enumerate() {
        for last in node.statements.clone() {
            let instruction = &body.statements[last].instruction;
            let is_defining = defines(instruction);
            let operands = instruction.operands.iter().enumerate().rev();
            for (position, operand) in operands.chain(instruction.guard.iter().map(|it| (1, it))) {
                operand.each_register(&mut |register| {
                    lives[register] = match lives[register] {
                        Life::Unused if position == 0 && is_defining => {
                            Life::InBlock { block, last }
                        }
                        Life::InBlock { block: own, .. } if own == block => {
                            Life::InBlock { block, last }
                        }
                        _ => Life::Longer,
                    }
                });
            }
        }
    }
    lives
}

pub struct Rows {
    lives: Vec<Life>,
    assigned: Vec<Option<Register>>,
    free: Vec<Register>,
    /// Free again after this statement.
    ending: Vec<Register>,
    pub count: usize,
}

impl Rows {
    pub fn new(lives: Vec<Life>) -> Self {
        Self {
            assigned: vec![None; lives.len()],
            lives,
            free: Vec::new(),
            ending: Vec::new(),
            count: 0,
        }
    }

    fn fresh(&mut self) -> Register {
        self.count += 1;
        Register(self.count as u32 - 1)
    }

    fn reused(&mut self) -> Register {
        self.free.pop().unwrap_or_else(|| self.fresh())
    }

    pub fn of(&mut self, register: usize) -> Register {
        let row = match (self.assigned[register], self.lives[register]) {
            (Some(row), _) => row,
            (None, Life::InBlock { .. }) => self.reused(),
            (None, _) => self.fresh(),
        };
        *self.assigned[register].insert(row)
    }

    /// For the length of one statement.
    pub fn temporary(&mut self) -> Register {
        let row = self.reused();
        self.ending.push(row);
        row
    }

    pub fn end_statement(&mut self, at: usize, instruction: &Instruction) {
        for operand in instruction.operands.iter().chain(&instruction.guard) {
            operand.each_register(&mut |register| {
                if matches!(self.lives[register], Life::InBlock { last, .. } if last == at) {
                    self.free.extend(self.assigned[register].take());
                }
            });
        }
        self.free.append(&mut self.ending);
    }
}
