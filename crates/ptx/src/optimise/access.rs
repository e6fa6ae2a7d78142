//! An instruction that reads or writes memory, taken apart.

use crate::syntax::Statement;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    /// Volatile or atomic.
    Ordered,
}

pub struct Access<'a> {
    pub direction: Direction,
    /// It names no state space. Otherwise it names `.local`.
    pub is_generic: bool,
    pub base: &'a str,
    pub offset: i64,
    /// Of one element.
    pub bytes: i64,
    pub is_signed: bool,
    /// The elements of a load or a store; for an ordered access, its other operands.
    pub values: Vec<Value<'a>>,
}

/// A register or a number.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub is_negative: bool,
    pub text: &'a str,
}

impl<'a> Access<'a> {
    /// `None` for any other space, and for modifiers that we do not know.
    pub fn read(instruction: &'a Statement) -> Option<Self> {
        let mut parts = instruction.opcode().split('.');
        let mut direction = match parts.next()? {
            "ld" => Direction::Load,
            "st" => Direction::Store,
            "atom" | "red" => Direction::Ordered,
            _ => return None,
        };
        let element = parts.next_back()?;
        let mut is_generic = true;
        for modifier in parts {
            match modifier {
                "local" => is_generic = false,
                "v2" | "v4" if direction != Direction::Ordered => {}
                "volatile" => direction = Direction::Ordered,
                "add" | "min" | "max" | "inc" | "dec" | "and" | "or" | "xor" | "exch" | "cas" => {}
                _ => return None,
            }
        }
        let bits: i64 =
            element.get(1..)?.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;

        let (mut address, mut values) = (Vec::new(), Vec::new());
        let (mut in_address, mut is_negative) = (false, false);
        for text in instruction.operands() {
            match text {
                "[" | "]" => in_address = text == "[",
                "-" => is_negative = true,
                "{" | "}" | "," | ";" | "+" => {}
                _ => {
                    let list = if in_address { &mut address } else { &mut values };
                    list.push(Value { is_negative: std::mem::take(&mut is_negative), text });
                }
            }
        }
        let (base, offset) = match address[..] {
            [base] => (base.text, 0),
            [base, offset] => (base.text, offset.number()?),
            _ => return None,
        };
        let is_signed = element.starts_with('s');
        Some(Self { direction, is_generic, base, offset, bytes: bits / 8, is_signed, values })
    }

    /// Each value with its distance from the base.
    pub fn elements(&self) -> impl Iterator<Item = (Value<'a>, i64)> {
        (0..).zip(&self.values).map(|(index, &value)| (value, self.offset + index * self.bytes))
    }
}

impl Value<'_> {
    /// Small enough that sums of them cannot overflow.
    pub fn number(self) -> Option<i64> {
        let size = i64::from(self.text.parse::<i32>().ok()?);
        Some(if self.is_negative { -size } else { size })
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_negative { "-" } else { "" }, self.text)
    }
}
