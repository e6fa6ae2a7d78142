//! Saves the counts when the process ends or replaces itself without its exit handlers.
//!
//! The thread that asks may be in a signal handler and hold any lock. So it only wakes a thread of
//! ours, or makes a snapshot of the process, and waits a while. At worst the counts are lost, as
//! they would have been.

use std::ffi::{CStr, c_void};
use std::mem::{MaybeUninit, zeroed};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant, SystemTime};

use super::signals;
use crate::event::Rescuer;

const LONGEST_DELAY: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(1);
/// How often the thread looks whether the program's own have all ended.
const WATCH: Duration = Duration::from_millis(250);
const NAME: &CStr = c"lanecount";

/// The process in which the thread runs, or 0. A fork has none.
static OWNER: AtomicU32 = AtomicU32::new(0);
static THREAD: AtomicUsize = AtomicUsize::new(0);
static PENDING: AtomicBool = AtomicBool::new(false);
static IS_LAST: AtomicBool = AtomicBool::new(false);
static mut WAKE: MaybeUninit<libc::sem_t> = MaybeUninit::uninit();

fn wake() -> *mut libc::sem_t {
    (&raw mut WAKE).cast()
}

fn is_running() -> bool {
    OWNER.load(SeqCst) == std::process::id()
}

/// What `action` starts inherits this mask, and so takes no signal that is meant for the program.
fn without_signals<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: all pointers are to locals.
    unsafe {
        let (mut all, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let result = action();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, null_mut());
        result
    }
}

pub fn start(rescuer: &'static Rescuer) {
    if is_running() {
        return;
    }
    let mut thread = 0;
    // SAFETY: no thread of this process uses the semaphore yet.
    unsafe { libc::sem_init(wake(), 0, 0) };
    OWNER.store(std::process::id(), SeqCst);
    // SAFETY: it only fills `thread`.
    if without_signals(|| unsafe {
        libc::pthread_create(
            &mut thread,
            null_mut(),
            serve,
            std::ptr::from_ref(rescuer).cast_mut().cast(),
        )
    }) == 0
    {
        THREAD.store(thread as usize, SeqCst);
        signals::catch(rescuer);
    } else {
        OWNER.store(0, SeqCst);
    }
}

/// This code may be unloaded next. The state must not be locked, since the thread may want it.
pub fn stop() {
    if OWNER.swap(0, SeqCst) == std::process::id() {
        signals::release();
        // SAFETY: `start` has made both, and the swap lets only one caller join. The thread itself
        // runs the exit handlers if it was the last, and is then refused.
        unsafe {
            libc::sem_post(wake());
            libc::pthread_join(THREAD.load(SeqCst) as libc::pthread_t, null_mut());
        }
    }
}

/// The process must not end in another way while a fatal signal waits for the counts.
pub fn yield_to_signal() {
    wait_while(signals::is_being_handled);
}

fn wait_while(mut is_busy: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while is_busy() {
        if start.elapsed() > LONGEST_DELAY {
            return false;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    true
}

/// Safe in a signal handler. `is_last` says that the process will not go on, and `has_units`
/// that there is something to write though it has not used the GPU.
pub fn request(rescuer: &Rescuer, is_last: bool, has_units: bool) {
    if is_running() {
        IS_LAST.fetch_or(is_last, SeqCst);
        PENDING.store(true, SeqCst);
        // SAFETY: `start` has made it.
        unsafe { libc::sem_post(wake()) };
        wait_while(|| PENDING.load(SeqCst));
    } else if has_units {
        without_signals(|| save_in_snapshot(rescuer, is_last));
    }
}

/// A program that has not used the GPU gets no thread, which would keep it from `unshare`.
fn save_in_snapshot(rescuer: &Rescuer, is_last: bool) {
    // SAFETY: this is a fork that runs no handlers and sends no signal at its end. The child only
    // writes files, and never returns.
    unsafe {
        match libc::syscall(libc::SYS_clone, 0, 0, 0, 0, 0) as libc::pid_t {
            ..0 => {}
            0 => {
                let _ = std::panic::catch_unwind(|| (rescuer.save)(is_last, false, PATIENCE));
                libc::syscall(libc::SYS_exit_group, 0);
            }
            child => {
                let wait = |flags| libc::waitpid(child, null_mut(), libc::__WALL | flags);
                if !wait_while(|| wait(libc::WNOHANG) == 0) {
                    libc::kill(child, libc::SIGKILL);
                    wait(0);
                }
            }
        }
    }
}

extern "C" fn serve(rescuer: *mut c_void) -> *mut c_void {
    // SAFETY: `start` passes a static one.
    let rescuer: &Rescuer = unsafe { &*rescuer.cast() };
    // SAFETY: the name is short enough, and ends with a NUL.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), NAME.as_ptr()) };
    while is_running() && !is_left_alone() {
        let until = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + WATCH;
        let until =
            libc::timespec { tv_sec: until.as_secs() as _, tv_nsec: until.subsec_nanos().into() };
        // SAFETY: `start` has made it.
        unsafe { libc::sem_timedwait(wake(), &until) };
        if PENDING.load(SeqCst) {
            let _ =
                std::panic::catch_unwind(|| (rescuer.save)(IS_LAST.load(SeqCst), true, PATIENCE));
            PENDING.store(false, SeqCst);
        }
    }
    null_mut()
}

/// After `pthread_exit` in `main`, the process ends with its last thread, which must not wait for us.
fn is_left_alone() -> bool {
    let is_idle = |stat: std::path::PathBuf| {
        let stat = std::fs::read(stat).unwrap_or_default();
        let has = |text: &[u8]| stat.windows(text.len()).any(|it| it == text);
        has(b") Z ") || has(&[b"(", NAME.to_bytes(), b")"].concat())
    };
    let threads = || std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    is_idle("/proc/self/stat".into()) && threads().all(|thread| is_idle(thread.path().join("stat")))
}
