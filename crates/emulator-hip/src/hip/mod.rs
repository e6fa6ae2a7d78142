//! The exported C functions, with the types and the layouts of HIP 5.2.
#![allow(unsafe_code, non_snake_case)]

mod copy;
mod device;
mod function;
mod graph;
mod launch;
mod memory;
mod module;
mod per_thread;
mod properties;
mod stream;
mod volume;

use std::cell::Cell;
use std::ffi::c_char;

use lanecount_emulator_core::error;
use lanecount_emulator_core::ffi::{Buffer, Out, text};

use crate::runtime::{self, Result, Runtime, Work};
use crate::system;

/// `hipError_t`.
type Status = i32;

thread_local! {
    static LAST_ERROR: Cell<Status> = const { Cell::new(0) };
}

/// The frame of a HIP function. An error stays the thread's last until it is fetched.
fn call(name: &str, body: impl FnOnce(&mut Runtime) -> Result) -> Status {
    let mut runtime = runtime::lock();
    status(runtime.admit(name).and_then(|()| body(&mut runtime)))
}

/// The frame of a function that submits work, which then runs.
fn submit(name: &str, body: impl FnOnce(&mut Runtime) -> Result<Vec<(usize, Work)>>) -> Status {
    let mut runtime = runtime::lock();
    let work = runtime.admit(name).and_then(|()| body(&mut runtime));
    drop(runtime);
    status(work.and_then(run))
}

fn run(work: Vec<(usize, Work)>) -> Result {
    for (device, work) in work {
        match work {
            Work::Host(function) => function(),
            Work::Launch(launch) => runtime::lock().launch(&launch, device)?,
            _ => runtime::lock().transfer(&work)?,
        }
    }
    Ok(())
}

fn status(result: Result) -> Status {
    let Err(error) = result else { return 0 };
    LAST_ERROR.set(error as Status);
    error as Status
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> Status {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: Status) -> *const c_char {
    let prefix = if status == 0 { "hip" } else { "hipError" };
    system::intern(&[prefix, error::texts(status)[0]].concat()).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: Status) -> *const c_char {
    system::intern(error::texts(status)[1]).as_ptr()
}

/// By this, lanecount's runtime knows that this HIP starts without HSA. On Windows it must do
/// without, as it has to with AMD's.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn lanecountOwnHip() {}
