//! What the collector needs from CUDA, HIP, HSA and OpenMP.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub enum Vendor {
    Cuda,
    Hip,
    Hsa,
    OpenMp,
}

/// Somewhere that images are loaded, each with counters of its own: a CUDA context, an HSA
/// agent, or a device of HIP's or OpenMP's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Place {
    pub vendor: Vendor,
    pub device: i32,
    pub context: usize,
    /// Differs after a reset, which keeps the context's handle.
    pub context_id: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{call} failed with {status}")]
    Call { call: &'static str, status: String },
    #[error("the GPU's library has no {0}")]
    NoFunction(&'static str),
    #[error("the device was reset where lanecount could not see it")]
    Gone,
    #[error("its code was unloaded where lanecount could not see it")]
    Unloaded,
    #[error("the device has no code of this unit")]
    NoCode,
    #[error("a kernel was still running")]
    Busy,
    #[error("a stream was being captured")]
    Capturing,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the device's profile version is {found}, not {expected}")]
    WrongVersion { found: u32, expected: u32 },
    #[error("the device holds code that this program was not built with")]
    UnknownCode,
    #[error(
        "HIP copies only from symbols here, and some profile data has none that it can be asked for"
    )]
    NoSymbol,
    #[error("clang's counters of one byte are not supported on the device")]
    SingleByte,
    #[error(transparent)]
    Manifest(#[from] lanecount_profile::device::ManifestError),
}

/// A symbol that a module lacks is no failure.
pub fn if_found<T>(lookup: Result<T>) -> Result<Option<T>> {
    match lookup {
        Err(Error::Call { status, .. })
            if ["hipErrorNotFound", "CUDA_ERROR_NOT_FOUND"].contains(&&*status) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Error {
    /// Whether it comes of when we asked, and not of what has happened on the device.
    pub fn loses_only_new_counts(&self) -> bool {
        matches!(self, Self::Gone | Self::Capturing)
            || matches!(self, Self::Call { status, .. } if status == "CUDA_ERROR_DEINITIALIZED")
    }

    /// Whether the image has no code that this device can run, so that none of it has run.
    pub fn means_no_code(&self) -> bool {
        const STATUSES: [&str; 4] = [
            "hipErrorNoBinaryForGpu",
            "CUDA_ERROR_NO_BINARY_FOR_GPU",
            "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
            "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
        ];
        matches!(self, Self::NoCode)
            || matches!(self, Self::Call { status, .. } if STATUSES.contains(&&**status))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// The calling thread's access to one place. Dropping it restores the thread's device and error.
pub trait Session {
    /// Waits for the kernels that were launched so far.
    fn wait(&self, patience: Duration) -> Result<()>;
    /// The device address of a variable that the host registered.
    fn variable(&self, shadow: usize) -> Result<u64>;
    fn module_variable(&self, module: usize, name: &CStr) -> Result<Option<u64>>;
    /// Only CUDA has libraries.
    fn library_variable(&self, _library: usize, _name: &CStr) -> Result<Option<u64>> {
        Ok(None)
    }
    fn read(&self, address: u64, words: &mut [u64]) -> Result<()>;
    fn write(&self, address: u64, words: &[u64]) -> Result<()>;
    /// Lets kernels write to the host's memory, and returns their address for it.
    fn share(&self, memory: &'static [AtomicU8]) -> Result<u64>;
    /// An AMD device's name, such as `gfx90a`, and the size that its waves have by default.
    fn architecture(&self) -> Result<(String, u32)> {
        Err(Error::UnknownCode)
    }
    fn as_hip(&self) -> Option<&dyn Hip> {
        None
    }
}

/// What it takes to copy symbol by symbol.
pub trait Hip: Session {
    fn symbol(&self, handle: usize) -> Result<Range<u64>>;
    fn module_symbol(&self, module: usize, name: &CStr) -> Result<Range<u64>>;
    /// Makes a handle for one of the image's variables.
    fn register(&self, image: usize, name: &CStr) -> Result<usize>;
    /// This and the next make one call of HIP's, with no buffer in between.
    fn read_bytes(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<()>;
}

pub fn usual_wave_size(architecture: &str) -> u32 {
    if architecture.starts_with("gfx1") { 32 } else { 64 }
}
