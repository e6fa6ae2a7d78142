//! A module's structure.

use std::collections::HashMap;
use std::fmt;

use super::{Kind, Statement};
use crate::Result;

/// LLVM IR text. Printing it with `to_string` returns the bytes that were read.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) items: Vec<Item>,
    /// What follows the last token.
    pub(super) tail: String,
}

#[derive(Clone, Debug)]
pub enum Item {
    Statement(Statement),
    Function(Function),
}

#[derive(Clone, Debug)]
pub struct Function {
    /// From `define` to `{`.
    pub header: Statement,
    pub blocks: Vec<Block>,
    pub(super) close: Statement,
}

/// Holds at least its terminator.
#[derive(Clone, Debug)]
pub struct Block {
    pub(super) label: Option<Statement>,
    /// As branches spell it, with its `%`.
    pub name: String,
    pub instructions: Vec<Statement>,
}

impl Module {
    /// Everything at the top level but the function definitions.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.items.iter().filter_map(|item| match item {
            Item::Statement(statement) => Some(statement),
            Item::Function(_) => None,
        })
    }

    pub fn statements_mut(&mut self) -> impl Iterator<Item = &mut Statement> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Statement(statement) => Some(statement),
            Item::Function(_) => None,
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            Item::Statement(_) => None,
        })
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            Item::Statement(_) => None,
        })
    }

    /// The caller and the callee of each direct call.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &str)> {
        self.functions().flat_map(|function| {
            let caller = function.name();
            function.instructions().filter_map(Statement::callee_name).map(move |it| (caller, it))
        })
    }

    pub fn definition(&self, name: &str) -> Option<&Statement> {
        self.statements().find(|statement| statement.defined() == Some(name))
    }

    /// The names of the functions that are declared but not defined, with their declarations.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, &Statement)> {
        self.statements().filter_map(|statement| Some((statement.declared()?, statement)))
    }
}

impl Statement {
    pub fn declared(&self) -> Option<&str> {
        self.text.starts_with("declare").then(|| self.first(Kind::Global)).flatten()
    }
}

impl Function {
    /// With its `@`.
    pub fn name(&self) -> &str {
        self.header.first(Kind::Global).unwrap_or_default()
    }

    pub fn is_kernel(&self) -> bool {
        self.header.has("ptx_kernel") || self.header.has("amdgpu_kernel")
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Statement> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// For each block, the blocks that its terminator names, in order and with repeats.
    pub fn targets(&self) -> Result<Vec<Vec<usize>>> {
        let index: HashMap<&str, usize> =
            self.blocks.iter().enumerate().map(|(index, block)| (&*block.name, index)).collect();
        let targets_of = |block: &Block| {
            let branch = block.terminator();
            let find = |name| {
                let found = index.get(name).copied();
                found.ok_or_else(|| branch.error(format!("there is no block {name}")))
            };
            branch.targets().map(find).collect()
        };
        self.blocks.iter().map(targets_of).collect()
    }
}

impl Block {
    pub fn new(name: &str, instructions: Vec<Statement>) -> Self {
        let label = Statement::unindented(format!("\n{name}:"));
        Self { label: Some(label), name: format!("%{name}"), instructions }
    }

    pub fn terminator(&self) -> &Statement {
        &self.instructions[self.instructions.len() - 1]
    }

    /// The first place where an ordinary instruction may go.
    pub fn body_start(&self) -> usize {
        let is_prelude = |instruction: &&Statement| {
            matches!(instruction.opcode(), "phi" | "alloca" | "landingpad")
        };
        self.instructions.iter().take_while(is_prelude).count()
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for item in &self.items {
            match item {
                Item::Statement(statement) => statement.fmt(out)?,
                Item::Function(function) => {
                    function.header.fmt(out)?;
                    for block in &function.blocks {
                        block
                            .label
                            .iter()
                            .chain(&block.instructions)
                            .try_for_each(|s| s.fmt(out))?;
                    }
                    function.close.fmt(out)?;
                }
            }
        }
        out.write_str(&self.tail)
    }
}
