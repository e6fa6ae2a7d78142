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

pub use edit::{Edits, Place};
pub use lex::Kind;
pub use module::Module;
pub use module::{Block, Function};
pub use statement::{Callee, Statement, value_of};
pub use strings::{escape, unescape};
