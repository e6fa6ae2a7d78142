//! Refuses what `unix.rs` does.

use std::io;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// `tune` refuses before it needs this.
pub const TIMER: &[u8] = &[];

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "`lanecount tune` is not supported on Windows"))
}

pub fn interruption_flag() -> io::Result<Arc<AtomicBool>> {
    unsupported()
}

pub fn spawn_group(_: &mut Command) -> io::Result<Child> {
    unsupported()
}

pub fn kill_group(_: &Child) -> io::Result<()> {
    unsupported()
}
