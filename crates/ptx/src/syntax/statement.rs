//! One statement, with the comments and spaces before it.

use std::borrow::Cow;
use std::fmt;

use super::{Guard, Operation, Tokens, is_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The braces of a nested scope.
    Open,
    Close,
    Label,
    /// A `.loc`.
    Location,
    Directive,
    Instruction,
    /// A place to count, which is never printed. Its text is its guard, if it has one.
    Marker(Marker),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    /// Among all the unit's sites.
    pub site: u32,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Lanes,
    /// Visits of waves, and of full ones.
    Waves,
    /// A kernel's entry, whose lanes and waves follow from the launch's size.
    Launch,
    /// A mark that outlives a crash. Its number stands in place of a site.
    Reach,
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    operation: Operation,
    /// Where an instruction's opcode starts and ends.
    opcode: [u32; 2],
}

impl<'a> Statement<'a> {
    pub(super) fn of_text(kind: Kind, text: Cow<'a, str>) -> Self {
        let mut statement = Self { kind, text, operation: Operation::None, opcode: [0; 2] };
        if kind == Kind::Instruction {
            let mut tokens = statement.after_guard().1;
            let opcode = tokens.next().unwrap_or_default();
            let end = tokens.offset();
            let name = opcode.bytes().position(|byte| byte == b'.').unwrap_or(opcode.len());
            (statement.operation, statement.opcode) =
                (Operation::named(&opcode[..name]), [end - opcode.len(), end].map(|at| at as u32));
        }
        statement
    }

    pub fn new(kind: Kind, code: impl fmt::Display) -> Self {
        Self::of_text(kind, format!("\n\t{code}").into())
    }

    /// Finished code of any length, which is only printed.
    pub fn verbatim(code: impl fmt::Display) -> Self {
        Self::new(Kind::Directive, code)
    }

    pub fn tokens(&self) -> Tokens<'_> {
        Tokens::new(&self.text)
    }

    /// A label's or a directive's name.
    pub fn first_word(&self) -> &str {
        self.tokens().next().unwrap_or_default()
    }

    pub fn guard(&self) -> Option<Guard<'_>> {
        self.after_guard().0
    }

    /// With its modifiers, as in `ld.param.u32`. Empty unless this is an instruction.
    pub fn opcode(&self) -> &str {
        &self.text[self.opcode[0] as usize..self.opcode[1] as usize]
    }

    pub fn operation(&self) -> Operation {
        self.operation
    }

    pub fn has_modifier(&self, names: &[&str]) -> bool {
        self.opcode().split('.').skip(1).any(|modifier| names.contains(&modifier))
    }

    /// The tokens after the opcode.
    pub fn operands(&self) -> Tokens<'_> {
        if self.kind == Kind::Instruction {
            return Tokens::from_offset(&self.text, self.opcode[1] as usize);
        }
        let mut tokens = self.after_guard().1;
        tokens.next();
        tokens
    }

    /// The names in an instruction's first operand, unless that is an address.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        let end = match self.operands().next() {
            Some("{") => "}",
            Some("(") => ")",
            Some("[") => "[",
            _ => ",",
        };
        self.operands().take_while(move |&token| token != end).filter(|token| is_name(token))
    }

    /// The function or the register that a `call` names.
    pub fn callee(&self) -> Option<&str> {
        let mut operands = (self.operation() == Operation::Call).then(|| self.operands())?;
        if operands.peek() == Some("(") {
            operands.find(|&token| token == ")");
            operands.next();
        }
        operands.next()
    }

    /// By how much it changes the depth of scopes.
    pub fn nesting(&self) -> i32 {
        i32::from(self.kind == Kind::Open) - i32::from(self.kind == Kind::Close)
    }

    fn after_guard(&self) -> (Option<Guard<'_>>, Tokens<'_>) {
        let mut tokens = self.tokens();
        if tokens.next() != Some("@") {
            return (None, self.tokens());
        }
        let first = tokens.next();
        let negated = first == Some("!");
        let predicate = if negated { tokens.next() } else { first };
        (predicate.map(|predicate| Guard { predicate, negated }), tokens)
    }
}
