//! What differs on Windows.

use std::ffi::{c_char, c_int};
use std::time::Duration;

pub use tempfile::tempfile as anonymous_file;
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};
use windows_sys::Win32::System::Threading::{GetCurrentThread, GetThreadTimes};

// Microsoft's headers define it inline, and this library has it for code without them.
#[link(name = "legacy_stdio_definitions")]
unsafe extern "C" {
    pub fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

pub fn stream(is_standard_error: bool) -> *mut libc::FILE {
    unsafe extern "C" {
        safe fn __acrt_iob_func(descriptor: u32) -> *mut libc::FILE;
    }
    __acrt_iob_func(if is_standard_error { 2 } else { 1 })
}

pub fn thread_cpu_time() -> Duration {
    let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: it writes only its arguments.
    unsafe { GetThreadTimes(GetCurrentThread(), &mut start, &mut end, &mut kernel, &mut user) };
    let ticks =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos(100 * (ticks(kernel) + ticks(user)))
}

/// Whole pages of zeros, at `wish` if nothing else is there.
pub fn map_pages(size: usize, wish: u64) -> Option<usize> {
    // SAFETY: it replaces no other pages.
    let map = |at: u64| unsafe {
        VirtualAlloc(at as *const _, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
    };
    [wish, 0].into_iter().map(|at| map(at) as usize).find(|&start| start != 0)
}

/// # Safety
/// The pages are those of one [`map_pages`], and no longer in use.
pub unsafe fn unmap_pages(start: usize, _size: usize) {
    // SAFETY: as the caller promised.
    unsafe { VirtualFree(start as *mut _, 0, MEM_RELEASE) };
}
