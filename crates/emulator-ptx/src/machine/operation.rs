//! A decoded instruction, or a part of one.

use super::{Fault, Lanes, Register, Row, Source};
use crate::program::FunctionId;

pub type Outcome<T = ()> = Result<T, Box<Fault>>;
pub type Action = Box<dyn Fn(&mut Lanes) -> Outcome + Send + Sync>;

pub struct Operation {
    pub guard: Guard,
    /// How many of PTX's instructions it stands for.
    pub weight: u8,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Guard {
    Always,
    If(Register),
    Unless(Register),
}

pub enum Kind {
    Act(Action),
    /// An action that a spin loop may repeat. It leaves a hash of what it saw in `Threads::seen`.
    Poll(Action),
    Branch(usize),
    Table(Source, Vec<usize>),
    Call(Box<Call>),
    Return,
    Exit,
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
}

/// Where an argument or a result is.
#[derive(Clone, Copy)]
pub enum Slot {
    Stack { offset: u64, size: u64 },
    Value(Source),
}

pub enum Callee {
    Direct(FunctionId),
    Indirect(Source),
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// Takes the inputs, each lane's members, and the lanes that take part.
pub type Exchange = Box<dyn Fn([&Row; 3], &Row, u32) -> [Row; 2] + Send + Sync>;

/// An instruction at which each lane waits for its members, which may come to another like it.
pub struct Collective {
    /// Those with equal names can meet.
    pub name: String,
    pub members: Source,
    pub inputs: [Source; 3],
    pub outputs: Vec<Register>,
    pub exchange: Exchange,
}

pub struct Barrier {
    pub number: Source,
    /// `None` for all of the block's.
    pub threads: Option<Source>,
    pub mode: BarrierMode,
}

pub enum BarrierMode {
    Arrive,
    Wait,
    /// The function takes how many predicates were true, and how many there were.
    Reduce {
        predicate: Source,
        target: Register,
        result: fn(u64, u64) -> u64,
    },
}
