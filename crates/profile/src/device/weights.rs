//! What a unit's optimised code costs, and which sites tell how often each part of it runs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weights {
    /// Otherwise the instructions are guessed from PTX or LLVM IR.
    pub is_machine_code: bool,
    /// Otherwise the optimiser may have moved some out of their loops.
    pub has_exact_anchors: bool,
    /// Each function's are neighbours, and start with its entry.
    pub parts: Vec<Part>,
    /// The most trusted first.
    pub anchors: Vec<Anchor>,
}

/// The blocks of an optimised function that waves run equally often.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// An earlier part that every path to this one passes. `None` for a function's entry.
    pub parent: Option<u32>,
    /// A guess of its runs for [`Part::RUNS`] of its parent's.
    pub runs: u32,
    /// It starts a loop's rounds. Any other part runs at most as often as its parent.
    pub is_loop: bool,
    pub costs: Vec<Cost>,
    /// For each of its calls, the callee's entry.
    pub calls: Vec<u32>,
}

/// The instructions that one line has in a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// A file of the map and a line. `None` for code from no such file.
    pub line: Option<(u32, u32)>,
    /// In units of 1 / [`Cost::INSTRUCTION`], since a loop's test is shared by its unrolled copies.
    pub amount: u32,
}

/// Something that the optimiser may have copied, but whose runs in all are known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    /// The unit's sites whose waves add up to those runs.
    pub sites: Vec<u32>,
    /// The parts that hold it, each with its number of copies.
    pub copies: Vec<(u32, u32)>,
}

impl Part {
    pub const RUNS: u32 = 1024;
}

impl Cost {
    pub const INSTRUCTION: u32 = 16;
}
