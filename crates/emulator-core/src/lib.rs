//! What every emulated GPU has, whatever its instruction set. See `docs/emulator.md`.
//!
//! A front exports a vendor's C functions. It keeps a [`Core`], whose parameter is the front's own
//! record of a kernel's launch.

mod capture;
mod devices;
pub mod error;
pub mod ffi;
mod graphs;
pub mod memory;
pub mod printf;
pub mod settings;
mod streams;
pub mod system;
pub mod trace;

pub use capture::CaptureMode;
pub use devices::{Core, Handle};
pub use error::{Error, Result};
pub use streams::{Batch, Rows, Work};
