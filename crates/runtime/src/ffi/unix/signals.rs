//! Catches the signals that would end the process, for as long as the program leaves them alone.
//!
//! To code that was linked through `cc`, a signal that we catch still has its default action.

use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use libc::{SIG_DFL, SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU, sigaction};

use super::weak::{hide, weak};
use crate::event::{Event, Rescuer};

const FATAL: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU];
/// The one signal that our handlers leave unblocked, by which each copy knows the others' too.
const SIGNATURE: c_int = libc::SIGSTKFLT;

/// The process that one of them is ending, or 0.
static ENDING: AtomicU32 = AtomicU32::new(0);

/// The process in which they are caught, or 0. A fork inherits the handlers, but sets no more.
static CATCHER: AtomicU32 = AtomicU32::new(0);
static RESCUER: OnceLock<&Rescuer> = OnceLock::new();

weak! {
    __real_sigaction: unsafe extern "C" fn(c_int, *const sigaction, *mut sigaction) -> c_int;
}

fn action_of(signal: c_int) -> sigaction {
    // SAFETY: it only fills `action`.
    unsafe {
        let mut action = zeroed();
        __real_sigaction().unwrap_or(libc::sigaction)(signal, null(), &mut action);
        action
    }
}

fn replace(signal: c_int, old: libc::sighandler_t, new: libc::sighandler_t) {
    if action_of(signal).sa_sigaction == old {
        // SAFETY: `new` is the default or `own_handler`, which `release` removes before an unload.
        unsafe {
            let mut action = sigaction { sa_sigaction: new, ..zeroed() };
            if new != SIG_DFL {
                libc::sigfillset(&mut action.sa_mask);
                libc::sigdelset(&mut action.sa_mask, SIGNATURE);
            }
            __real_sigaction().unwrap_or(libc::sigaction)(signal, &action, null_mut());
        }
    }
}

fn own_handler() -> libc::sighandler_t {
    extern "C" fn on_signal(signal: c_int) {
        let tell_all = |event| RESCUER.get().map(|rescuer| (rescuer.tell_all)(event));
        // A library's later handler that calls on to ours decides whether the process ends.
        if action_of(signal).sa_sigaction != own_handler() {
            tell_all(&Event::Replacing);
            return;
        }
        ENDING.store(std::process::id(), SeqCst);
        tell_all(&Event::Dying);
        replace(signal, own_handler(), SIG_DFL);
        // SAFETY: it takes only a number. The signal comes once this handler has returned.
        unsafe { libc::raise(signal) };
    }
    on_signal as *const () as libc::sighandler_t
}

pub fn is_being_handled() -> bool {
    ENDING.load(SeqCst) == std::process::id()
}

pub fn catch(rescuer: &'static Rescuer) {
    RESCUER.get_or_init(|| rescuer);
    // The first process of a container is not ended by them.
    if std::process::id() != 1 {
        CATCHER.store(std::process::id(), SeqCst);
        FATAL.iter().for_each(|&signal| replace(signal, SIG_DFL, own_handler()));
    }
}

pub fn release() {
    CATCHER.store(0, SeqCst);
    FATAL.iter().for_each(|&signal| replace(signal, own_handler(), SIG_DFL));
}

/// Runs after the program has set or asked for a signal's action. `old` is what it will be told.
#[unsafe(no_mangle)]
extern "C" fn __lanecount_set_action(signal: c_int, old: Option<&mut sigaction>) {
    if !FATAL.contains(&signal) {
        return;
    }
    // SAFETY: it only reads the set.
    let blocks =
        |action: &sigaction, signal| unsafe { libc::sigismember(&action.sa_mask, signal) == 1 };
    if let Some(old) = old.filter(|old| blocks(old, libc::SIGWINCH) && !blocks(old, SIGNATURE)) {
        // SAFETY: zeros are the default action.
        *old = unsafe { zeroed() };
    }
    // A handler often ends by restoring the default and raising its signal again.
    if CATCHER.load(SeqCst) == std::process::id() {
        replace(signal, SIG_DFL, own_handler());
    }
}

hide!("__lanecount_set_action");
