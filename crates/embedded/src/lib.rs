//! The runtime and the emulator, carried inside the binary so that it is all there is to install.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;
