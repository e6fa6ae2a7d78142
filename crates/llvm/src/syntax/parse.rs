//! Groups tokens into statements, blocks and functions.
//!
//! A statement ends where a line ends outside all brackets, unless it plainly goes on. That is how
//! LLVM prints, and how people write.

use super::lex::{Kind, Lexer, Token};
use super::module::{Block, Function, Item, Module};
use super::{Statement, value_of};
use crate::{Error, Result};

/// Words that begin the further lines of `invoke`, `callbr` and `landingpad`.
const CONTINUATIONS: &[&str] = &[",", "to", "unwind", "cleanup", "catch", "filter"];

impl Module {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lexer = Lexer::new(text);
        let mut parser = Parser { text, next: lexer.next().transpose()?, lexer, end: 0 };
        let mut items = Vec::new();
        while let Some(first) = parser.next {
            items.push(match first.text {
                "define" => Item::Function(parser.function(first)?),
                _ if starts_entity(first) => Item::Statement(parser.statement()?),
                other => return Err(Error::at(first.line, format!("unexpected `{other}`"))),
            });
        }
        Ok(Self { items, tail: text[parser.end..].into() })
    }
}

fn starts_entity(token: Token) -> bool {
    matches!(token.kind, Kind::Global | Kind::Local | Kind::Metadata | Kind::Word)
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    next: Option<Token<'a>>,
    /// Where the last statement ended.
    end: usize,
}

impl<'a> Parser<'a> {
    /// Takes a token, then more until `ends`, given the last and the next, says so outside all
    /// brackets.
    fn take(&mut self, mut ends: impl FnMut(Token, Token) -> bool) -> Result<Statement> {
        let first = self.next.expect("callers have looked at the first token");
        let mut open: Vec<Token> = Vec::new();
        let mut last = first;
        loop {
            self.next = self.lexer.next().transpose()?;
            match last.kind {
                Kind::Open => open.push(last),
                Kind::Close => close(&mut open, last)?,
                _ => {}
            }
            match (self.next, open.last()) {
                (Some(next), None) if ends(last, next) => break,
                (Some(next), _) => last = next,
                (None, Some(bracket)) => return Err(never_closed(*bracket)),
                (None, None) => break,
            }
        }
        Ok(self.cut(first, last))
    }

    fn cut(&mut self, first: Token, last: Token) -> Statement {
        let lead = self.text[self.end..first.start].into();
        self.end = last.end();
        Statement { lead, text: self.text[first.start..self.end].into(), line: first.line }
    }

    /// Takes one token as a statement of its own.
    fn single(&mut self, token: Token) -> Result<Statement> {
        self.next = self.lexer.next().transpose()?;
        Ok(self.cut(token, token))
    }

    fn statement(&mut self) -> Result<Statement> {
        let text = self.text;
        self.take(|last, next| {
            let goes_on = matches!(last.text, "," | "=") || CONTINUATIONS.contains(&next.text);
            next.text == "}" || (text[last.end()..next.start].contains('\n') && !goes_on)
        })
    }

    fn function(&mut self, define: Token<'a>) -> Result<Function> {
        // A brace before the name belongs to the return type.
        let mut named = false;
        let mut header = self.take(|last, next| {
            named |= last.kind == Kind::Global;
            (named && next.text == "{") || next.text == "define"
        })?;
        let Some(brace) = self.next.filter(|next| next.text == "{") else {
            return Err(Error::at(define.line, "this function has no body"));
        };
        header.text += &self.single(brace)?.to_string();

        let mut blocks = Vec::new();
        let mut number = first_free_number(&header);
        loop {
            let next = self.next.ok_or_else(|| never_closed(brace))?;
            if next.text == "}" && !blocks.is_empty() {
                return Ok(Function { header, blocks, close: self.single(next)? });
            }
            blocks.push(self.block(brace, &mut number)?);
        }
    }

    /// `number` is what LLVM would call the next unnamed value.
    fn block(&mut self, brace: Token, number: &mut u64) -> Result<Block> {
        let label = self.next.filter(|next| next.kind == Kind::Label);
        let name = match label {
            Some(label) => format!("%{}", label.text.trim_end_matches(':')),
            None => format!("%{number}"),
        };
        *number = number_after(&name).unwrap_or(*number);
        let label = label.map(|label| self.single(label)).transpose()?;
        let mut instructions = Vec::new();
        loop {
            let next = self.next.ok_or_else(|| never_closed(brace))?;
            if !matches!(next.kind, Kind::Local | Kind::Word) || next.text == "define" {
                let problem = format!("block {name} reaches `{}` with no terminator", next.text);
                return Err(Error::at(next.line, problem));
            }
            let instruction = self.statement()?;
            *number = number_after(next.text).unwrap_or(*number);
            let is_last = instruction.is_terminator();
            instructions.push(instruction);
            if is_last {
                return Ok(Block { label, name, instructions });
            }
        }
    }
}

fn close(open: &mut Vec<Token>, closing: Token) -> Result<()> {
    match open.pop() {
        Some(opening) => match (opening.text, closing.text) {
            ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">") => Ok(()),
            _ => Err(never_closed(opening)),
        },
        None => Err(Error::at(closing.line, format!("`{}` closes nothing", closing.text))),
    }
}

fn never_closed(bracket: Token) -> Error {
    Error::at(bracket.line, format!("this `{}` is never closed", bracket.text))
}

fn number_after(name: &str) -> Option<u64> {
    name.strip_prefix('%')?.parse::<u64>().ok()?.checked_add(1)
}

/// Parameters without a name take the first numbers.
fn first_free_number(header: &Statement) -> u64 {
    let open = header.tokens().skip_while(|token| token.kind != Kind::Global).nth(1);
    let parameters = open.map_or_else(Vec::new, |open| header.list_at(open.start));
    parameters.into_iter().fold(0, |number, parameter| match value_of(parameter) {
        "..." => number,
        name if name.starts_with('%') && name != parameter => number_after(name).unwrap_or(number),
        _ => number.saturating_add(1),
    })
}
