//! The images whose kernels the running test has launched, so that its end reads no other units.
//!
//! An image is one unit, or all that were linked as relocatable code, so a kernel counts in no other.
//! A launch of anything but a registered kernel stands for all images.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::googletest::TestEvent;
use super::process::{Event, tell_all};
use crate::ledger;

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
    let is_wanted = ledger::wants_cases() && !super::process::is_fork();
    is_wanted.then(|| KERNELS.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn register(image: usize, kernel: usize) {
    kernels().into_iter().for_each(|mut it| it.images_of.entry(kernel).or_default().push(image));
}

pub fn add_handle(handle: usize, kernel: usize) {
    kernels().into_iter().for_each(|mut it| _ = it.by_handle.insert(handle, kernel));
}

/// `kernel` is what a launch was given, or 0.
pub fn tell(kernel: usize) {
    let registered = kernels().map(|it| {
        let kernel = it.by_handle.get(&kernel).copied().unwrap_or(kernel);
        if it.images_of.contains_key(&kernel) { kernel } else { 0 }
    });
    if let Some(kernel) = registered {
        tell_all(&Event::Test(TestEvent::Launched(kernel)));
    }
}

/// `kernel` is one that some copy of the runtime has registered, or 0 for any.
pub fn hear(kernel: usize) {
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
