//! Reads PTX losslessly, and adds counters to it.
//!
//! [`instrument`] works in two steps. First the places to count get markers: from `marks` where the
//! source was marked, and else from `map`, which cuts each function into blocks. `count` then turns
//! the markers into counters in registers.

mod blocks;
mod calls;
mod count;
mod descriptor;
mod error;
mod hints;
mod hot_loops;
mod limits;
mod map;
mod marks;
mod specialise;
mod syntax;
mod target;
mod unit;

pub use error::{Error, Result};
pub use hints::add_hints;
pub use hot_loops::HotLoop;
pub use lanecount_lowering::{FileRole, descriptor_symbol};
pub use marks::PRELUDE_FILE;
pub use specialise::specialise;
pub use syntax::{Function, Module, Tokens, is_name, unescape};
pub use unit::{Instrumented, Options, instrument, not_measured};
