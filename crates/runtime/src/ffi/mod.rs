//! Everything that touches C: the vendors' libraries, the linker's hooks and the process.

mod bundle;
mod cuda;
mod executables;
mod exports;
mod googletest;
mod hip;
mod hooks;
mod host;
mod host_counters;
mod host_life;
mod hsa;
mod launched;
mod llvm_host;
mod openmp;
mod process;
mod registration;
mod state;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use bundle::Bundle;
pub use hip::HipSession;
pub use host::Host;
pub use host_counters::host_units;
pub use llvm_host::LlvmCounters;
pub use process::process_id;
pub use system::{Mapping, shareable_file};

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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

/// As `weak!`, for a library that may have been opened privately, and whose releases differ in
/// their symbols. `library()` is the library once the program has loaded it. All functions are looked
/// up at its first call, since the loader's lock must not be taken under ours.
macro_rules! library {
    ($find:expr; $($symbol:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        struct Library {
            $($symbol: Option<unsafe extern "C" fn($($parameter),*) -> $result>,)*
        }

        fn library() -> Option<&'static Library> {
            static LIBRARY: std::sync::OnceLock<Library> = std::sync::OnceLock::new();
            LIBRARY.get().or_else(|| {
                let address_of = $find?;
                let find = |name: &str| CStr::from_bytes_with_nul(name.as_bytes()).map_or(0, &address_of);
                // SAFETY: the signatures are those that the vendor's header declares.
                let library = unsafe { Library {$(
                    $symbol: std::mem::transmute::<usize, Option<_>>(find(concat!(stringify!($symbol), "\0"))),
                )*} };
                Some(LIBRARY.get_or_init(|| library))
            })
        }

        $(
            #[allow(non_snake_case)]
            fn $symbol() -> Option<unsafe extern "C" fn($($parameter),*) -> $result> {
                library()?.$symbol
            }
        )*
    };
}

use {call, library};

static HAS_READ_EMULATOR: AtomicBool = AtomicBool::new(false);

pub fn has_read_emulator() -> bool {
    HAS_READ_EMULATOR.load(Relaxed)
}

fn open(place: Place) -> Result<Box<dyn Session>> {
    let is_emulator = match place.vendor {
        Vendor::Cuda => cuda::is_emulator(),
        Vendor::Hip => hip::is_emulator(),
        Vendor::Hsa | Vendor::OpenMp => hsa::is_emulator(),
    };
    HAS_READ_EMULATOR.fetch_or(is_emulator, Relaxed);
    Ok(match place.vendor {
        Vendor::Cuda => Box::new(cuda::CudaSession::open(place)?),
        Vendor::Hip => Box::new(hip::HipSession::open(place)?),
        Vendor::Hsa => Box::new(hsa::HsaSession::open(place)),
        Vendor::OpenMp => Box::new(openmp::OpenMpSession::open(place)?),
    })
}
