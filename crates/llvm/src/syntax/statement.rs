//! One instruction, label or top-level entity, and the questions that lowering asks of it.

use std::fmt;

use super::lex::{Kind, Lexer, Token};
use crate::Error;

const TERMINATORS: &[&str] = &[
    "ret",
    "br",
    "switch",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "unreachable",
    "catchswitch",
    "catchret",
    "cleanupret",
];

#[derive(Clone, Debug)]
pub struct Statement {
    /// The white space and comments before it.
    pub(super) lead: String,
    pub text: String,
    /// 0 for a statement of our own.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee<'a> {
    /// With its `@`.
    Named(&'a str),
    /// The assembly's literal.
    Assembly(&'a str),
    Indirect,
}

#[derive(Debug)]
pub struct Call<'a> {
    pub callee: Callee<'a>,
    /// Each with its type and attributes.
    pub arguments: Vec<&'a str>,
}

/// The last token of an operand: `%x` of `i32 noundef %x`.
pub fn value_of(operand: &str) -> &str {
    Lexer::new(operand).map_while(Result::ok).last().map_or("", |token| token.text)
}

impl Statement {
    pub fn instruction(text: impl Into<String>) -> Self {
        Self { lead: "\n  ".into(), text: text.into(), line: 0 }
    }

    pub fn unindented(text: impl Into<String>) -> Self {
        Self { lead: "\n".into(), text: text.into(), line: 0 }
    }

    pub fn error(&self, problem: impl ToString) -> Error {
        Error::at(self.line, problem)
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        Lexer::new(&self.text).map_while(Result::ok)
    }

    /// Each token with the number of brackets around it. A bracket is outside itself.
    fn nested_tokens(&self) -> impl Iterator<Item = (Token<'_>, usize)> {
        self.tokens().scan(0_usize, |depth, token| {
            *depth = depth.saturating_sub(usize::from(token.kind == Kind::Close));
            let own = *depth;
            *depth += usize::from(token.kind == Kind::Open);
            Some((token, own))
        })
    }

    pub fn first(&self, kind: Kind) -> Option<&str> {
        self.tokens().find(|token| token.kind == kind).map(|token| token.text)
    }

    pub fn has(&self, text: &str) -> bool {
        self.text.contains(text) && self.tokens().any(|token| token.text == text)
    }

    /// Each token that follows `text`, such as a field's value or an attachment's node.
    pub fn each_after(&self, text: &str) -> impl Iterator<Item = &str> {
        let mut previous = "";
        let tokens = self.tokens().map(|token| token.text);
        tokens.filter(move |token| std::mem::replace(&mut previous, token) == text)
    }

    pub fn after(&self, text: &str) -> Option<&str> {
        self.each_after(text).next()
    }

    /// The name before `=`.
    pub fn defined(&self) -> Option<&str> {
        let mut tokens = self.tokens();
        let name = tokens.next()?.text;
        (tokens.next()?.text == "=").then_some(name)
    }

    pub fn opcode(&self) -> &str {
        let words = self.tokens().filter(|token| token.kind == Kind::Word).map(|token| token.text);
        words
            .into_iter()
            .find(|word| !matches!(*word, "tail" | "musttail" | "notail"))
            .unwrap_or("")
    }

    pub fn is_terminator(&self) -> bool {
        TERMINATORS.contains(&self.opcode())
    }

    /// The blocks that a terminator names, with their `%`.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.each_after("label")
    }

    /// The condition of a two-way branch.
    pub fn condition(&self) -> Option<&str> {
        self.after("i1").filter(|_| self.opcode() == "br")
    }

    pub fn call(&self) -> Option<Call<'_>> {
        if !matches!(self.opcode(), "call" | "invoke" | "callbr") {
            return None;
        }
        let outer: Vec<Token> =
            self.nested_tokens().filter(|(_, depth)| *depth == 0).map(|(token, _)| token).collect();
        if outer.iter().any(|token| token.text == "asm") {
            let callee = Callee::Assembly(self.first(Kind::String)?);
            return Some(Call { callee, arguments: Vec::new() });
        }
        // A named return type can also stand before a bracket, but the callee comes later.
        let named = outer
            .windows(2)
            .rev()
            .find(|pair| matches!(pair[0].kind, Kind::Global | Kind::Local) && pair[1].text == "(");
        Some(match named {
            Some([name, open]) if name.kind == Kind::Global => {
                Call { callee: Callee::Named(name.text), arguments: self.list_at(open.start) }
            }
            _ => Call { callee: Callee::Indirect, arguments: Vec::new() },
        })
    }

    /// The function that a direct call names, with its `@`.
    pub fn callee_name(&self) -> Option<&str> {
        match self.call()?.callee {
            Callee::Named(name) => Some(name),
            Callee::Assembly(_) | Callee::Indirect => None,
        }
    }

    /// The items between the outermost bracket that opens at byte `open` and its partner.
    pub fn list_at(&self, open: usize) -> Vec<&str> {
        let mut items = Vec::new();
        let mut start = open + 1;
        for (token, depth) in self.nested_tokens().skip_while(|(token, _)| token.start <= open) {
            if depth == 0 || (depth == 1 && token.text == ",") {
                items.push(self.text[start..token.start].trim());
                start = token.end();
            }
            if depth == 0 {
                break;
            }
        }
        items.retain(|item| !item.is_empty());
        items
    }

    /// The items of the last outermost `[...]`, which is an array's initialiser.
    pub fn array_items(&self) -> Vec<&str> {
        let opens = self.nested_tokens().filter(|(token, depth)| *depth == 0 && token.text == "[");
        opens.last().map_or_else(Vec::new, |(open, _)| self.list_at(open.start))
    }

    /// Replaces each token for which `replacement`, given it and the token before, has a text.
    pub fn rewrite<'r>(&mut self, replacement: impl Fn(&str, &str) -> Option<&'r str>) {
        let mut text = String::with_capacity(self.text.len());
        let (mut copied, mut previous) = (0, "");
        for token in self.tokens() {
            if let Some(new) = replacement(previous, token.text) {
                text.extend([&self.text[copied..token.start], new]);
                copied = token.end();
            }
            previous = token.text;
        }
        self.text = text + &self.text[copied..];
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.lead)?;
        out.write_str(&self.text)
    }
}
