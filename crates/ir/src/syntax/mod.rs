//! LLVM IR text, read only as deeply as lowering needs: statements, functions and blocks.
//!
//! There is no grammar of types or instructions, so whatever a newer LLVM adds passes through, and
//! printing returns every byte that was not changed.

mod edit;
mod lex;
mod module;
mod parse;
mod statement;
mod strings;

pub(crate) use edit::{Edits, Place};
pub(crate) use lex::Kind;
pub use module::Module;
pub(crate) use module::{Block, Function};
pub(crate) use statement::{Callee, Statement, value_of};
pub(crate) use strings::{escape, unescape};
