//! What the emulator needs from the C library and the CPU.
#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_int};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::{process, ptr};

pub use os::{anonymous_file, map_pages, thread_cpu_time, unmap_pages};

unsafe extern "C" {
    pub safe fn ldexp(value: f64, exponent: c_int) -> f64;
}

/// Runs `work` compiled for AVX2 and FMA where the CPU has them.
///
/// The data are parameters, not captures, so that the optimiser knows that they do not overlap.
#[inline(always)]
pub fn vectorised<I: ?Sized, O: ?Sized>(input: &I, output: &mut O, work: impl FnOnce(&I, &mut O)) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<I: ?Sized, O: ?Sized>(input: &I, output: &mut O, work: impl FnOnce(&I, &mut O)) {
            work(input, output);
        }
        // SAFETY: the CPU has both features.
        return unsafe { wide(input, output, work) };
    }
    #[inline(never)]
    #[cfg_attr(target_arch = "x86_64", cold)]
    fn portable<I: ?Sized, O: ?Sized>(input: &I, output: &mut O, work: impl FnOnce(&I, &mut O)) {
        work(input, output);
    }
    portable(input, output, work);
}

pub fn warn(message: impl Display) {
    // Standard error may be closed, and there is nowhere else to say so.
    let _ = io::stderr().write_all(format!("lanecount emulator: {message}\n").as_bytes());
}

/// Ends the process with `SIGABRT`, as AMD's runtime does when a kernel faults.
pub fn stop(message: impl Display) -> ! {
    // SAFETY: it is the C library's own stream.
    unsafe { libc::fflush(os::stream(false)) };
    warn(message);
    process::abort()
}

/// Ends the process with status 1, when the emulator cannot work as it was set up.
pub fn refuse(message: impl Display) -> ! {
    warn(message);
    // SAFETY: it is the C library's own stream. Exit handlers must not run: they may call
    // us, whose lock this thread holds.
    unsafe {
        libc::fflush(os::stream(false));
        libc::_exit(1)
    }
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays in memory.
    unsafe { libc::atexit(handler) };
}

/// Writes through the C library's streams, which keeps the order with the program's own output.
pub fn print(text: &[u8], to_standard_error: bool) {
    // SAFETY: the streams are the C library's own, and `text` has that many bytes.
    unsafe {
        let stream = os::stream(to_standard_error);
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream);
    }
}

pub enum Printable {
    Integer(i64),
    Float(f64),
    Text(Vec<u8>),
}

/// One conversion of `printf`. `layout` holds its flags, width and precision, and no letters.
pub fn format(layout: &str, conversion: char, value: Printable) -> Vec<u8> {
    let length = if "diouxX".contains(conversion) { "ll" } else { "" };
    let format = CString::new(format!("%{layout}{length}{conversion}")).unwrap_or_default();
    let print = |buffer, size| {
        // SAFETY: the format takes one argument, of the value's type, and the buffer has `size` bytes.
        unsafe {
            match &value {
                Printable::Integer(value) => os::snprintf(buffer, size, format.as_ptr(), *value),
                Printable::Float(value) => os::snprintf(buffer, size, format.as_ptr(), *value),
                Printable::Text(text) => {
                    let text = CString::new(&text[..]).unwrap_or_default();
                    os::snprintf(buffer, size, format.as_ptr(), text.as_ptr())
                }
            }
        }
    };
    let mut text = vec![0u8; print(ptr::null_mut(), 0).max(0) as usize + 1];
    print(text.as_mut_ptr().cast(), text.len());
    text.pop();
    text
}

/// A C string that lives for ever. Each text is kept once.
pub fn intern(text: &str) -> &'static CStr {
    static KEPT: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let text = CString::new(text).unwrap_or_default();
    if !kept.contains(&*text) {
        kept.insert(Box::leak(text.clone().into_boxed_c_str()));
    }
    kept.get(&*text).expect("it has just been put in")
}
