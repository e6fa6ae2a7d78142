//! The C types that HIP and CUDA have in common.
#![allow(unsafe_code)]

mod copy;
mod launch;
mod volume;

use std::ffi::c_char;
use std::mem::MaybeUninit;

pub use copy::{ANY_KIND, copy, copy_rows, fill, fill_rows, rows};
pub use launch::{Arguments, Dim3, Shape, pop_configuration, push_configuration};
pub use volume::{Copy3D, Triple, Volume};

use crate::memory::Pointer;
use crate::{Error, Handle, Result};

/// Where a function puts a result.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    pub fn set(self, value: T) -> Result {
        self.0.ok_or(Error::InvalidValue)?.write(value);
        Ok(())
    }

    /// For a result that the caller need not ask for.
    pub fn offer(self, value: T) {
        let _ = self.set(value);
    }
}

/// A caller's array, which it has promised to be as long as it says.
#[repr(transparent)]
pub struct Buffer<T>(*mut T);

impl<T: Copy> Buffer<T> {
    /// Writes as many of `items` as `room` allows, and sets `room` to that. Without an array it only
    /// tells how many there are.
    pub fn list(self, room: Option<&mut usize>, mut items: &[T]) -> Result {
        let room = room.ok_or(Error::InvalidValue)?;
        if !self.0.is_null() {
            items = &items[..items.len().min(*room)];
            // SAFETY: the array has that much room.
            unsafe { self.0.copy_from(items.as_ptr(), items.len()) };
        }
        *room = items.len();
        Ok(())
    }

    /// For an array whose length the call implies.
    pub fn fill(self, items: &[T]) -> Result {
        if self.0.is_null() {
            Err(Error::InvalidValue)
        } else {
            self.list(Some(&mut items.len()), items)
        }
    }
}

impl Buffer<c_char> {
    /// Writes as much of `text` as fits into `size` bytes.
    pub fn text(self, size: i32, text: &str) -> Result {
        let room = usize::try_from(size.saturating_sub(1)).or(Err(Error::InvalidValue))?;
        let bytes = text.bytes().take(room).chain([0]);
        self.fill(&Vec::from_iter(bytes.map(|byte| byte as c_char)))
    }
}

pub fn text(pointer: &Pointer) -> Result<&str> {
    pointer.c_string().and_then(|text| text.to_str().ok()).ok_or(Error::InvalidValue)
}

pub fn handles(array: Pointer, count: usize) -> Result<Vec<Handle>> {
    if array.is_null() && count > 0 {
        return Err(Error::InvalidValue);
    }
    Ok((0..count).map(|index| array.element(index).into()).collect())
}

/// By this, lanecount's runtime knows that its counts come from no real GPU.
#[unsafe(no_mangle)]
extern "C" fn lanecountEmulator() {}
