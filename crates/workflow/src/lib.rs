//! Whole jobs that start programs.

mod doctor;
mod fold;
mod run;
mod wrap;

pub use doctor::{Finding, doctor};
pub use run::{Finished, Run, RunError};
pub use wrap::{Settings, Shims, WrapError};
