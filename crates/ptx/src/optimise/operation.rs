//! What an instruction can do to a pointer.

use super::access::{Access, Value};
use super::constants::Formula;
use crate::syntax::Statement;

pub enum Operation<'a> {
    /// A `mov` or a `cvta` of a local address.
    Copy {
        to: &'a str,
        from: Value<'a>,
    },
    /// `or` adds too, to an address whose low bits are known to be 0.
    Sum {
        to: &'a str,
        base: Value<'a>,
        addend: Value<'a>,
        is_or: bool,
    },
    FromShared {
        to: &'a str,
    },
    Compare {
        left: Value<'a>,
        right: Value<'a>,
    },
    Access(Access<'a>),
    Arithmetic(Formula<'a>),
    Other(&'a Statement<'a>),
}

impl<'a> Operation<'a> {
    pub fn read(instruction: &'a Statement) -> Self {
        if let Some(access) = Access::read(instruction).filter(|_| instruction.guard().is_none()) {
            return Self::Access(access);
        }
        let Some(formula) = Formula::read(instruction) else { return Self::Other(instruction) };
        let Formula { opcode, result: to, .. } = formula;
        match (opcode, &formula.operands[..]) {
            ("mov.u64" | "mov.b64" | "cvta.local.u64" | "cvta.to.local.u64", &[from]) => {
                Self::Copy { to, from }
            }
            ("add.s64" | "add.u64" | "or.b64", &[base, addend]) => {
                Self::Sum { to, base, addend, is_or: opcode == "or.b64" }
            }
            ("cvta.shared.u64", _) => Self::FromShared { to },
            (
                "setp.eq.s64" | "setp.ne.s64" | "setp.eq.b64" | "setp.ne.b64" | "setp.lt.u64",
                &[left, right],
            ) => Self::Compare { left, right },
            (_, [_, ..]) if to.starts_with('%') => Self::Arithmetic(formula),
            _ => Self::Other(instruction),
        }
    }
}
