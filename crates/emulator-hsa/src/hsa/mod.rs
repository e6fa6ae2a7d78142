//! The exported C functions, with the types and the layouts of ROCm 6.
#![allow(unsafe_code)]

/// Exports one function under several names, such as one for each memory order.
macro_rules! export {
    ($($($name:ident)|+ ($($parameter:tt)*) -> $result:ty $body:block)*) => {
        $(export!(@each $($name)+, ($($parameter)*), $result, $body);)*
    };
    (@each $($name:ident)+, $parameters:tt, $result:ty, $body:block) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> $result $body
    )+};
}

mod absent;
mod agents;
mod copies;
mod executables;
mod loader;
mod memory;
mod pools;
mod queues;
mod signals;
mod start;
mod svm;
mod symbols;

use std::slice;

use lanecount_emulator_core::ffi::Out;
use lanecount_emulator_core::memory::Pointer;

use crate::runtime::{self, Runtime};
use crate::status::{Result, Status};

/// The frame of an HSA function.
fn call(body: impl FnOnce(&mut Runtime) -> Result) -> Status {
    runtime::with(body).into()
}

/// The frame of a function that iterates. The program's callback runs without the lock.
fn iterate<T, I: IntoIterator<Item = T>>(
    list: impl FnOnce(&mut Runtime) -> Result<I>,
    visit: Option<impl Fn(T) -> Status>,
) -> Status {
    let each = |items: I| {
        let visit = visit.ok_or(Status::INVALID_ARGUMENT)?;
        items.into_iter().try_for_each(|item| visit(item).into_result())
    };
    runtime::with(list).and_then(each).into()
}

type Callback<T> = Option<extern "C" fn(T, Pointer) -> Status>;
/// One that is also given the executable.
type MemberCallback<T> = Option<extern "C" fn(u64, T, Pointer) -> Status>;

/// Where the value of an attribute goes. The attribute decides its type.
#[repr(transparent)]
struct Answer(*mut u8);

impl Answer {
    fn put<T>(self, value: T) -> Result {
        // SAFETY: the value is initialised, and lives for the call.
        self.bytes(unsafe { slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) })
    }

    fn bytes(self, bytes: &[u8]) -> Result {
        if self.0.is_null() {
            return Err(Status::INVALID_ARGUMENT);
        }
        // SAFETY: the caller promised room for the attribute's type.
        unsafe { self.0.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn text(self, text: &str) -> Result {
        self.bytes(&[text.as_bytes(), &[0]].concat())
    }
}

/// A caller's array of that length.
fn array<T: Copy>(start: *const T, length: u32) -> Vec<T> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller promised that many elements.
    unsafe { slice::from_raw_parts(start, length as usize) }.to_vec()
}
