//! The runtime and the emulator, carried inside the binary so that it is all there is to install.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

/// What is known of a link that the runtime goes into.
#[derive(Clone, Copy)]
pub struct Link {
    pub may_be_library: bool,
    /// Whether its own objects may call the CUDA driver.
    pub may_call_driver: bool,
}
