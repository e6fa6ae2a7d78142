//! One instruction and its operands.

use lanecount_ptx::is_name;

use super::{Reader, Result, Type};

#[derive(Clone, Copy)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Literal {
    pub fn bits(self, wanted: Type) -> u64 {
        match (self, wanted) {
            (Self::Single(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Double(bits), Type::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Self::Integer(value), Type::Pred) => (value != 0).into(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Integer(bits) | Self::Double(bits), _) => bits,
        }
    }
}

#[derive(Clone)]
pub enum Operand<'a> {
    /// By its number among the function's.
    Register(usize),
    Literal(Literal),
    /// A label, a function, a special register or a variable of the module's.
    Name(&'a str),
    /// A variable or a parameter in the function's part of the stack.
    Stack {
        offset: u64,
        size: u64,
    },
    Sum(Box<Self>, u64),
    /// `!` before a predicate, or `-` before a number.
    Negated(Box<Self>),
    /// In braces or parentheses, or with `|` between them.
    Several(Vec<Self>),
    /// `_`
    Sink,
}

impl Operand<'_> {
    pub fn each_register(&self, visit: &mut impl FnMut(usize)) {
        match self {
            &Self::Register(register) => visit(register),
            Self::Sum(inner, _) | Self::Negated(inner) => inner.each_register(visit),
            Self::Several(all) => all.iter().for_each(|one| one.each_register(visit)),
            _ => {}
        }
    }

    /// Itself alone, unless it is several.
    pub fn elements(&self) -> &[Self] {
        if let Self::Several(all) = self { all } else { std::slice::from_ref(self) }
    }
}

#[derive(Clone)]
pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    /// With its modifiers.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
}

impl Instruction<'_> {
    pub fn operation(&self) -> &str {
        self.opcode.split('.').next().unwrap_or_default()
    }
}

/// Says what a name stands for where it is used.
type Resolve<'r, 'a> = &'r mut dyn FnMut(&'a str) -> Operand<'a>;

impl<'a> Reader<'a> {
    pub fn instruction(&mut self, resolve: Resolve<'_, 'a>) -> Result<Instruction<'a>> {
        let guard = self.eat("@").then(|| self.operand(resolve)).transpose()?;
        let opcode = self.token()?;
        Ok(Instruction { guard, opcode, operands: self.list(";", |it| it.operand(resolve))? })
    }

    fn operand(&mut self, resolve: Resolve<'_, 'a>) -> Result<Operand<'a>> {
        let mut operand = match self.peek() {
            open @ ("{" | "(" | "[") => {
                self.token()?;
                let close = if open == "{" {
                    "}"
                } else if open == "(" {
                    ")"
                } else {
                    "]"
                };
                let mut all = self.list(close, |it| it.operand(resolve))?;
                if open == "[" && all.len() == 1 { all.remove(0) } else { Operand::Several(all) }
            }
            "!" => self
                .token()
                .and_then(|_| self.operand(resolve))
                .map(Box::new)
                .map(Operand::Negated)?,
            "_" => self.token().map(|_| Operand::Sink)?,
            name if is_name(name) => self.token().map(&mut *resolve)?,
            _ => Operand::Literal(self.literal()?),
        };
        if self.eat("|") {
            operand = Operand::Several(vec![operand, self.operand(resolve)?]);
        }
        Ok(match self.offsets()? {
            0 => operand,
            offset => Operand::Sum(Box::new(operand), offset),
        })
    }

    /// The sum of any terms that follow.
    pub fn offsets(&mut self) -> Result<u64> {
        let mut sum = 0_u64;
        while self.eat("+") || self.peek() == "-" {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value),
            _ => Err(self.error("an integer")),
        }
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let (start, is_negative) = (self.clone(), self.eat("-"));
        let literal = match self.token()? {
            // The sign of an exponent ends a token.
            word if word.contains('.') && word.ends_with(['e', 'E']) => {
                number(&[word, self.token()?, self.token()?].concat())
            }
            word => number(word),
        };
        Ok(match literal.ok_or_else(|| start.error("a number"))? {
            Literal::Integer(value) if is_negative => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) if is_negative => Literal::Single(bits ^ 1 << 31),
            Literal::Double(bits) if is_negative => Literal::Double(bits ^ 1 << 63),
            literal => literal,
        })
    }
}

fn number(word: &str) -> Option<Literal> {
    let digits =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match word.split_at_checked(2) {
        Some(("0f" | "0F", bits)) => Literal::Single(digits(bits, 16)? as u32),
        Some(("0d" | "0D", bits)) => Literal::Double(digits(bits, 16)?),
        Some(("0x" | "0X", rest)) => Literal::Integer(digits(rest, 16)?),
        Some(("0b" | "0B", rest)) => Literal::Integer(digits(rest, 2)?),
        _ if word.contains('.') => Literal::Double(word.parse::<f64>().ok()?.to_bits()),
        _ => Literal::Integer(digits(word, if word.starts_with('0') { 8 } else { 10 })?),
    })
}
