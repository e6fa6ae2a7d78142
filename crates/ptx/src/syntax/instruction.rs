//! What the passes know of an instruction. Its text stays as it was read.

use std::fmt;

use super::{Statement, is_name};

/// The operations that some pass tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Branch,
    /// By an index into a table of labels.
    IndexedBranch,
    Call,
    Return,
    Exit,
    Trap,
    Barrier,
    /// Needs every lane of the warp.
    Matrix,
    Load,
    Move,
    ConvertAddress,
    Select,
    Compare,
    Not,
    /// Any other whose result depends on its operands alone.
    Arithmetic,
    Other,
    /// The statement is no instruction.
    None,
}

impl Operation {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "bra" => Self::Branch,
            "brx" => Self::IndexedBranch,
            "call" => Self::Call,
            "ret" => Self::Return,
            "exit" => Self::Exit,
            "trap" => Self::Trap,
            "bar" | "barrier" | "mbarrier" => Self::Barrier,
            "mma" | "wmma" | "ldmatrix" => Self::Matrix,
            "ld" => Self::Load,
            "mov" => Self::Move,
            "cvta" => Self::ConvertAddress,
            "selp" => Self::Select,
            "setp" => Self::Compare,
            "not" => Self::Not,
            "abs" | "add" | "and" | "bfe" | "bfi" | "clz" | "cvt" | "div" | "fma" | "mad"
            | "max" | "min" | "mul" | "neg" | "or" | "popc" | "rem" | "shf" | "shl" | "shr"
            | "sub" | "xor" => Self::Arithmetic,
            "" => Self::None,
            _ => Self::Other,
        }
    }

    pub fn is_branch(self) -> bool {
        matches!(self, Self::Branch | Self::IndexedBranch)
    }

    pub fn is_pure(self) -> bool {
        use Operation::*;
        matches!(self, Move | ConvertAddress | Select | Compare | Not | Arithmetic)
    }
}

/// The `@p` or `@!p` before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard<'a> {
    pub predicate: &'a str,
    pub negated: bool,
}

impl Guard<'_> {
    pub fn opposite(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

impl fmt::Display for Guard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "@{}{}", if self.negated { "!" } else { "" }, self.predicate)
    }
}

/// A register, a symbol or a number.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub is_negative: bool,
    pub text: &'a str,
}

impl<'a> Operand<'a> {
    /// Small enough that sums of them cannot overflow.
    pub fn number(self) -> Option<i64> {
        let size = i64::from(self.text.parse::<i32>().ok()?);
        Some(if self.is_negative { -size } else { size })
    }

    pub fn unsigned(self) -> Option<&'a str> {
        (!self.is_negative).then_some(self.text)
    }
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_negative { "-" } else { "" }, self.text)
    }
}

/// An instruction with no guard, one result, and no address, vector or expression among its operands.
pub struct Instruction<'a> {
    pub operation: Operation,
    /// With its modifiers, as in `setp.lt.s32`.
    pub opcode: &'a str,
    pub result: &'a str,
    pub operands: Vec<Operand<'a>>,
}

impl<'a> Instruction<'a> {
    pub fn unguarded(statement: &'a Statement) -> Option<Self> {
        let operation = statement.operation();
        if operation == Operation::None || statement.guard().is_some() {
            return None;
        }
        let mut tokens = statement.operands();
        let result = tokens.next().filter(|it| is_name(it))?;
        let mut operands = Vec::new();
        loop {
            match tokens.next()? {
                "," => {}
                ";" => break,
                _ => return None,
            }
            let first = tokens.next()?;
            let is_negative = first == "-";
            let text = if is_negative { tokens.next()? } else { first };
            operands.push(Operand { is_negative, text });
        }
        Some(Self { operation, opcode: statement.opcode(), result, operands })
    }

    /// Its operands, if there are `N` and none has a sign.
    pub fn unsigned<const N: usize>(&self) -> Option<[&'a str; N]> {
        let all: Vec<_> = self.operands.iter().map(|it| it.unsigned()).collect::<Option<_>>()?;
        all.try_into().ok()
    }
}
