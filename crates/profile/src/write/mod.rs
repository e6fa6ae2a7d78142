//! Writing a profile in any format. The raw writer, which the runtime needs, is in [`crate::raw`].

mod hash_table;
mod indexed;
pub(crate) mod text;

use crate::{Profile, raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raw(raw::Version),
    Indexed(crate::indexed::Version),
    /// Has no place for device counts, uniformity or binary ids.
    Text,
}

impl Profile {
    /// An indexed profile should hold one record for each name and hash, as a merge leaves it.
    pub fn to_bytes(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Raw(version) => raw::write(self, version),
            Format::Indexed(version) => indexed::write(self, version),
            Format::Text => text::write(self),
        }
    }
}
