//! Host memory that is reached through raw pointers: our own blocks, and the program's.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ffi::CStr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::{ptr, slice};

use crate::system;

/// A pointer that the program passed in, with the API's promise that it is valid for what the call
/// does with it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pointer(usize);

impl Pointer {
    /// The address of a variable of loaded code, which is the host's too if it is managed.
    pub fn of_variable(address: u64) -> Self {
        Self(address as usize)
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn bytes(&self, size: usize) -> &[u8] {
        // SAFETY: the program promised that the pointer is valid.
        unsafe { slice::from_raw_parts(self.0 as *const u8, size) }
    }

    /// An element of the array of pointers that this points to.
    pub fn element(self, index: usize) -> Self {
        // SAFETY: the program promised that the pointer is valid.
        unsafe { (self.0 as *const Self).add(index).read_unaligned() }
    }

    pub fn c_string(&self) -> Option<&CStr> {
        // SAFETY: the program promised that the pointer is valid.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0 as *const _) })
    }

    /// The program's own `size` bytes, which it lends for a copy or registers.
    pub(super) fn block(self, size: usize) -> Block {
        Block { start: self.0, size, origin: Origin::Lent }
    }
}

pub struct Block {
    start: usize,
    size: usize,
    origin: Origin,
}

enum Origin {
    Lent,
    Allocated(Layout),
    Mapped,
}

impl Block {
    /// Holds zeros. `size` must not be 0.
    pub fn new(size: usize, alignment: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size, alignment).ok().filter(|_| size > 0)?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) } as usize;
        (start != 0).then(|| Self { start, size, origin: Origin::Allocated(layout) })
    }

    /// Whole pages of zeros, at `wish` if nothing else is there.
    pub(super) fn map(size: usize, wish: u64) -> Option<Self> {
        Some(Self { start: system::map_pages(size, wish)?, size, origin: Origin::Mapped })
    }

    pub fn address(&self) -> u64 {
        self.start as u64
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are ours or were lent to us, and `self` is borrowed for as long.
        unsafe { slice::from_raw_parts_mut(self.start as *mut u8, self.size) }
    }

    /// A part of the block, which must be used before the block can be freed.
    pub(super) fn lend(&self, offset: usize, size: usize) -> Option<Self> {
        let fits = offset.checked_add(size)? <= self.size;
        fits.then(|| Self { start: self.start + offset, size, origin: Origin::Lent })
    }

    /// The two may overlap.
    pub(super) fn copy_from(&mut self, source: &Self) {
        let size = self.size.min(source.size);
        // SAFETY: both blocks have at least that many bytes.
        unsafe { ptr::copy(source.start as *const u8, self.start as *mut u8, size) };
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.origin {
            Origin::Lent => {}
            // SAFETY: `new` allocated the bytes with this layout.
            Origin::Allocated(layout) => unsafe { alloc::dealloc(self.start as *mut u8, layout) },
            // SAFETY: `map` mapped these pages.
            Origin::Mapped => unsafe { system::unmap_pages(self.start, self.size) },
        }
    }
}

/// Changes 4 or 8 bytes, and returns what they held. If they are `contended` by the host's own
/// threads, the change is atomic for those too.
#[inline]
pub fn read_modify_write(bytes: &mut [u8], contended: bool, change: impl Fn(u64) -> u64) -> u64 {
    let start = bytes.as_mut_ptr();
    let is_atomic = contended && start.addr().is_multiple_of(bytes.len());
    match bytes.as_chunks_mut::<4>().0 {
        // SAFETY: the bytes are aligned, and borrowed for as long.
        [_] if is_atomic => unsafe { AtomicU32::from_ptr(start.cast()) }
            .update(SeqCst, SeqCst, |old| change(old.into()) as u32)
            .into(),
        [_, _] if is_atomic => {
            // SAFETY: as above.
            unsafe { AtomicU64::from_ptr(start.cast()) }.update(SeqCst, SeqCst, change)
        }
        words => {
            let old =
                words.iter().rfold(0, |old, word| old << 32 | u64::from(u32::from_le_bytes(*word)));
            let new = change(old).to_le_bytes();
            words.iter_mut().zip(new.as_chunks().0).for_each(|(word, new)| *word = *new);
            old
        }
    }
}
