//! A file's pages, which a device writes to while we look.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Lasts as long as the process.
pub struct Mapping(&'static [AtomicU8]);

impl Mapping {
    pub fn of(file: &File, length: usize) -> io::Result<Self> {
        let (access, descriptor) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: the file is ours and has this length, and the pages are never unmapped.
        unsafe {
            match libc::mmap(std::ptr::null_mut(), length, access, libc::MAP_SHARED, descriptor, 0)
            {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(Self(std::slice::from_raw_parts(start.cast(), length))),
            }
        }
    }

    pub fn address_and_length(&self) -> (usize, usize) {
        (self.0.as_ptr() as usize, self.0.len())
    }

    pub fn read(&self) -> Vec<u8> {
        self.0.iter().map(|byte| byte.load(Relaxed)).collect()
    }

    pub fn zero_from(&self, start: usize) {
        self.0[start..].iter().for_each(|byte| byte.store(0, Relaxed));
    }
}
