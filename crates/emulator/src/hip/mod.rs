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
use std::mem::MaybeUninit;

use crate::memory::Pointer;
use crate::runtime::{self, Error, Result, Runtime, Work, error};

/// `hipError_t`.
type Status = i32;

/// Where a function puts a result.
#[repr(transparent)]
struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    fn set(self, value: T) -> Result {
        self.0.ok_or(Error::InvalidValue)?.write(value);
        Ok(())
    }

    /// For a result that the caller need not ask for.
    fn offer(self, value: T) {
        let _ = self.set(value);
    }
}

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
            _ => runtime::lock().perform(device, &work)?,
        }
    }
    Ok(())
}

fn status(result: Result) -> Status {
    let Err(error) = result else { return 0 };
    LAST_ERROR.set(error as Status);
    error as Status
}

/// Fills a caller's buffer of `size` bytes with as much of `text` as fits.
///
/// # Safety
/// `buffer` must be null or have that many bytes.
unsafe fn put_text(text: &str, buffer: *mut c_char, size: i32) -> Result {
    if buffer.is_null() || size <= 0 {
        return Err(Error::InvalidValue);
    }
    let bytes: Vec<u8> = text.bytes().take(size as usize - 1).chain([0]).collect();
    // SAFETY: the buffer has `size` bytes, and these are no more.
    unsafe { buffer.copy_from(bytes.as_ptr().cast(), bytes.len()) };
    Ok(())
}

fn text(pointer: &Pointer) -> Result<&str> {
    pointer.c_string().and_then(|text| text.to_str().ok()).ok_or(Error::InvalidValue)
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
    error::name_and_description(status)[0].as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: Status) -> *const c_char {
    error::name_and_description(status)[1].as_ptr()
}
