//! Pages that last as long as the process.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::ptr::{NonNull, null};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Memory::{
    CreateFileMappingA, FILE_MAP_WRITE, MapViewOfFile, PAGE_READWRITE,
};

pub fn shareable_file() -> io::Result<File> {
    tempfile::tempfile()
}

pub fn map_file(file: &File, length: usize) -> io::Result<NonNull<u8>> {
    map(file.as_raw_handle(), length, null()).ok_or_else(io::Error::last_os_error)
}

pub fn zeroed_pages(bytes: usize) -> Option<NonNull<u8>> {
    map(INVALID_HANDLE_VALUE, bytes, null())
}

/// The same pages for all who give this name. They start as zeros.
pub fn named_pages(name: &std::ffi::CStr, bytes: usize) -> Option<NonNull<u8>> {
    map(INVALID_HANDLE_VALUE, bytes, name.as_ptr().cast())
}

fn map(file: HANDLE, bytes: usize, name: *const u8) -> Option<NonNull<u8>> {
    let (high, low) = ((bytes >> 32) as u32, bytes as u32);
    // SAFETY: it asks for new pages anywhere. The handle stays open, since the name would go with it.
    unsafe {
        let pages =
            NonNull::new(CreateFileMappingA(file, null(), PAGE_READWRITE, high, low, name))?;
        NonNull::new(MapViewOfFile(pages.as_ptr(), FILE_MAP_WRITE, 0, 0, bytes).Value.cast())
    }
}
