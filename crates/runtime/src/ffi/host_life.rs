//! When the host's counts are written. They need no GPU, and so are apart from the collector's.

use std::panic::catch_unwind;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Mutex, PoisonError};

use super::host::{self, Host};
use super::process::Event;
use super::{host_units, llvm_host, system};
use crate::host_counts::HostCounts;

/// A fork drops it, since another thread may have held its lock.
static COUNTS: AtomicPtr<Mutex<HostCounts>> = AtomicPtr::new(null_mut());
static IS_FORK: AtomicBool = AtomicBool::new(false);

#[used]
#[cfg_attr(unix, unsafe(link_section = ".init_array.00101"))]
static START: extern "C" fn() = start;
/// Runs after the program's exit handlers and destructors, which are counted too.
#[used]
#[cfg_attr(unix, unsafe(link_section = ".fini_array.00101"))]
static END: extern "C" fn() = end;

extern "C" fn start() {
    extern "C" fn in_child() {
        COUNTS.store(null_mut(), Release);
        IS_FORK.store(true, Relaxed);
        host_units().iter().for_each(|unit| unit.clear());
    }
    if !host_units().is_empty() {
        system::watch_process(in_child);
        llvm_host::before_its_exit(pass_on);
    }
}

extern "C" fn pass_on() {
    let _ = catch_unwind(|| counts().lock().unwrap_or_else(PoisonError::into_inner).pass_to_llvm());
}

extern "C" fn end() {
    act(Event::Dump);
}

fn counts() -> &'static Mutex<HostCounts> {
    if COUNTS.load(Acquire).is_null() {
        let mut host = Host::find();
        if IS_FORK.load(Relaxed) {
            host.take_new_number();
        }
        let new = Box::into_raw(Box::new(Mutex::new(HostCounts::new(host))));
        let _ = COUNTS.compare_exchange(null_mut(), new, AcqRel, Acquire);
    }
    // SAFETY: it is never freed, and only the child of a fork, with its one thread, makes it null.
    unsafe { &*COUNTS.load(Acquire) }
}

/// Returns whether all went well.
pub fn act(event: Event) -> bool {
    if host_units().is_empty() || !matches!(event, Event::Dump | Event::Reset | Event::Label(_)) {
        return true;
    }
    let act = || {
        let mut counts = counts().lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Reset => counts.reset(),
            // SAFETY: the program's caller has promised a string.
            Event::Label(label) => return counts.label(unsafe { host::text(label) }),
            _ => return counts.write(),
        }
        true
    };
    catch_unwind(act).unwrap_or(false)
}
