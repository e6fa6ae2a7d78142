//! The counters that `lanecount cc` puts into host code: for each unit, a block for each thread.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use super::system::{hide, weak, zeroed_pages};

/// As `host_counters.h` of the driver lays it out.
#[repr(C)]
pub struct HostUnit {
    /// Its length in four bytes comes first.
    manifest: *const u8,
    first: *mut Block,
    sites: usize,
    exit: usize,
}

/// The counts follow it.
#[repr(C)]
struct Block {
    next: AtomicPtr<Block>,
    thread: AtomicUsize,
}

weak! {
    __start_lanecount_host_counters: NonNull<HostUnit>;
    __stop_lanecount_host_counters: NonNull<HostUnit>;
}

hide!("__start_lanecount_host_counters", "__stop_lanecount_host_counters");

pub fn host_units() -> &'static [HostUnit] {
    let bounds = __start_lanecount_host_counters().zip(__stop_lanecount_host_counters());
    // SAFETY: the section holds nothing but these, and they never change.
    bounds.map_or(&[], |(start, stop)| unsafe {
        std::slice::from_raw_parts(start.as_ptr(), stop.offset_from_unsigned(start))
    })
}

/// Gives the calling thread its block, and stores that in its variable `own`. A thread is known by
/// that variable's address, so one that takes the place of an ended thread gets its block too.
///
/// This may run in a signal handler, or inside the program's `malloc`.
#[unsafe(no_mangle)]
extern "C" fn __lanecount_attach(unit: &HostUnit, own: &mut *mut Block) -> *mut Block {
    let thread = std::ptr::from_mut(own) as usize;
    // SAFETY: blocks are never freed, and zeros are an empty one.
    unsafe {
        let claims = |block: &NonNull<Block>| {
            let owner = &block.as_ref().thread;
            owner.load(Relaxed) == thread
                || owner.compare_exchange(0, thread, Relaxed, Relaxed).is_ok()
        };
        let new = || {
            let block = zeroed_pages(size_of::<Block>() + 8 * unit.sites)?.cast::<Block>();
            block.as_ref().thread.store(thread, Relaxed);
            let link = |next| {
                block.as_ref().next.store(next, Relaxed);
                Some(block.as_ptr())
            };
            (*unit.first).next.fetch_update(Release, Relaxed, link).ok().map(|_| block)
        };
        *own = unit.chain().find(claims).or_else(new).map_or(unit.first, NonNull::as_ptr);
    }
    *own
}

hide!("__lanecount_attach");

impl HostUnit {
    pub fn manifest(&self) -> &'static [u8] {
        // SAFETY: it is a constant of the length that it starts with.
        unsafe {
            let length = u32::from_le_bytes(self.manifest.cast::<[u8; 4]>().read());
            std::slice::from_raw_parts(self.manifest.add(4), length as usize)
        }
    }

    fn chain(&self) -> impl Iterator<Item = NonNull<Block>> {
        // SAFETY: blocks are never freed.
        let next =
            |block: &NonNull<Block>| NonNull::new(unsafe { block.as_ref() }.next.load(Acquire));
        std::iter::successors(NonNull::new(self.first), next)
    }

    fn blocks(&self) -> impl Iterator<Item = &[AtomicU64]> {
        // SAFETY: each block has a count for every site.
        self.chain()
            .map(|it| unsafe { std::slice::from_raw_parts(it.add(1).cast().as_ptr(), self.sites) })
    }

    /// Over all threads, which may go on counting.
    pub fn counts(&self) -> Vec<u64> {
        let mut sums = vec![0_u64; self.sites];
        for block in self.blocks() {
            sums.iter_mut().zip(block).for_each(|(sum, count)| *sum += count.load(Relaxed));
        }
        sums
    }

    /// Only for a process of one thread. It leaves pages alone that a fork still shares.
    pub fn clear(&self) {
        let counted = self.blocks().flatten().filter(|count| count.load(Relaxed) != 0);
        counted.for_each(|count| count.store(0, Relaxed));
    }
}
