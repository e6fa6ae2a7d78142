//! A module and its functions. Printing one that was not changed gives the bytes that were read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use super::{Statement, unescape};

#[derive(Debug)]
pub struct Module<'a> {
    pub items: Vec<Item<'a>>,
    /// The comments and spaces at the end.
    pub(super) tail: &'a str,
}

#[derive(Debug)]
pub enum Item<'a> {
    Directive(Statement<'a>),
    Function(Function<'a>),
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// Up to and with the brace that opens the body.
    pub header: &'a str,
    pub body: Vec<Statement<'a>>,
    pub footer: &'a str,
}

impl<'a> Module<'a> {
    pub fn functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            Item::Directive(_) => None,
        })
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function<'a>> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            Item::Directive(_) => None,
        })
    }

    /// Allocated once, since with counters it may take hundreds of megabytes.
    pub fn text(&self) -> String {
        let mut pieces: Vec<&str> = Vec::new();
        for item in &self.items {
            match item {
                Item::Directive(directive) => pieces.push(&directive.text),
                Item::Function(function) => {
                    pieces.push(function.header);
                    pieces.extend(function.body.iter().map(|statement| &*statement.text));
                    pieces.push(function.footer);
                }
            }
        }
        pieces.push(self.tail);
        pieces.concat()
    }

    /// What stands outside functions.
    pub fn directives(&self) -> impl Iterator<Item = &Statement<'a>> {
        self.items.iter().filter_map(Item::directive)
    }

    /// The sources, by their numbers in `.loc` directives.
    pub fn files(&self) -> BTreeMap<u32, PathBuf> {
        let file = |directive: &Statement| {
            let mut arguments = directive.operands();
            let number = arguments.next()?.parse().ok()?;
            // LLVM may give the folder and the name apart.
            Some((number, arguments.filter(|it| it.starts_with('"')).map(unescape).collect()))
        };
        self.directives().filter(|it| it.first_word() == ".file").filter_map(file).collect()
    }
}

impl<'a> Item<'a> {
    pub fn directive(&self) -> Option<&Statement<'a>> {
        match self {
            Self::Directive(directive) => Some(directive),
            Self::Function(_) => None,
        }
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text())
    }
}
