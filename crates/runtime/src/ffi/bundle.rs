//! Device code in the host's memory.

use crate::code_objects::{Code, Symbols};

/// HIP is not told its size either, and goes by its headers.
#[derive(Clone, Copy)]
pub struct Bundle(usize);

impl Bundle {
    /// # Safety
    /// `address` is null, or HIP has been given the code there, which stays while the result is in use.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    pub fn symbols(&self) -> Option<Symbols> {
        Symbols::of(self)
    }
}

impl Code for Bundle {
    fn bytes(&self, offset: usize, length: usize) -> Option<&[u8]> {
        let start = (self.0 != 0).then(|| (self.0 + offset) as *const u8)?;
        // SAFETY: callers ask only for what the magic or the headers so far vouch for.
        Some(unsafe { std::slice::from_raw_parts(start, length) })
    }
}
