//! Runs PTX on the CPU, as NVIDIA's *Parallel Thread Execution ISA* describes it.
//!
//! `read` parses modules, and `program` links them and puts their variables into memory. `decode`
//! turns a function into operations at its first call, with the help of `units`, which holds what
//! each instruction does. `machine` runs the warps of one launch.

mod decode;
mod format;
mod kernel;
mod machine;
mod program;
mod read;
mod units;

pub use kernel::Kernel;
pub use machine::{Crash, Dispatch, Heap, Progress, Running};
pub use program::{Program, Variable};
pub use read::{Error, Module, target_of};
