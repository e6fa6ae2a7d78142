//! What `tune` needs of Unix's processes and signals.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// The library that `tune` preloads.
pub const TIMER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/timer.so"));

/// Is set, in place of this process ending, when it is asked to.
pub fn interruption_flag() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub fn kill_group(leader: &Child) -> io::Result<()> {
    Ok(kill_process_group(Pid::from_child(leader), Signal::KILL)?)
}
