//! Bounds-checked reading that knows its offset in the file.

use super::FormatError;
use crate::bytes::padding;

/// The unread part of a file, or of a section of one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { bytes: file, offset: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn damaged(&self, problem: impl Into<String>) -> FormatError {
        FormatError::damaged(self.offset, problem)
    }

    /// Splits off the next `length` bytes. `what` names them in the error.
    #[inline]
    pub fn take(&mut self, length: u64, what: &str) -> Result<Self, FormatError> {
        let split = usize::try_from(length).ok().and_then(|at| self.bytes.split_at_checked(at));
        let (bytes, rest) = split.ok_or_else(|| self.cut_short(length, what))?;
        let taken = Self { bytes, offset: self.offset };
        *self = Self { bytes: rest, offset: self.offset + bytes.len() };
        Ok(taken)
    }

    #[cold]
    fn cut_short(&self, length: u64, what: &str) -> FormatError {
        let left = self.bytes.len();
        self.damaged(format!("{length} bytes are needed for {what}, but {left} are left"))
    }

    pub fn take_array(&mut self, count: u64, size: usize, what: &str) -> Result<Self, FormatError> {
        self.take(count.saturating_mul(size as u64), what)
    }

    /// Also passes over the padding that brings `length` to a multiple of eight.
    pub fn take_padded(&mut self, length: u64, what: &str) -> Result<Self, FormatError> {
        let taken = self.take(length, what)?;
        self.take(padding(taken.bytes.len()) as u64, what)?;
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N], FormatError> {
        Ok(self.take(N as u64, what)?.bytes.as_chunks().0[0])
    }

    pub fn u32(&mut self, what: &str) -> Result<u32, FormatError> {
        self.array(what).map(u32::from_le_bytes)
    }

    pub fn u64(&mut self, what: &str) -> Result<u64, FormatError> {
        self.array(what).map(u64::from_le_bytes)
    }

    pub fn uleb128(&mut self, what: &str) -> Result<u64, FormatError> {
        let (value, rest) = postcard::take_from_bytes(self.bytes)
            .map_err(|_| self.damaged(format!("{what} is no valid number")))?;
        self.take((self.bytes.len() - rest.len()) as u64, what)?;
        Ok(value)
    }

    pub fn skip_zeros(&mut self) {
        let zeros = self.bytes.iter().take_while(|&&byte| byte == 0).count();
        *self = Self { bytes: &self.bytes[zeros..], offset: self.offset + zeros };
    }

    pub fn words(&self) -> impl ExactSizeIterator<Item = u64> + use<'a> {
        self.bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
    }
}
