//! What the runtime needs of Unix and of ELF.

mod mapping;
pub mod peers;
pub mod rescue;
mod signals;
mod weak;

use std::ffi::{CStr, OsString, c_char, c_void};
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

weak! {
    __real_dlsym: unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
}

/// Finds the addresses of a vendor's functions, if the program has loaded the library. `symbol` is
/// one of them, and `files` are the library's names.
pub fn loaded_library(symbol: &CStr, files: &[&CStr]) -> Option<impl Fn(&CStr) -> usize + use<>> {
    // SAFETY: RTLD_NOLOAD runs no code, and the library is never closed. The program must not get
    // our errors.
    let find = |library, name: &CStr| unsafe {
        let address = __real_dlsym().unwrap_or(libc::dlsym)(library, name.as_ptr()) as usize;
        if address == 0 {
            libc::dlerror();
        }
        address
    };
    // SAFETY: as above.
    let open = |file: &&CStr| unsafe {
        NonNull::new(libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD))
    };
    let is_linked = !symbol.is_empty() && find(libc::RTLD_DEFAULT, symbol) != 0;
    let library =
        if is_linked { libc::RTLD_DEFAULT } else { files.iter().find_map(open)?.as_ptr() };
    Some(move |name: &CStr| find(library, name))
}

/// Whether the driver is open, or absent.
pub fn may_use_amd_gpu() -> bool {
    let driver = std::path::Path::new("/dev/kfd");
    let mut open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    !driver.exists() || open.any(|file| file.path().read_link().is_ok_and(|it| it == driver))
}

/// Memory that is never freed, taken with no lock.
pub fn zeroed_pages(bytes: usize) -> Option<NonNull<u8>> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: it asks for new pages anywhere.
    let pages = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
    NonNull::new(pages.cast()).filter(|_| pages != libc::MAP_FAILED)
}
