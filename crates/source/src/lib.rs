//! Finds the functions, statements and conditions of C++ text, and marks them.
//!
//! `read` gives tokens the places at which the user wrote them, `functions` finds the definitions,
//! and `walk` gives each its marks and regions. The user's compiler then optimises the marked text
//! as usual, and [`Marked::describe`] turns the marks that it kept into a source map.
//!
//! Edits only add text, and never a line. Everything takes time in proportion to the input.

mod blame;
mod decisions;
mod describe;
mod functions;
mod lex;
mod marked;
mod outline;
mod read;
mod spelling;
mod tokens;
mod walk;

pub use decisions::PathStep;
pub use describe::Instance;
pub use marked::{Function, Marked};
pub use outline::{Form, Mark, Need, Outcome};
pub use read::{Conditionals, Include, LineMarker, Macros, Project, ProjectFile, includes};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Device,
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Options {
    pub side: Side,
    pub language: Language,
    /// Whether a count may follow from two others. It may not where only "ran" is known.
    pub subtracts: bool,
    /// Count the statement after each call by itself.
    pub calls_may_not_return: bool,
    /// Describe decisions too.
    pub mcdc: bool,
}

impl Options {
    /// Calls throw and exit there, and a mark costs little.
    pub fn host(language: Language) -> Self {
        Self {
            side: Side::Host,
            language,
            subtracts: false,
            calls_may_not_return: true,
            mcdc: false,
        }
    }

    pub fn device(subtracts: bool, may_crash: bool) -> Self {
        let subtracts = subtracts && !may_crash;
        Self {
            side: Side::Device,
            language: Language::Cuda,
            subtracts,
            calls_may_not_return: may_crash,
            mcdc: false,
        }
    }
}
