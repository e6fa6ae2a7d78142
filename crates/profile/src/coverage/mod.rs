//! A decoder of clang's coverage mapping, format versions 6 and 7 (clang 13 to 23).
//!
//! The bytes are the same in an IR global and in a section of an object file.

mod decisions;
mod function;
mod names;
mod sources;

pub use decisions::Unclear;
pub use function::{Mapping, decode_function};
pub use names::{decode_filenames, decode_function_names, remove_dots};
pub use sources::Sources;

#[derive(Debug, thiserror::Error)]
pub enum CoverageError {
    #[error("a coverage map is damaged: {0}")]
    Damaged(&'static str),
    #[error("a coverage map's names cannot be decompressed: {0}")]
    Compression(#[from] std::io::Error),
    #[error("a coverage map has a region of kind {0}, which is newer than this lanecount")]
    UnknownRegion(u64),
}

pub type Result<T> = std::result::Result<T, CoverageError>;

const CUT_SHORT: CoverageError = CoverageError::Damaged("it ends too early");
const TOO_LARGE: CoverageError = CoverageError::Damaged("a number is too large");

/// The bytes that are still to be read. Every number in the format is ULEB128.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let (&byte, rest) = self.0.split_first().ok_or(CUT_SHORT)?;
            self.0 = rest;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(TOO_LARGE)
    }

    fn small_number(&mut self) -> Result<u32> {
        self.number()?.try_into().map_err(|_| TOO_LARGE)
    }

    /// The length of a list whose items take at least a byte each, so safe to allocate for.
    fn length(&mut self) -> Result<usize> {
        let length = self.small_number()? as usize;
        if length > self.0.len() { Err(CUT_SHORT) } else { Ok(length) }
    }

    fn counted_bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(CUT_SHORT)
    }
}
