//! What an instruction can do to a pointer.

use super::access::{Access, Direction, Value};
use super::sites::is_name;
use crate::syntax::Statement;

pub enum Operation<'a> {
    /// A `mov` or a `cvta` of a local address.
    Copy {
        to: &'a str,
        from: &'a str,
    },
    /// `or` adds too, to an address whose low bits are known to be 0.
    Sum {
        to: &'a str,
        base: &'a str,
        addend: Value<'a>,
        is_or: bool,
    },
    FromShared {
        to: &'a str,
    },
    Compare {
        left: &'a str,
        right: &'a str,
    },
    Access(Access<'a>),
    Other {
        written: Vec<&'a str>,
        read: Vec<&'a str>,
    },
}

impl<'a> Operation<'a> {
    pub fn read(instruction: &'a Statement) -> Self {
        if let Some(access) = Access::read(instruction).filter(|_| instruction.guard().is_none()) {
            return Self::Access(access);
        }
        let opcode = instruction.opcode();
        let operands: Vec<&str> = instruction.operands().collect();
        let sum = |to, base, text, is_negative| Self::Sum {
            to,
            base,
            addend: Value { is_negative, text },
            is_or: opcode == "or.b64",
        };
        match (opcode, &operands[..]) {
            (
                "mov.u64" | "mov.b64" | "cvta.local.u64" | "cvta.to.local.u64",
                &[to, ",", from, ";"],
            ) => Self::Copy { to, from },
            ("add.s64" | "add.u64" | "or.b64", &[to, ",", base, ",", addend, ";"]) => {
                sum(to, base, addend, false)
            }
            ("add.s64" | "add.u64", &[to, ",", base, ",", "-", addend, ";"]) => {
                sum(to, base, addend, true)
            }
            ("cvta.shared.u64", &[to, ",", _, ";"]) => Self::FromShared { to },
            (_, &[_, ",", left, ",", right, ";"])
                if opcode.starts_with("setp.") && opcode.ends_with("64") =>
            {
                Self::Compare { left, right }
            }
            _ => {
                let end = match operands.first() {
                    Some(&"{") => "}",
                    Some(&"(") => ")",
                    Some(&"[") => "[",
                    _ => ",",
                };
                let first = operands.iter().take_while(|&&token| token != end);
                let written = first.copied().filter(|token| is_name(token)).collect();
                Self::Other {
                    written,
                    read: operands.into_iter().filter(|it| is_name(it)).collect(),
                }
            }
        }
    }

    pub fn written(&self) -> Vec<&'a str> {
        match self {
            Self::Copy { to, .. } | Self::Sum { to, .. } | Self::FromShared { to } => vec![to],
            Self::Access(access) if access.direction == Direction::Load => {
                access.values.iter().map(|value| value.text).collect()
            }
            Self::Other { written, .. } => written.clone(),
            Self::Access(_) | Self::Compare { .. } => Vec::new(),
        }
    }
}
