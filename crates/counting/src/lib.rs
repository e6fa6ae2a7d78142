//! Every decision about counters, for LLVM IR and PTX alike.
//!
//! A back end gives [`plan`] a function's [`Summary`], and emits the [`Plan`] that comes out.
//! `map` chooses sites and describes them for reports, and a [`Sketch`] keeps them out of the way
//! of an optimiser that has yet to run.

mod banks;
mod callers;
mod deferral;
mod map;
mod pass;
mod plan;
mod slots;
mod summary;
mod template;
pub mod weights;

pub use banks::{BankPlace, Banks};
pub use callers::with_callers;
pub use deferral::{Deferral, Sketch};
pub use map::*;
pub use pass::plan;
pub use plan::*;
pub use slots::Slots;
pub use summary::*;
pub use template::fill;

/// The name by which the host registers the descriptor of a unit.
pub fn descriptor_symbol(unit_id: u64) -> String {
    format!("__lanecount_unit_{unit_id:016x}")
}
