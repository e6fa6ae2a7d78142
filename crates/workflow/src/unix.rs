//! What these jobs need of Unix's processes, signals and files.

use std::ffi::OsString;
use std::fs::{Metadata, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::{NamedTempFile, TempDir};

const PAUSE: Duration = Duration::from_millis(250);

/// Waits for the child whatever signal comes, so that its profiles are always put in order, and
/// calls `meanwhile` every so often.
pub fn wait(mut child: Child, mut meanwhile: impl FnMut()) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGHUP])?;
    let (listening, id) = (signals.handle(), Pid::from_child(&child));
    let (running, ended) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(|| {
            // A terminal sends the other two to the child as well.
            for signal in signals.forever().filter(|signal| [SIGTERM, SIGHUP].contains(signal)) {
                let _ = kill_process(id, Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
            }
        });
        let status = scope.spawn(move || {
            let status = child.wait();
            listening.close();
            drop(running);
            status
        });
        while ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            meanwhile();
        }
        status.join().expect("waiting does not panic")
    })
}

/// Whether the process is known to have ended. Those of other machines never are.
pub fn has_ended(machine: &str, process: i32) -> bool {
    rustix::system::uname().nodename().to_bytes() == machine.as_bytes()
        && Pid::from_raw(process).map(test_kill_process) == Some(Err(rustix::io::Errno::SRCH))
}

/// As a shell reports it.
pub fn shell_status(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// On tmpfs, since CUDA can share no other file's pages.
pub fn shareable_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("lanecount-").tempdir_in("/dev/shm")
}

pub fn is_program(file: Metadata) -> bool {
    file.is_file() && file.permissions().mode() & 0o111 != 0
}

pub fn file_with_mode(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

/// Returns only if that fails.
pub fn become_command(command: &mut Command) -> io::Error {
    command.exec()
}

/// The name of the program that started this one.
pub fn parent_program() -> Option<OsString> {
    let path = std::fs::read_link(format!("/proc/{}/exe", parent_id())).ok()?;
    path.file_name().map(Into::into)
}
