//! What differs on Unix.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::time::Duration;

pub use libc::snprintf;

pub fn stream(is_standard_error: bool) -> *mut libc::FILE {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        static stderr: *mut libc::FILE;
    }
    // SAFETY: the C library has set them.
    unsafe { if is_standard_error { stderr } else { stdout } }
}

pub fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// A file that needs no folder, and vanishes when it is closed.
pub fn anonymous_file() -> io::Result<File> {
    // SAFETY: the name is a C string.
    match unsafe { libc::memfd_create(c"code-object".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and has no other owner.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// Whole pages of zeros, at `wish` if nothing else is there.
pub fn map_pages(size: usize, wish: u64) -> Option<usize> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: without `MAP_FIXED`, no other mapping is replaced.
    let start = unsafe { libc::mmap(wish as *mut _, size, access, kind, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

/// # Safety
/// The pages are those of one [`map_pages`], and no longer in use.
pub unsafe fn unmap_pages(start: usize, size: usize) {
    // SAFETY: as the caller promised.
    unsafe { libc::munmap(start as *mut _, size) };
}
