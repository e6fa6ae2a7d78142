//! What `run` needs of Unix's processes and signals.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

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
