//! LLVM's calls, by which code that clang instrumented itself makes its counters known.

use std::ffi::c_int;

use super::process::tell_all;
use super::state::with_state;
use crate::event::Event;
use crate::ffi::system::hide;
use crate::ffi::{Bundle, hip};
use crate::tables;

#[unsafe(no_mangle)]
extern "C" fn __llvm_profile_offload_register_shadow_variable(handle: usize) {
    tables::registered().add_table(handle);
}

#[unsafe(no_mangle)]
extern "C" fn __llvm_profile_offload_register_section_shadow_variable(handle: usize) {
    tables::registered().add_symbol(handle);
}

#[unsafe(no_mangle)]
extern "C" fn __llvm_profile_offload_register_version_shadow_variable(handle: usize) {
    tables::registered().add_symbol(handle);
}

/// For a module that was loaded where our hooks do not reach.
///
/// # Safety
/// The arguments are the status, the result and the image of a call that has just loaded a module.
#[unsafe(no_mangle)]
unsafe extern "C" fn __llvm_profile_offload_register_dynamic_module(
    status: c_int,
    module: Option<&usize>,
    image: usize,
) {
    let Some(&handle) = module.filter(|_| status == 0) else { return };
    let Ok(place) = hip::place_of(0) else { return };
    with_state(|state| {
        let recorder = state.arm();
        // SAFETY: as the caller promised. The image may be freed after this call.
        let symbols = unsafe { Bundle::at(image) }.symbols();
        recorder.collector.units.module_symbols.insert(handle, symbols.unwrap_or_default());
        recorder.loaded(place, handle);
    });
}

#[unsafe(no_mangle)]
extern "C" fn __llvm_profile_offload_unregister_dynamic_module(module: usize) {
    tell_all(&Event::Unloading { handle: module });
}

// A library's units must reach the copy of the runtime that saw their images being registered.
hide!(
    "__llvm_profile_offload_register_shadow_variable",
    "__llvm_profile_offload_register_section_shadow_variable",
    "__llvm_profile_offload_register_version_shadow_variable",
);
