//! Reads a module's variables and the heads of its functions. Bodies are read when they are needed.

mod declaration;
mod instruction;
mod types;

use std::collections::BTreeMap;
use std::ops::Range;

pub use declaration::{Declaration, Initial, Space};
pub use instruction::{Instruction, Literal, Operand};
use lanecount_ptx::{Tokens, unescape};
pub use types::Type;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

pub struct Module {
    pub(crate) text: String,
    pub(crate) target: u32,
    /// `ptxas` would not optimise it.
    pub(crate) is_debug: bool,
    pub(crate) files: BTreeMap<u32, String>,
    pub(crate) variables: Vec<Declaration>,
    pub(crate) functions: Vec<Function>,
    /// Other names of functions.
    pub(crate) aliases: Vec<[String; 2]>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub is_visible: bool,
    pub results: Vec<Declaration>,
    pub parameters: Vec<Declaration>,
    /// From `.maxntid` or `.reqntid`.
    pub most_threads: Option<u64>,
    /// Between its braces.
    pub body: Range<usize>,
}

/// Tokens, with errors that name their line.
#[derive(Clone)]
pub struct Reader<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { text, tokens: Tokens::from_offset(&text[..range.end], range.start) }
    }

    pub fn offset(&self) -> usize {
        self.tokens.offset()
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        self.tokens.peek().unwrap_or_default()
    }

    pub fn token(&mut self) -> Result<&'a str> {
        self.tokens.next().ok_or_else(|| self.error("more"))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.tokens.next().is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(&format!("`{token}`"))) }
    }

    pub fn skip_past(&mut self, token: &str) -> Result<()> {
        while self.token()? != token {}
        Ok(())
    }

    pub fn error(&self, expected: &str) -> Error {
        let line = self.text[..self.offset()].matches('\n').count() + 1;
        Error(format!("line {line} of its PTX has `{}` where {expected} should be", self.peek()))
    }

    /// Items with commas between them, up to and with `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The rest of a `.file`: its number and its path.
    fn file(&mut self) -> Result<(u32, String)> {
        let (number, mut path) = (self.integer()? as u32, std::path::PathBuf::new());
        while self.peek().starts_with('"') {
            path.push(unescape(self.token()?));
        }
        while self.eat(",") {
            self.token()?;
        }
        Ok((number, path.to_string_lossy().into()))
    }

    /// From after `.entry` or `.func`. `None` if it has no body.
    fn function(&mut self, is_kernel: bool, is_visible: bool) -> Result<Option<Function>> {
        let mut function = Function { is_kernel, is_visible, ..Function::default() };
        let parameters = |reader: &mut Self| match reader.eat("(") {
            true => reader.list(")", Self::parameter),
            false => Ok(Vec::new()),
        };
        function.results = parameters(self)?;
        function.name = self.token()?.into();
        function.parameters = parameters(self)?;
        loop {
            match self.token()? {
                ";" => return Ok(None),
                "{" => break,
                ".pragma" => self.skip_past(";")?,
                ".maxntid" | ".reqntid" => {
                    let mut threads = self.integer()?;
                    while self.eat(",") {
                        threads = threads.saturating_mul(self.integer()?);
                    }
                    function.most_threads = Some(threads);
                }
                _ => {}
            }
        }
        let (start, mut depth) = (self.offset(), 1);
        while depth > 0 {
            match self.token()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        Ok(Some(Function { body: start..self.offset() - 1, ..function }))
    }
}

/// The number of the architecture that PTX is for, as 90 for `sm_90a`.
pub fn target_of(text: &str) -> Option<u32> {
    let name = Tokens::new(text).take(8).skip_while(|&token| token != ".target").nth(1)?;
    name.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

impl Module {
    pub fn read(text: String) -> Result<Self> {
        let target = target_of(&text).ok_or_else(|| Error("its PTX names no target".into()))?;
        let (files, variables, functions, aliases) = Default::default();
        let mut module = Self {
            text: String::new(),
            target,
            is_debug: false,
            files,
            variables,
            functions,
            aliases,
        };
        let mut reader = Reader::new(&text, 0..text.len());
        while !reader.peek().is_empty() {
            module.item(&mut reader)?;
        }
        Ok(Self { text, ..module })
    }

    fn item(&mut self, reader: &mut Reader) -> Result<()> {
        let start = reader.clone();
        let mut first = reader.token()?;
        let is_visible = matches!(first, ".visible" | ".weak" | ".extern" | ".common");
        if is_visible {
            first = reader.token()?;
        }
        match first {
            ".version" => drop(reader.token()?),
            ".address_size" => reader.expect("64")?,
            ".target" => {
                reader.token()?;
                while reader.eat(",") {
                    self.is_debug |= reader.token()? == "debug";
                }
            }
            ".file" => self.files.extend([reader.file()?]),
            ".section" => reader.skip_past("}")?,
            ".pragma" => reader.skip_past(";")?,
            ".alias" => {
                let names = reader.list(";", |it| it.token().map(String::from))?;
                self.aliases.extend(<[String; 2]>::try_from(names));
            }
            ".entry" | ".func" => {
                self.functions.extend(reader.function(first == ".entry", is_visible)?);
            }
            _ => {
                *reader = start;
                self.variables.extend(reader.declarations()?);
            }
        }
        Ok(())
    }
}
