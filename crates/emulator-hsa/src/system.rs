//! Threads, the clock, and the list of loaded libraries.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::LazyLock;
use std::time::Instant;

pub use lanecount_emulator_core::system::{refuse, stop, warn};

pub const TICKS_A_SECOND: u64 = 1_000_000_000;

pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

/// Not Rust's own threads, whose start takes the dynamic loader's lock. A library's constructor
/// that waits for a kernel holds that lock. The program's signals go to the program's threads.
pub fn spawn<F: FnOnce() + Send + 'static>(work: F) {
    extern "C" fn start<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave this box away.
        unsafe { Box::from_raw(work.cast::<F>())() };
        ptr::null_mut()
    }
    let work = Box::into_raw(Box::new(work)).cast();
    let (mut thread, mut all, mut before) = (0, MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read, and the thread is detached only if it exists.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT] {
            libc::sigdelset(all.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        if libc::pthread_create(&mut thread, ptr::null(), start::<F>, work) != 0 {
            refuse("cannot start a thread");
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        libc::pthread_detach(thread);
    }
}

pub fn before_fork(hook: extern "C" fn()) {
    // SAFETY: the C library forgets the hook when this library is unloaded.
    unsafe { libc::pthread_atfork(Some(hook), None, None) };
}

/// The program, then its libraries.
pub fn loaded_files() -> Vec<PathBuf> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `files` is the vector below.
        let (name, files) =
            unsafe { (CStr::from_ptr((*info).dlpi_name), &mut *files.cast::<Vec<PathBuf>>()) };
        let name = if name.is_empty() { c"/proc/self/exe" } else { name };
        files.push(OsStr::from_bytes(name.to_bytes()).into());
        0
    }
    let mut files: Vec<PathBuf> = Vec::new();
    // SAFETY: the callback keeps nothing.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut files).cast()) };
    files
}
