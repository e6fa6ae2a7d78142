//! Whole jobs that start programs.

mod doctor;
mod fold;
mod marks;
mod run;
mod unix;
mod wrap;

pub use doctor::{Finding, doctor};
pub use run::{Finished, Run, RunError};
pub use wrap::{Settings, Shims, WrapError};
