//! What the runtime needs of Unix and of ELF.

mod mapping;
pub mod peers;
pub mod rescue;
mod weak;

use std::ffi::{CStr, OsString};
use std::ptr::NonNull;

pub use mapping::Mapping;
pub(crate) use weak::{hide, weak};

/// CUDA can share a file's pages only on tmpfs.
pub fn shareable_file() -> std::io::Result<std::fs::File> {
    tempfile::tempfile_in("/dev/shm")
}

/// The C library drops the handler when this object is unloaded.
pub fn watch_process(in_child_of_fork: extern "C" fn()) {
    // SAFETY: it only stores the handler.
    unsafe { libc::pthread_atfork(None, None, Some(in_child_of_fork)) };
}

pub fn host_name() -> OsString {
    let mut name = [0; 256];
    // SAFETY: the buffer's last byte stays a NUL.
    unsafe {
        libc::gethostname(name.as_mut_ptr(), name.len() - 1);
        super::host::text(name.as_ptr()).unwrap_or_default()
    }
}

/// Finds the addresses of the CUDA driver's functions, if the program has loaded it.
pub fn cuda_driver() -> Option<impl Fn(&CStr) -> usize> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: RTLD_NOLOAD runs no code.
    let library = NonNull::new(unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), flags) })?;
    // SAFETY: the library is never closed.
    Some(move |name: &CStr| unsafe { libc::dlsym(library.as_ptr(), name.as_ptr()) as usize })
}

/// Memory that is never freed, taken with no lock.
pub fn zeroed_pages(bytes: usize) -> Option<NonNull<u8>> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: it asks for new pages anywhere.
    let pages = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
    NonNull::new(pages.cast()).filter(|_| pages != libc::MAP_FAILED)
}
