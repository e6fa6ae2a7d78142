//! The `.profraw` format, which instrumented programs write: little-endian, 64-bit pointers.

mod write;

#[cfg(feature = "read")]
pub use crate::read::raw::Outline;
pub use write::write;

pub(crate) const MAGIC: u64 = 0xff6c_7072_6f66_7281;

/// A vtable's name hash, its address, its size in 32 bits, and padding.
pub(crate) const VTABLE_RECORD_SIZE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Read by LLVM up to 22.
    V10 = 10,
    /// Read by LLVM 23. Adds uniform counters and the wave size.
    V11 = 11,
}

impl Version {
    /// The one that a version word names, whatever its flags.
    pub fn of_word(version_word: u64) -> Self {
        if version_word as u32 >= 11 { Self::V11 } else { Self::V10 }
    }

    pub(crate) const fn record_size(self) -> usize {
        match self {
            Self::V10 => 64,
            Self::V11 => 72,
        }
    }
}
