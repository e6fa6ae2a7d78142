//! Which process this is.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Unlike the system's answer, this stays the parent's after a `vfork` or in a snapshot.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn process_id() -> u32 {
    PROCESS.load(Relaxed)
}

pub fn is_fork() -> bool {
    process_id() != FIRST_PROCESS.load(Relaxed)
}

/// Call this at the start, and in the child of each fork.
pub fn note_process() {
    PROCESS.store(std::process::id(), Relaxed);
    let _ = FIRST_PROCESS.compare_exchange(0, std::process::id(), Relaxed, Relaxed);
}
