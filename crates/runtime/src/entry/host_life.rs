//! When the host's counts are written. They need no GPU, and so are apart from the collector's.

use std::panic::catch_unwind;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::event::Event;
use crate::ffi::{Host, host, host_units, is_fork, llvm_host, text};
use crate::host_counts::HostCounts;
use crate::output::Stage;

/// A fork drops it, since another thread may have held its lock.
static COUNTS: AtomicPtr<Mutex<HostCounts>> = AtomicPtr::new(null_mut());

/// Chosen at once, since several snapshots of a fork may write its file.
static FORK_NUMBER: AtomicU64 = AtomicU64::new(0);

pub fn start() {
    extern "C" fn pass_on() {
        let _ = catch_unwind(|| counts().pass_to_llvm());
    }
    llvm_host::name_its_file();
    if !host_units().is_empty() {
        llvm_host::before_its_exit(pass_on);
        counts().write(Stage::Unfinished);
    }
}

pub fn forked() {
    FORK_NUMBER.store(host::unique_number(), Release);
    COUNTS.store(null_mut(), Release);
    host_units().iter().for_each(|unit| unit.clear());
}

fn counts() -> MutexGuard<'static, HostCounts> {
    if COUNTS.load(Acquire).is_null() {
        let mut host = Host::find();
        if is_fork() {
            host.take_number(FORK_NUMBER.load(Acquire));
        }
        let new = Box::into_raw(Box::new(Mutex::new(HostCounts::new(host))));
        let _ = COUNTS.compare_exchange(null_mut(), new, AcqRel, Acquire);
    }
    // SAFETY: it is never freed, and only the child of a fork, with its one thread, makes it null.
    unsafe { &*COUNTS.load(Acquire) }.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns whether all went well.
pub fn act(event: Event) -> bool {
    let act = || match event {
        _ if host_units().is_empty() => true,
        Event::Dump => counts().write(Stage::Dumped),
        Event::Dying => counts().finish(),
        // SAFETY: the program's caller has promised a string.
        Event::Label(label) => counts().label(unsafe { text(label) }),
        Event::Reset => {
            counts().reset();
            true
        }
        Event::Test(_) => {
            counts().end_test();
            true
        }
        _ => true,
    };
    catch_unwind(act).unwrap_or(false)
}
