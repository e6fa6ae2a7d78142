//! Whole jobs that start programs.

mod fold;
mod run;

pub use run::{Finished, Run, RunError};
