//! Reading a profile of any format.

mod cursor;
mod error;
mod extension;
mod file;
mod indexed;
pub(crate) mod raw;
mod sections;
mod text;

use std::path::Path;

pub use error::{Cause, FormatError, ReadError};
pub(crate) use file::FileBytes;
pub(crate) use text::starts_as_text;

use crate::{Flags, Profile};

impl Profile {
    /// Reads a profile, whose first bytes tell its format.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let read = || Ok(Self::parse(&FileBytes::open(path)?)?);
        read().map_err(|cause| ReadError { path: path.to_owned(), cause })
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        if bytes.is_empty() {
            Err(FormatError::Empty)
        } else if raw::has_magic(bytes) {
            raw::read(bytes)
        } else if indexed::has_magic(bytes) {
            indexed::read(bytes)
        } else if raw::has_foreign_magic(bytes) {
            Err(FormatError::Unsupported("raw profiles of 32-bit or big-endian programs"))
        } else if text::is_text(bytes) {
            text::read(bytes)
        } else {
            Err(FormatError::NotAProfile)
        }
    }
}

/// Refuses the kinds of profile that would be misread or would lose data.
fn supported_flags(version_word: u64) -> Result<Flags, FormatError> {
    let flags = Flags::from_version_word(version_word);
    for (flag, what) in [
        (Flags::DEBUG_CORRELATION, "profiles that are correlated with debug information"),
        (Flags::MEMORY_PROFILE, "memory profiles"),
        (Flags::TEMPORAL, "temporal profiles"),
    ] {
        if flags.contains(flag) {
            return Err(FormatError::Unsupported(what));
        }
    }
    let unknown = flags.version_word(0) % Flags::LOOP_ENTRIES.version_word(0);
    if unknown != 0 {
        return Err(FormatError::UnknownFlag(unknown.ilog2()));
    }
    Ok(flags)
}
