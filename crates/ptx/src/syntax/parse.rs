//! Finds where each statement ends.

use super::{Function, Item, Kind, Module, Statement, Tokens};
use crate::{Error, Result};

/// These have no semicolon.
const OPEN_ENDED: &[&str] = &[".version", ".target", ".address_size", ".file", ".loc"];

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut parser = Parser { text, tokens: Tokens::new(text), start: 0 };
        let mut items = Vec::new();
        while let Some(first) = parser.tokens.next() {
            items.push(parser.item(first)?);
        }
        Ok(Self { items, tail: &text[parser.start..] })
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    /// Where the last statement ended.
    start: usize,
}

impl<'a> Parser<'a> {
    fn item(&mut self, first: &'a str) -> Result<Item<'a>> {
        if OPEN_ENDED.contains(&first) {
            self.skip_arguments();
        } else if first == ".section" {
            self.skip_past("}")?;
        } else if let Some((name, is_kernel)) = self.function_header(first)? {
            return self.function(name, is_kernel).map(Item::Function);
        }
        Ok(Item::Directive(self.finish(Kind::Directive)))
    }

    /// Reads to a declaration's semicolon, or to the body of a function, which it then names.
    fn function_header(&mut self, mut token: &'a str) -> Result<Option<(&'a str, bool)>> {
        let (mut is_kernel, mut name, mut depth) = (None, None, 0);
        loop {
            match token {
                ";" => return Ok(None),
                "{" if let Some(found) = name.zip(is_kernel) => return Ok(Some(found)),
                ".entry" | ".func" => is_kernel = Some(token == ".entry"),
                ".pragma" if name.is_some() => self.skip_past(";")?,
                "(" => depth += 1,
                ")" => depth -= 1,
                _ if is_kernel.is_some() && depth == 0 && !token.starts_with('.') => {
                    name.get_or_insert(token);
                }
                _ => {}
            }
            token = self.next("a statement has no end")?;
        }
    }

    fn function(&mut self, name: &'a str, is_kernel: bool) -> Result<Function<'a>> {
        let header = self.take();
        let mut body = Vec::new();
        let mut depth = 0_usize;
        loop {
            let kind = match self.next("a function has no end")? {
                "}" if depth == 0 => {
                    return Ok(Function { name, is_kernel, header, body, footer: self.take() });
                }
                "}" => {
                    depth -= 1;
                    Kind::Close
                }
                "{" => {
                    depth += 1;
                    Kind::Open
                }
                ";" => Kind::Directive,
                first if OPEN_ENDED.contains(&first) => {
                    self.skip_arguments();
                    if first == ".loc" { Kind::Location } else { Kind::Directive }
                }
                first => match self.next("a statement has no end")? {
                    ":" => Kind::Label,
                    second => {
                        if second != ";" {
                            self.tokens.skip_operands();
                            self.skip_past(";")?;
                        }
                        if first.starts_with('.') { Kind::Directive } else { Kind::Instruction }
                    }
                },
            };
            body.push(self.finish(kind));
        }
    }

    /// The arguments are numbers and strings, and the words that are announced by what is before.
    fn skip_arguments(&mut self) {
        let mut wants_word = self.text[..self.tokens.offset()].ends_with(".target");
        while let Some(token) = self.tokens.peek() {
            let is_value = token.starts_with(|c: char| c.is_ascii_digit() || "\",+".contains(c));
            if !is_value && !wants_word {
                return;
            }
            wants_word = matches!(token, "," | "function_name");
            self.tokens.next();
        }
    }

    fn skip_past(&mut self, end: &str) -> Result<()> {
        while self.next("a statement has no end")? != end {}
        Ok(())
    }

    fn next(&mut self, problem: &'static str) -> Result<&'a str> {
        self.tokens.next().ok_or_else(|| {
            let mut statement = Tokens::new(&self.text[self.start..]);
            statement.next();
            let line = self.text[..self.start + statement.offset()].lines().count();
            Error::Syntax { line, problem }
        })
    }

    fn take(&mut self) -> &'a str {
        let start = std::mem::replace(&mut self.start, self.tokens.offset());
        &self.text[start..self.start]
    }

    fn finish(&mut self, kind: Kind) -> Statement<'a> {
        Statement::of_text(kind, self.take().into())
    }
}
