//! Reads PTX losslessly, and adds counters to it.
//!
//! [`instrument`] works in two steps. First the places to count get markers: from `marks` where the
//! source was marked, and else from `map`, which cuts each function into blocks. `count` then turns
//! the markers into counters in registers.

pub mod blocks;
pub mod calls;
mod count;
mod descriptor;
mod error;
mod limits;
mod map;
mod marks;
pub mod snippets;
pub mod syntax;
mod target;
mod unit;
pub mod weights;

pub use descriptor::counters_symbol;
pub use error::{Error, Result};
pub use lanecount_counting::{FileRole, descriptor_symbol};
pub use marks::PRELUDE_FILE;
pub use syntax::{Function, Module, Tokens, is_name, unescape};
pub use target::Target;
pub use unit::{Instrumented, Options, instrument, not_measured};
