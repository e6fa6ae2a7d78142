//! Pages that last as long as the process.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::{NonNull, null_mut};

const ACCESS: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// CUDA can share a file's pages only on tmpfs.
pub fn shareable_file() -> io::Result<File> {
    tempfile::tempfile_in("/dev/shm")
}

pub fn map_file(file: &File, length: usize) -> io::Result<NonNull<u8>> {
    map(length, libc::MAP_SHARED, file.as_raw_fd()).ok_or_else(io::Error::last_os_error)
}

/// It takes no lock.
pub fn zeroed_pages(bytes: usize) -> Option<NonNull<u8>> {
    map(bytes, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)
}

fn map(bytes: usize, kind: i32, descriptor: i32) -> Option<NonNull<u8>> {
    // SAFETY: it asks for new pages anywhere.
    let pages = unsafe { libc::mmap(null_mut(), bytes, ACCESS, kind, descriptor, 0) };
    NonNull::new(pages.cast()).filter(|_| pages != libc::MAP_FAILED)
}
