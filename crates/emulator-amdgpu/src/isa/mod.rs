//! Instructions as the interpreter holds them, and how they are decoded from a disassembly.

mod decode;
mod dpp;
mod matrix;
mod names;
mod operand;
mod program;
mod syntax;

pub use dpp::Dpp;
pub use matrix::{Element, Matrix, Slot};
pub use operand::{EXEC, M0, Operand, Part, Place, TRAP_TEMPORARIES, VCC};
pub use program::Program;

use crate::machine::{Bus, Step, Wave};

/// What an instruction does.
pub type Handler = fn(&mut Wave, &mut Bus, &Instruction) -> Step;

/// One instruction, decoded so far that running it needs no text.
pub struct Instruction {
    pub run: Handler,
    /// The destination comes first. Memory instructions have the order of [`Access`].
    pub operands: [Operand; 5],
    /// Nothing modifies a source or the result.
    pub is_plain: bool,
    /// The part of the destination that is written, if the instruction names one.
    pub destination: Option<(Part, Rest)>,
    pub clamp: bool,
    /// The factor on a floating-point result.
    pub scale: Option<f32>,
    pub dpp: Option<Box<Dpp>>,
    /// The sources of the low and the high half of a packed operation.
    pub halves: Option<Box<[[Operand; 3]; 2]>>,
    pub matrix: Option<Box<Matrix>>,
    /// The two that are issued together.
    pub pair: Option<Box<[Instruction; 2]>>,
    /// The low 16 bits of the encoding, where scalar instructions have their immediate.
    pub immediate: u16,
    /// The outcomes that make a comparison true: less 1, equal 2, greater 4, unordered 8.
    pub condition: u8,
    pub writes_exec: bool,
    /// The bits of a modifier to which the instruction gives a meaning of its own.
    pub flags: u8,
    /// The index of the instruction that a branch goes to.
    pub target: usize,
    pub access: Access,
}

/// What becomes of the bits of a register outside the part that is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Zero,
    Sign,
    Keep,
}

/// How a memory instruction finds its address.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub space: Space,
    /// In bytes, except for the two of `ds_read2` and `ds_write2`, which count elements.
    pub offsets: [i32; 2],
}

impl Access {
    // Where each operand is, whatever the order in the assembly. The result is operand 0.
    pub const ADDRESS: usize = 1;
    pub const DATA: usize = 2;
    /// A scalar base or a buffer's descriptor; in shared memory, the second data operand.
    pub const BASE: usize = 3;
    pub const BUFFER_OFFSET: usize = 4;
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Space {
    #[default]
    Flat,
    Global,
    Scratch,
    Buffer,
    Shared,
}

/// Which modifiers the instructions of a table take, and how their operands are arranged.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Integer,
    /// With a second destination, which gets one bit a lane.
    Carry,
    Float,
    Packed,
    /// `v_fma_mix*`, whose sources are each of single or half precision.
    Mixed,
    Permute,
    /// With a table of truth.
    Logic,
    /// With `neg_lo` telling which sources have a sign.
    Signs,
    Memory,
}
