//! PTX as statements that keep their own text. Only what has control flow is understood.

mod edit;
mod lex;
mod module;
mod parse;
mod statement;

pub use edit::Edits;
pub use lex::{Tokens, is_name, unescape};
pub use module::{Function, Item, Module};
pub use statement::{Guard, Kind, Marker, Statement, Wanted};
