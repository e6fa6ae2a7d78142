//! PTX as statements that keep their own text. Unknown ones pass through.

mod edit;
mod instruction;
mod lex;
mod module;
mod parse;
mod statement;

pub use edit::Edits;
pub use instruction::{Guard, Instruction, Operand, Operation};
pub use lex::{Tokens, is_name, unescape};
pub use module::{Function, Item, Module};
pub use statement::{Kind, Marker, Statement, Wanted};
