//! Saves the counts when the process ends by `_exit` or SIGTERM.
//!
//! There the dying thread may hold any lock, so it only wakes a thread of ours and waits a while
//! for it. At worst the counts are lost, as they would have been.

use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, zeroed};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::weak;
use crate::ffi::process::{Event, tell_all, with_state};

const LONGEST_DELAY: Duration = Duration::from_secs(3);

/// The process in which the thread runs, or 0. A fork has none.
static OWNER: AtomicU32 = AtomicU32::new(0);
static THREAD: AtomicUsize = AtomicUsize::new(0);
static PENDING: AtomicBool = AtomicBool::new(false);
static mut WAKE: MaybeUninit<libc::sem_t> = MaybeUninit::uninit();

weak! {
    __real___llvm_profile_write_file: unsafe extern "C" fn() -> c_int;
}

fn wake() -> *mut libc::sem_t {
    (&raw mut WAKE).cast()
}

fn is_running() -> bool {
    OWNER.load(SeqCst) == std::process::id()
}

/// Takes SIGTERM only from a program that has left it alone.
pub fn start() {
    if is_running() {
        return;
    }
    // SAFETY: no thread of this process uses the semaphore yet, and all pointers are to locals.
    unsafe {
        libc::sem_init(wake(), 0, 0);
        // The thread inherits this mask, and so takes no signal that is meant for the program.
        let (mut all, mut before, mut thread) = (zeroed(), zeroed(), 0);
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let status = libc::pthread_create(&mut thread, null_mut(), serve, null_mut());
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
        if status == 0 {
            THREAD.store(thread as usize, SeqCst);
            OWNER.store(std::process::id(), SeqCst);
            replace_handler(libc::SIG_DFL, own_handler());
        }
    }
}

/// This code may be unloaded next. The state must not be locked, since the thread may want it.
pub fn stop() {
    if OWNER.swap(0, SeqCst) == std::process::id() {
        replace_handler(own_handler(), libc::SIG_DFL);
        // SAFETY: `start` has made both, and the swap lets only one caller join.
        unsafe {
            libc::sem_post(wake());
            libc::pthread_join(THREAD.load(SeqCst) as libc::pthread_t, null_mut());
        }
    }
}

/// Safe in a signal handler.
pub fn request() {
    if is_running() {
        let start = Instant::now();
        PENDING.store(true, SeqCst);
        // SAFETY: `start` has made it.
        unsafe { libc::sem_post(wake()) };
        while PENDING.load(SeqCst) && start.elapsed() < LONGEST_DELAY {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

extern "C" fn serve(_: *mut c_void) -> *mut c_void {
    loop {
        // SAFETY: `start` has made it.
        unsafe { libc::sem_wait(wake()) };
        if PENDING.load(SeqCst) {
            with_state(|state| state.finish(LONGEST_DELAY / 3));
            crate::ffi::host_life::act(Event::Dump);
            // SAFETY: it takes no arguments, and LLVM lets any thread call it.
            __real___llvm_profile_write_file().map(|write_host| unsafe { write_host() });
            PENDING.store(false, SeqCst);
        }
        if !is_running() {
            return null_mut();
        }
    }
}

fn own_handler() -> libc::sighandler_t {
    extern "C" fn on_sigterm(signal: c_int) {
        // A later handler that calls on to ours decides for itself whether the process ends.
        if handler() == own_handler() {
            tell_all(&Event::Dying);
            replace_handler(own_handler(), libc::SIG_DFL);
            // SAFETY: it takes only a number.
            unsafe { libc::raise(signal) };
        }
    }
    on_sigterm as *const () as libc::sighandler_t
}

fn handler() -> libc::sighandler_t {
    // SAFETY: it only fills `action`.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(libc::SIGTERM, null_mut(), &mut action);
        action.sa_sigaction
    }
}

fn replace_handler(old: libc::sighandler_t, new: libc::sighandler_t) {
    if handler() == old {
        // SAFETY: `new` is the default or `own_handler`, which `stop` removes before an unload.
        unsafe { libc::signal(libc::SIGTERM, new) };
    }
}
