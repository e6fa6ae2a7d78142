//! The ways in which the program and the system call the runtime, and the state behind them.

mod executables;
mod exports;
// It knows the Itanium C++ ABI only.
#[cfg(unix)]
mod googletest;
mod hooks;
mod host_life;
mod launched;
mod process;
mod registration;
#[cfg(windows)]
mod stand_ins;
mod start;
mod state;
