//! Signals. Every memory order is served by the strongest.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use super::{Out, Pointer, array, call};
use crate::agent::Agent;
use crate::signal::{self, Condition, Signal};
use crate::status::Status;
use crate::system;

/// Returns whether to keep waiting.
type Handler = extern "C" fn(i64, Pointer) -> bool;

/// A handler that itself forks would wait for ever.
const LONGEST_WAIT_TO_FORK: Duration = Duration::from_secs(1);

static WATCHES: Mutex<Vec<Watch>> = Mutex::new(Vec::new());
static IS_HANDLING: AtomicBool = AtomicBool::new(false);

struct Watch {
    signal: Signal,
    condition: Condition,
    value: i64,
    handler: Handler,
    data: Pointer,
}

impl Watch {
    /// The signal's value, if that calls for the handler.
    fn due(&self) -> Option<i64> {
        Some(self.signal.value()).filter(|&value| self.condition.holds(value, self.value))
    }
}

fn watches() -> MutexGuard<'static, Vec<Watch>> {
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One thread calls all handlers, each in its turn.
fn call_handlers() {
    loop {
        let mut due = None;
        signal::wait_until(|| {
            let mut watches = watches();
            let found = watches.iter().enumerate().find_map(|(index, it)| Some((index, it.due()?)));
            due = found.map(|(index, value)| (watches.remove(index), value));
            IS_HANDLING.store(due.is_some(), SeqCst);
            due.is_some()
        });
        let kept = due.filter(|(watch, value)| (watch.handler)(*value, watch.data));
        watches().extend(kept.map(|(watch, _)| watch));
        IS_HANDLING.store(false, SeqCst);
    }
}

