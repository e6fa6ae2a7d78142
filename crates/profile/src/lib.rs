//! The profile model, its file formats, and the manifest that describes a unit's counters to the
//! runtime.

pub mod coverage;
pub mod device;
pub mod journal;
pub mod raw;

mod bytes;
mod extension;
mod files;
mod flags;
mod model;
mod origin;
mod values;
mod windows_paths;

#[cfg(feature = "read")]
mod folder;
#[cfg(feature = "read")]
pub mod indexed;
#[cfg(feature = "read")]
pub mod merge;
#[cfg(feature = "read")]
mod path_filter;
#[cfg(feature = "read")]
mod read;
#[cfg(feature = "read")]
mod repeats;
#[cfg(feature = "read")]
pub mod show;
#[cfg(feature = "read")]
mod summary;
#[cfg(feature = "read")]
mod text;
#[cfg(feature = "read")]
mod write;

pub use files::{real_path, write_atomically};
pub use flags::Flags;
#[cfg(feature = "read")]
pub use folder::{FolderLock, find_files, find_profiles};
pub use model::{MAX_COUNT, Profile, PseudoCount, Record};
pub use origin::{Origin, Writer};
#[cfg(feature = "read")]
pub use path_filter::{GlobError, PathFilter};
#[cfg(feature = "read")]
pub use read::{Cause, FormatError, ReadError};
#[cfg(feature = "read")]
pub use repeats::{Overlap, repeats};
pub use values::{ValueCount, ValueKind, ValueSite, ValueSites};
pub use windows_paths::{is_windows_path, recorded_path};
#[cfg(feature = "read")]
pub use write::Format;

use md5::{Digest, Md5};

/// The first eight bytes of the MD5 of `bytes`, by which LLVM's formats refer to a name.
pub fn name_hash(bytes: &[u8]) -> u64 {
    let digest: [u8; 16] = Md5::digest(bytes).into();
    u128::from_le_bytes(digest) as u64
}
