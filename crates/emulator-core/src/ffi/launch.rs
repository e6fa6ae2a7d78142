//! A launch's shape and arguments, as the program gives them.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Range;

use super::Out;
use crate::memory::Pointer;
use crate::{Error, Handle, Result};

// The keys in a launch's `extra` list.
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dim3(pub [u32; 3]);

#[derive(Clone, Copy)]
pub struct Shape {
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub cooperative: bool,
}

impl Shape {
    pub fn new(grid: Dim3, block: Dim3, dynamic_shared: usize) -> Self {
        Self { grid: grid.0, block: block.0, dynamic_shared, cooperative: false }
    }

    pub fn groups(&self) -> u128 {
        self.grid.iter().map(|&size| u128::from(size)).product()
    }

    pub fn lanes(&self) -> u128 {
        self.block.iter().map(|&size| u128::from(size)).product()
    }
}

thread_local! {
    /// Of the `<<<...>>>` whose arguments are being evaluated. With no destructor, a launch still
    /// works in an exit handler.
    static CONFIGURATIONS: RefCell<ManuallyDrop<Vec<(Shape, Handle)>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

pub fn push_configuration(shape: Shape, stream: Handle) {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push((shape, stream)));
}

pub fn pop_configuration(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared: Out<usize>,
    stream: Out<Handle>,
) -> Result {
    let last = CONFIGURATIONS.with_borrow_mut(|stack| stack.pop());
    let (shape, handle) = last.ok_or(Error::MissingConfiguration)?;
    grid.offer(Dim3(shape.grid));
    block.offer(Dim3(shape.block));
    shared.offer(shape.dynamic_shared);
    stream.offer(handle);
    Ok(())
}

pub enum Arguments {
    /// An array with a pointer to each.
    Each(Pointer),
    /// All in one buffer of that size, laid out as the kernel expects.
    Packed(Pointer, usize),
}

impl Arguments {
    pub fn new(each: Pointer, extra: Pointer) -> Result<Self> {
        if extra.is_null() || extra.element(0).is_null() {
            return Ok(Self::Each(each));
        }
        if extra.element(0).address() != BUFFER_POINTER || extra.element(2).address() != BUFFER_SIZE
        {
            return Err(Error::InvalidValue);
        }
        Ok(Self::Packed(extra.element(1), extra.element(3).element(0).address() as usize))
    }

    /// `places` are where the kernel expects each.
    pub fn lay_out(self, places: impl Iterator<Item = Range<usize>> + Clone) -> Result<Vec<u8>> {
        let mut bytes = vec![0; places.clone().map(|place| place.end).max().unwrap_or(0)];
        match self {
            _ if bytes.is_empty() => {}
            Self::Each(start) | Self::Packed(start, _) if start.is_null() => {
                return Err(Error::InvalidValue);
            }
            Self::Each(array) => {
                for (index, place) in places.enumerate() {
                    bytes[place.clone()].copy_from_slice(array.element(index).bytes(place.len()));
                }
            }
            Self::Packed(buffer, size) => {
                let size = size.min(bytes.len());
                bytes[..size].copy_from_slice(buffer.bytes(size));
            }
        }
        Ok(bytes)
    }
}