/// A child has no such thread, and at its exit HIP waits for the handlers of finished commands.
extern "C" fn finish_handlers() {
    let is_due = |watch: &Watch| watch.due().is_some();
    // A signal handler or a child may fork too, so this waits for no lock.
    let is_idle =
        || WATCHES.try_lock().is_ok_and(|all| !IS_HANDLING.load(SeqCst) && !all.iter().any(is_due));
    let start = Instant::now();
    while !is_idle() && start.elapsed() < LONGEST_WAIT_TO_FORK {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn times(signal: Signal) -> [u64; 2] {
    [&signal.fields().start, &signal.fields().end].map(|time| time.load(SeqCst))
}

export! {
    hsa_signal_create(value: i64, _count: u32, _consumers: Pointer, signal: Out<Signal>) -> Status {
        call(|runtime| Ok(signal.set(runtime.new_signal(value)?)?))
    }

    hsa_amd_signal_create(
        value: i64,
        _count: u32,
        _consumers: Pointer,
        _kind: u64,
        signal: Out<Signal>,
    ) -> Status {
        call(|runtime| Ok(signal.set(runtime.new_signal(value)?)?))
    }

    hsa_signal_destroy(signal: Signal) -> Status {
        call(|runtime| {
            if signal.is_null() {
                return Err(Status::INVALID_SIGNAL);
            }
            // One that a handler still waits for must not become another.
            if !watches().iter().any(|watch| watch.signal == signal) {
                runtime.spare_signals.push(signal);
            }
            Ok(())
        })
    }

    hsa_amd_signal_value_pointer(signal: Signal, pointer: Out<*mut i64>) -> Status {
        call(|_| Ok(pointer.set(signal.fields().value.as_ptr())?))
    }

    hsa_signal_load_relaxed | hsa_signal_load_scacquire | hsa_signal_load_acquire(
        signal: Signal,
    ) -> i64 {
        signal.value()
    }

    hsa_signal_silent_store_relaxed | hsa_signal_silent_store_screlease(
        signal: Signal,
        value: i64,
    ) -> () {
        signal.fields().value.store(value, SeqCst);
    }

    // Those that return nothing in C return the former value here, which no caller sees.
    hsa_signal_store_relaxed | hsa_signal_store_screlease | hsa_signal_store_release
        | hsa_signal_exchange_relaxed | hsa_signal_exchange_scacquire
        | hsa_signal_exchange_screlease | hsa_signal_exchange_scacq_screl(
        signal: Signal,
        value: i64,
    ) -> i64 {
        signal.change(|_| value)
    }

    hsa_signal_add_relaxed | hsa_signal_add_scacquire | hsa_signal_add_screlease
        | hsa_signal_add_scacq_screl(signal: Signal, value: i64) -> i64 {
        signal.change(|old| old.wrapping_add(value))
    }

    hsa_signal_subtract_relaxed | hsa_signal_subtract_scacquire | hsa_signal_subtract_screlease
        | hsa_signal_subtract_scacq_screl(signal: Signal, value: i64) -> i64 {
        signal.change(|old| old.wrapping_sub(value))
    }

    hsa_signal_and_relaxed | hsa_signal_and_scacquire | hsa_signal_and_screlease
        | hsa_signal_and_scacq_screl(signal: Signal, value: i64) -> i64 {
        signal.change(|old| old & value)
    }

    hsa_signal_or_relaxed | hsa_signal_or_scacquire | hsa_signal_or_screlease
        | hsa_signal_or_scacq_screl(signal: Signal, value: i64) -> i64 {
        signal.change(|old| old | value)
    }

    hsa_signal_xor_relaxed | hsa_signal_xor_scacquire | hsa_signal_xor_screlease
        | hsa_signal_xor_scacq_screl(signal: Signal, value: i64) -> i64 {
        signal.change(|old| old ^ value)
    }

    hsa_signal_cas_relaxed | hsa_signal_cas_scacquire | hsa_signal_cas_screlease
        | hsa_signal_cas_scacq_screl(signal: Signal, expected: i64, value: i64) -> i64 {
        signal.change(|old| if old == expected { value } else { old })
    }

    hsa_signal_wait_relaxed | hsa_signal_wait_scacquire
        | hsa_signal_wait_acquire(
        signal: Signal,
        condition: Condition,
        other: i64,
        ticks: u64,
    ) -> i64 {
        let mut value = 0;
        signal::wait_at_most(Duration::from_nanos(ticks), || {
            value = signal.value();
            condition.holds(value, other)
        });
        value
    }

    hsa_amd_signal_wait_any(
        count: u32,
        signals: *const Signal,
        conditions: *const Condition,
        others: *const i64,
        ticks: u64,
        _hint: u32,
        value: Out<i64>
    ) -> u32 {
        let (signals, conditions) = (array(signals, count), array(conditions, count));
        let (others, mut found) = (array(others, count), None);
        signal::wait_at_most(Duration::from_nanos(ticks), || {
            let mut values = signals.iter().map(|signal| signal.value()).enumerate();
            found = values.find(|&(index, value)| conditions[index].holds(value, others[index]));
            found.is_some()
        });
        let Some((index, seen)) = found else { return u32::MAX };
        value.offer(seen);
        index as u32
    }

    hsa_amd_signal_async_handler(
        signal: Signal,
        condition: Condition,
        value: i64,
        handler: Option<Handler>,
        data: Pointer
    ) -> Status {
        static THREAD: Once = Once::new();
        let Some(handler) = handler else { return Status::INVALID_ARGUMENT };
        THREAD.call_once(|| {
            system::spawn(call_handlers);
            system::before_fork(finish_handlers);
        });
        watches().push(Watch { signal, condition, value, handler, data });
        signal::wake_all();
        Status::SUCCESS
    }

    hsa_amd_profiling_get_dispatch_time(
        _agent: Agent,
        signal: Signal,
        span: Out<[u64; 2]>,
    ) -> Status {
        call(|_| Ok(span.set(times(signal))?))
    }

    hsa_amd_profiling_get_async_copy_time(signal: Signal, span: Out<[u64; 2]>) -> Status {
        call(|_| Ok(span.set(times(signal))?))
    }
}
