//! From a compiler's input to tokens, with the places at which the user wrote them.

mod align;
mod macros;
mod original;
mod preprocessed;
mod written;

pub use macros::Macros;
pub use preprocessed::{LineMarker, read_preprocessed};
pub use written::{Conditionals, Include, includes, read_written};

/// One of the project's files.
#[derive(Clone, Debug)]
pub struct ProjectFile {
    /// As reports are to know it.
    pub path: String,
    /// `None` if it cannot be read.
    pub text: Option<Vec<u8>>,
}

/// Gives the file of this name if it is to be measured. It is told whether the compiler took the
/// file for a system header.
pub type Project<'a> = &'a mut dyn FnMut(&str, bool) -> Option<ProjectFile>;

/// The lines of one file that hold code, sorted.
pub type CodeLines = Vec<u32>;
