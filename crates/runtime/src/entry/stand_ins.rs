//! The hooks on Windows: stand-ins for the HIP functions that this object imports or looks up.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use lanecount_hooks::Call;

use super::hooks::*;
use super::state::with_state;
use crate::ffi::system::imports::{self, GET_PROC_ADDRESS, GetProcAddress, Module};

/// A smaller number in the place of a name is an ordinal.
const FIRST_NAME: usize = 1 << 16;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

impl Dim3 {
    fn size(self) -> usize {
        self.0.into_iter().fold(1, |size, it| size.wrapping_mul(it as usize))
    }
}

struct Row {
    name: &'static CStr,
    base_name: &'static CStr,
    /// The vendor's function, or 0.
    found: &'static AtomicUsize,
    stand_in: usize,
}

include!(concat!(env!("OUT_DIR"), "/stand_ins.rs"));

/// A base name may stand for any version, and each version that is found takes a row of that name.
fn stand_in(name: &CStr, function: usize) -> usize {
    let is_named = |row: &Row| function != 0 && (row.name == name || row.base_name == name);
    let takes_it = |row: &Row| {
        let earlier = row.found.compare_exchange(0, function, SeqCst, SeqCst);
        earlier.is_ok() || earlier == Err(function)
    };
    rows().into_iter().filter(is_named).find(takes_it).map_or(function, |row| row.stand_in)
}

fn nothing(_: &Call) {}

fn looked_up(call: &Call) {
    if call.result == 0 {
        let out = call.out as *mut usize;
        // SAFETY: the call has taken a name, and stored a function.
        unsafe { *out = stand_in(CStr::from_ptr(call.name as *const c_char), *out) };
    }
}

/// A DLL that is loaded with a delay comes this way too.
unsafe extern "system" fn get_proc_address(module: Module, name: *const u8) -> usize {
    // SAFETY: the arguments are the program's for this function.
    unsafe {
        let function = GET_PROC_ADDRESS(module, name);
        if name.addr() < FIRST_NAME {
            function
        } else {
            stand_in(CStr::from_ptr(name.cast()), function)
        }
    }
}

pub fn install() {
    LazyLock::force(&GET_PROC_ADDRESS);
    for import in imports::of(Module::own()) {
        let function = match import.name.to_bytes() {
            b"GetProcAddress" => get_proc_address as GetProcAddress as usize,
            _ => stand_in(import.name, import.address()),
        };
        // SAFETY: a stand-in has the signature of its function, and is part of this object.
        if function != import.address() && !unsafe { import.replace(function) } {
            let loss = "counts may be missing: the calls to HIP could not be caught";
            with_state(|state| state.recorder.collector.findings.lose(loss));
        }
    }
}
