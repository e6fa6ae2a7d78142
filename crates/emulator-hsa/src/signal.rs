//! Signals. Kernels and AMD's HIP read and write their fields, so they have AMD's layout.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::runtime::Runtime;
use crate::status::Result;
use crate::system;

const USER_KIND: i64 = 1;
const SIGNALS_A_BATCH: usize = 1024;
/// A program may write a signal's value through a pointer, which wakes nobody.
const POLL: Duration = Duration::from_millis(20);

/// Everything that waits, waits for this.
static CHANGED: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());

/// `hsa_signal_t`.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Signal(pub u64);

/// `amd_signal_t`.
#[repr(C, align(64))]
pub struct Fields {
    kind: AtomicI64,
    pub value: AtomicI64,
    /// A kernel writes there, and sends an interrupt, when it has changed the value.
    mailbox: AtomicU64,
    _event: u64,
    pub start: AtomicU64,
    pub end: AtomicU64,
    _queue: u64,
    /// Reserved in AMD's layout. It serves as the mailbox.
    spare: AtomicU64,
}

/// `hsa_signal_condition_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Condition(pub u32);

impl Condition {
    pub fn holds(self, value: i64, other: i64) -> bool {
        match self.0 {
            0 => value == other,
            1 => value != other,
            2 => value < other,
            _ => value >= other,
        }
    }
}

impl Signal {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn fields(self) -> &'static Fields {
        // SAFETY: the program promised that we made this signal, and their memory is never freed.
        unsafe { &*(self.0 as *const Fields) }
    }

    pub fn value(self) -> i64 {
        self.fields().value.load(SeqCst)
    }

    /// Returns the former value.
    pub fn change(self, change: impl Fn(i64) -> i64) -> i64 {
        let old = self.fields().value.update(SeqCst, SeqCst, change);
        wake_all();
        old
    }

    /// Ends the work that began at `start`.
    pub fn complete(self, start: u64) {
        if !self.is_null() {
            self.fields().start.store(start, SeqCst);
            self.fields().end.store(system::now(), SeqCst);
            self.fields().value.fetch_sub(1, SeqCst);
        }
        wake_all();
    }
}

pub fn wake_all() {
    drop(CHANGED.0.lock());
    CHANGED.1.notify_all();
}

pub fn wait_until(mut is_ready: impl FnMut() -> bool) {
    wait_at_most(Duration::MAX, &mut is_ready);
}

pub fn wait_at_most(limit: Duration, mut is_ready: impl FnMut() -> bool) {
    let start = Instant::now();
    let mut guard = CHANGED.0.lock().unwrap_or_else(PoisonError::into_inner);
    while !is_ready()
        && let Some(left) = limit.checked_sub(start.elapsed())
    {
        guard =
            CHANGED.1.wait_timeout(guard, left.min(POLL)).unwrap_or_else(PoisonError::into_inner).0;
    }
}

impl Runtime {
    pub fn new_signal(&mut self, value: i64) -> Result<Signal> {
        if self.spare_signals.is_empty() {
            let size = size_of::<Fields>();
            let batch = self.allocate_on_host(SIGNALS_A_BATCH * size)?;
            let signals = (0..SIGNALS_A_BATCH).map(|index| Signal(batch + (index * size) as u64));
            self.spare_signals.extend(signals);
        }
        let signal = self.spare_signals.pop().expect("there is a new batch");
        let fields = signal.fields();
        fields.kind.store(USER_KIND, SeqCst);
        fields.value.store(value, SeqCst);
        fields.mailbox.store(fields.spare.as_ptr() as u64, SeqCst);
        Ok(signal)
    }
}
