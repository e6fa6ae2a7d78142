//! The names and descriptions of errors.

use std::ffi::c_char;

use lanecount_emulator_core::ffi::Out;
use lanecount_emulator_core::{error, system};

use super::{LAST_ERROR, Status, calls};

/// Where the runtime's name is not the usual one.
const RUNTIME_NAMES: [(&str, &str); 7] = [
    ("OutOfMemory", "MemoryAllocation"),
    ("NotInitialized", "InitializationError"),
    ("InvalidImage", "InvalidKernelImage"),
    ("InvalidContext", "DeviceUninitialized"),
    ("NoBinaryForGpu", "NoKernelImageForDevice"),
    ("InvalidHandle", "InvalidResourceHandle"),
    ("NotFound", "SymbolNotFound"),
];

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> *const c_char {
    let usual = error::texts(status)[0];
    let name = RUNTIME_NAMES.iter().find(|it| it.0 == usual).map_or(usual, |it| it.1);
    system::intern(&[if status == 0 { "cuda" } else { "cudaError" }, name].concat()).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> *const c_char {
    system::intern(error::texts(status)[1]).as_ptr()
}

fn driver_name(status: Status) -> String {
    let mut name = String::from(if status == 0 { "CUDA" } else { "CUDA_ERROR" });
    for letter in error::texts(status)[0].replace("LaunchFailure", "LaunchFailed").chars() {
        name.extend(letter.is_ascii_uppercase().then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    name
}

calls! {
    always cuGetErrorName(status: Status, name: Out<*const c_char>) |_| name.set(system::intern(&driver_name(status)).as_ptr());
    always cuGetErrorString(status: Status, text: Out<*const c_char>) |_| text.set(cudaGetErrorString(status));
}
