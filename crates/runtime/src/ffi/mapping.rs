//! A file's pages, which a device writes to while we look.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::system::map_file;

/// Lasts as long as the process.
pub struct Mapping(&'static [AtomicU8]);

impl Mapping {
    pub fn of(file: &File, length: usize) -> io::Result<Self> {
        let start = map_file(file, length)?;
        // SAFETY: the file has this length, and the pages are never unmapped.
        Ok(Self(unsafe { std::slice::from_raw_parts(start.as_ptr().cast(), length) }))
    }

    pub fn bytes(&self) -> &'static [AtomicU8] {
        self.0
    }

    pub fn read(&self) -> Vec<u8> {
        self.0.iter().map(|byte| byte.load(Relaxed)).collect()
    }

    pub fn zero_from(&self, start: usize) {
        self.0[start..].iter().for_each(|byte| byte.store(0, Relaxed));
    }
}
