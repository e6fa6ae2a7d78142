//! The exported C functions of CUDA 12 and 13. Where the runtime and the driver agree, one body serves.
//!
//! Parameters at the end that a function does not need are left out, which the calling convention allows.
#![allow(unsafe_code, non_snake_case)]

mod context;
mod copy;
mod device;
mod errors;
mod function;
mod graph;
mod lacking;
mod launch;
mod lookup;
mod memory;
mod module;
mod properties;
mod stream;

use std::cell::Cell;

use lanecount_emulator_core::{Error, Handle, Result};

use crate::runtime::{self, Batch, Runtime, Wait, Work};

/// `cudaError_t` and `CUresult`.
type Status = i32;

thread_local! {
    static LAST_ERROR: Cell<Status> = const { Cell::new(0) };
}

/// Exports each body under each of its names, inside the frame that is named before it.
macro_rules! calls {
    ($($frame:ident $($name:ident)|+ ($($parameters:tt)*) $body:expr;)*) => {$(
        $crate::api::export!($frame, [$($name)+], ($($parameters)*), $body);
    )*};
}

macro_rules! export {
    ($frame:ident, [$($name:ident)+], $parameters:tt, $body:expr) => {$(
        $crate::api::export!($frame, $name, $parameters, $body);
    )+};
    ($frame:ident, $name:ident, ($($parameter:tt: $type:ty),* $(,)?), $body:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> $crate::api::Status {
            $crate::api::$frame(stringify!($name), $body)
        }
    };
}

use {calls, export};

fn is_runtimes(name: &str) -> bool {
    name.contains("cuda")
}

/// The frame of a function that needs no state. An error of the runtime's stays the thread's last until it is fetched.
fn unlocked(name: &str, result: Result) -> Status {
    let Err(error) = result else { return 0 };
    if is_runtimes(name) && error != Error::NotReady {
        LAST_ERROR.set(error as Status);
    }
    error as Status
}

/// That of one that works before the driver has started, and with no device.
fn always(name: &str, body: impl FnOnce(&mut Runtime) -> Result) -> Status {
    unlocked(name, body(&mut runtime::lock()))
}

fn admit(runtime: &mut Runtime, name: &str) -> Result {
    runtime.is_started |= is_runtimes(name) || name == "cuInit";
    if runtime.is_started { runtime.admit(name) } else { Err(Error::NotInitialized) }
}

/// That of one that needs no context.
fn query(name: &str, body: impl FnOnce(&mut Runtime) -> Result) -> Status {
    always(name, |runtime| admit(runtime, name).and_then(|()| body(runtime)))
}

fn call(name: &str, body: impl FnOnce(&mut Runtime) -> Result) -> Status {
    query(name, |runtime| runtime.enter(is_runtimes(name)).and_then(|()| body(runtime)))
}

/// That of one that gives work to a stream. The work then runs.
fn submit(name: &str, body: impl FnOnce(&mut Runtime) -> Result<(Handle, Batch)>) -> Status {
    let mut submitted = None;
    let outcome = call(name, |runtime| body(runtime).map(|it| submitted = Some(it)));
    let Some((stream, batch)) = submitted else { return outcome };
    let run = |(device, work)| {
        let mut runtime = runtime::lock();
        runtime.wait(Wait::Stream(stream));
        match work {
            Work::Launch(launch) => runtime.launch(launch, device, stream),
            Work::Host(function) => {
                drop(runtime);
                function();
                Ok(())
            }
            _ => runtime.transfer(&work),
        }
    };
    unlocked(name, batch.into_iter().try_for_each(run))
}

impl Runtime {
    fn queue(&mut self, stream: Handle, work: Work) -> Result<(Handle, Batch)> {
        Ok((stream, self.submit(stream, work)?))
    }

    fn block_on(&mut self, work: Work) -> Result<(Handle, Batch)> {
        Ok((Handle::default(), self.submit_blocking(work)?))
    }

    /// Also tells of a trap in what it has waited for.
    fn finish(&mut self, wait: Wait) -> Result {
        self.wait(wait);
        self.enter(false)
    }

    fn poll(&mut self, wait: Wait) -> Result {
        if self.is_busy(wait) { Err(Error::NotReady) } else { self.finish(wait) }
    }
}
