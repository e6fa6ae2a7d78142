//! Everything that touches C: the vendors' libraries, the linker's hooks and the process.

mod bundle;
mod cuda;
mod exports;
mod hip;
mod hooks;
mod host;
mod host_counters;
mod host_life;
mod llvm_host;
mod process;
mod registration;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use bundle::Bundle;
pub use hip::HipSession;
pub use host::Host;
pub use host_counters::host_units;
pub use llvm_host::LlvmCounters;
pub use system::{Mapping, shareable_file};

use crate::gpu::{Place, Result, Session, Vendor};

/// Calls a vendor's function that was declared so, and turns its status into a `Result`. The
/// module's `check` names the status.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        match $function() {
            Some(function) => check(stringify!($function), function($($argument),*)),
            None => Err($crate::gpu::Error::NoFunction(stringify!($function))),
        }
    };
}

use call;

fn open(place: Place) -> Result<Box<dyn Session>> {
    Ok(match place.vendor {
        Vendor::Cuda => Box::new(cuda::CudaSession::open(place)?),
        Vendor::Hip => Box::new(hip::HipSession::open(place)?),
    })
}
