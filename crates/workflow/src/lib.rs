//! Whole jobs that start programs.

mod doctor;
mod environment;
mod fold;
mod marks;
mod run;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod wrap;

pub use doctor::{Finding, doctor};
pub use run::{Finished, Run, RunError};
pub use system::shell_status;
pub use wrap::{SETTINGS_VARIABLE, Settings, Shims, WrapError, ctest_names};
