//! The C interface, which `include/lanecount.h` describes.

use std::ffi::{c_char, c_int};

use super::process::tell_all;
use crate::event::Event;

fn status_of(event: Event) -> c_int {
    if tell_all(&event) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
pub extern "C" fn lanecount_dump() -> c_int {
    status_of(Event::Dump)
}

#[unsafe(no_mangle)]
pub extern "C" fn lanecount_reset() -> c_int {
    status_of(Event::Reset)
}

/// # Safety
/// `label` is null or ends with a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lanecount_label(label: *const c_char) -> c_int {
    status_of(Event::Label(label))
}

/// LLVM's name for [`lanecount_dump`].
#[unsafe(no_mangle)]
pub extern "C" fn __llvm_profile_hip_collect_device_data() -> c_int {
    lanecount_dump()
}
