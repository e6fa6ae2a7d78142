//! The images whose kernels the running test has launched, so that its end reads no other units.
//!
//! An image is one unit, or all that were linked as relocatable code, so a kernel counts in no other.
//! A launch of anything but a registered kernel stands for all images.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::event::TestEvent;
use crate::ffi::{is_fork, text};
use crate::ledger;

/// This copy follows GoogleTest from test to test.
pub static IS_FOLLOWING: AtomicBool = AtomicBool::new(false);

struct Kernels {
    /// By the host's address of the kernel. A template's is in each image that instantiates it.
    images_of: BTreeMap<usize, Vec<usize>>,
    /// That address, by the handle under which CUDA 13 launches the kernel.
    by_handle: BTreeMap<usize, usize>,
    /// `None` is all.
    launched: Option<BTreeSet<usize>>,
}

/// `None` unless tests are told apart within this process.
fn kernels() -> Option<MutexGuard<'static, Kernels>> {
    static KERNELS: Mutex<Kernels> = Mutex::new(Kernels {
        images_of: BTreeMap::new(),
        by_handle: BTreeMap::new(),
        launched: None,
    });
    // In a fork, the lock's holder may be gone.
    let is_wanted = ledger::wants_cases() && !is_fork();
    is_wanted.then(|| KERNELS.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn register(image: usize, kernel: usize) {
    kernels().into_iter().for_each(|mut it| it.images_of.entry(kernel).or_default().push(image));
}

pub fn add_handle(handle: usize, kernel: usize) {
    kernels().into_iter().for_each(|mut it| _ = it.by_handle.insert(handle, kernel));
}

/// What the other copies must hear of a launch that was given `kernel`, or 0.
pub fn registered(kernel: usize) -> Option<usize> {
    let kernels = kernels()?;
    let kernel = kernels.by_handle.get(&kernel).copied().unwrap_or(kernel);
    Some(if kernels.images_of.contains_key(&kernel) { kernel } else { 0 })
}

pub fn hear(event: TestEvent) -> bool {
    match event {
        TestEvent::Volunteer => return !IS_FOLLOWING.load(Relaxed),
        TestEvent::Case(name) => {
            // SAFETY: its sender has promised a string.
            let name = unsafe { text(name) }.unwrap_or_default();
            ledger::set_case(name.to_string_lossy().into());
        }
        TestEvent::Launched(kernel) => add(kernel),
        TestEvent::Ended => {}
    }
    true
}

/// `kernel` is one that some copy of the runtime has registered, or 0 for any.
fn add(kernel: usize) {
    let Some(mut kernels) = kernels() else { return };
    let Kernels { images_of, launched, .. } = &mut *kernels;
    match launched.as_mut().filter(|_| kernel != 0) {
        Some(images) => images.extend(images_of.get(&kernel).into_iter().flatten()),
        None => *launched = None,
    }
}

/// Those since the last call. `None` is all.
pub fn take_images() -> Option<BTreeSet<usize>> {
    kernels()?.launched.replace(BTreeSet::new())
}
