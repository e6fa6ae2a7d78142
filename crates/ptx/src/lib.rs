//! Reads PTX losslessly, and adds counters to it.
//!
//! [`instrument`] works in two steps. `map` cuts each function into blocks, chooses the places to
//! count and leaves a marker at each. `count` then turns the markers into counters in registers.

mod blocks;
mod calls;
mod count;
mod descriptor;
mod error;
mod hints;
mod hot_loops;
mod limits;
mod map;
mod optimise;
mod specialise;
mod syntax;
mod target;
mod unit;

pub use error::{Error, Result};
pub use hints::add_hints;
pub use hot_loops::HotLoop;
pub use lanecount_lowering::{Definition, FileRole, descriptor_symbol};
pub use specialise::specialise;
pub use syntax::{Function, Module, unescape};
pub use unit::{Instrumented, Options, instrument, not_measured};
