//! The `.profdata` format, which compilers and llvm-cov read: what its reader and writer share.

pub(crate) const MAGIC: u64 = 0x8169_666f_7270_6cff;

/// The only hash of names that the format defines.
pub(crate) const HASH_MD5: u64 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Read by LLVM 18 and later. It has no names of vtables.
    V11 = 11,
    /// Read by LLVM 19 and later. It has the layout of the next.
    V12 = 12,
    /// Read by LLVM 22 and 23.
    V13 = 13,
    /// Read by LLVM 23. Adds the uniformity bits, and packs the bitmaps.
    V14 = 14,
}
