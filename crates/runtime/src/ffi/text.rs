//! C's strings.

use std::ffi::{CStr, OsString, c_char};
use std::ptr::NonNull;

/// # Safety
/// `string` is null or ends with a NUL.
pub unsafe fn text(string: *const c_char) -> Option<OsString> {
    // SAFETY: as the caller promised.
    let bytes = unsafe { CStr::from_ptr(NonNull::new(string.cast_mut())?.as_ptr()) }.to_bytes();
    (!bytes.is_empty()).then(|| decode(bytes))
}

#[cfg(unix)]
fn decode(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.into())
}

/// What is not UTF-8 is in the system's code page, as are the names that LLVM gets from `getenv`.
#[cfg(windows)]
fn decode(bytes: &[u8]) -> OsString {
    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};

    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let (mut wide, size) = (vec![0; bytes.len()], bytes.len() as i32);
    // SAFETY: both buffers have that size.
    let length =
        unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), size, wide.as_mut_ptr(), size) };
    std::os::windows::ffi::OsStringExt::from_wide(&wide[..length as usize])
}
