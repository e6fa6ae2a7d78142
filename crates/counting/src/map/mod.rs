//! Which places are measured, and how a source map tells of them.

mod blocks;
mod crash;
mod files;
mod probes;
mod unused;

pub use blocks::{Expressions, entries_of_call, map_blocks, separate_copies};
pub use crash::MarkMap;
pub use files::{FileRole, Files};
pub use probes::{Costs, Probes};
pub use unused::never_compiled;
