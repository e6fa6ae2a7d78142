//! The profile model, its file formats, and the manifest that describes a unit's counters to the
//! runtime.

pub mod coverage;
pub mod device;

use md5::{Digest, Md5};

/// The first eight bytes of the MD5 of `bytes`, by which LLVM's formats refer to a name.
pub fn name_hash(bytes: &[u8]) -> u64 {
    let digest: [u8; 16] = Md5::digest(bytes).into();
    u128::from_le_bytes(digest) as u64
}
