//! This copy's one state and its lock, for which no launch waits.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

use crate::collector::Collector;
use crate::event::Event;
use crate::ffi::{self, Host, host, peers};
use crate::gpu::{Place, Vendor};
use crate::recorder::Recorder;
use crate::source::{Afterwards, Launch};
use crate::tables;
use crate::units::{Registration, Units};

/// A program may exit while a kernel that never ends is running.
pub const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct State {
    pub recorder: Recorder,
    /// An exit handler is registered that runs before the vendor's own.
    pub is_armed: bool,
    /// The counts have been written for the last time, and the GPU's library may be shut down.
    pub is_finished: bool,
}

/// This process is a fork that has not used the GPU itself.
pub static INHERITED: AtomicBool = AtomicBool::new(false);

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    let collector = Collector::new(Units::new(host::entries()), ffi::open, LONGEST_WAIT);
    let recorder = Recorder::new(collector, Host::find());
    Mutex::new(State { recorder, is_armed: false, is_finished: false })
});

static ON_ARMING: OnceLock<fn()> = OnceLock::new();

/// `watch` has to register the exit handler. Another object's constructor may have armed us already.
pub fn when_armed(watch: fn()) {
    ON_ARMING.get_or_init(|| watch);
    with_state(|state| state.is_armed.then(watch));
}

/// Those that the state has yet to take in.
fn registrations() -> MutexGuard<'static, Vec<Registration>> {
    static REGISTRATIONS: Mutex<Vec<Registration>> = Mutex::new(Vec::new());
    REGISTRATIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This runs before `main`, and a lack of memory must not end the program.
pub fn register(registration: Registration) {
    guarded(|| {
        if !tables::try_push(&mut registrations(), registration) {
            tables::registered().any_lost = true;
        }
    });
}

struct Launches {
    /// Those that came while the state was locked. Whoever holds it takes them in.
    waiting: BTreeSet<(Place, Launch)>,
    /// Those that the runtime's other copies have heard of.
    told: BTreeSet<(Place, Launch)>,
}

fn launches() -> MutexGuard<'static, Launches> {
    static LAUNCHES: Mutex<Launches> =
        Mutex::new(Launches { waiting: BTreeSet::new(), told: BTreeSet::new() });
    LAUNCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// A signal's handler may exit while its thread holds the lock.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

fn guarded<T: Default>(action: impl FnOnce() -> T) -> T {
    if IS_INSIDE.replace(true) {
        return T::default();
    }
    let result = catch_unwind(AssertUnwindSafe(action)).unwrap_or_default();
    IS_INSIDE.set(false);
    result
}

/// Runs `action` on the state. A panic stops here, with the default result.
pub fn with_state<T: Default>(action: impl FnOnce(&mut State) -> T) -> T {
    guarded(|| {
        let mut state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
        state.take_waiting();
        let result = action(&mut state);
        drop(state);
        pass_on_waiting();
        result
    })
}

fn pass_on_waiting() {
    while !launches().waiting.is_empty() {
        match STATE.try_lock() {
            Ok(mut state) => state.take_waiting(),
            Err(TryLockError::Poisoned(state)) => state.into_inner().take_waiting(),
            Err(TryLockError::WouldBlock) => return,
        }
    }
}

pub fn note_launch(place: Place, launch: Launch) {
    if hear_of_launch(place, launch) {
        peers::tell_others(&Event::Launched(place, launch));
    }
}

/// Returns whether it is the first of its kind.
pub fn hear_of_launch(place: Place, launch: Launch) -> bool {
    guarded(|| {
        let is_news = {
            let mut launches = launches();
            launches.waiting.insert((place, launch));
            launches.told.insert((place, launch))
        };
        pass_on_waiting();
        is_news
    })
}

impl State {
    fn take_waiting(&mut self) {
        let registered = std::mem::take(&mut *registrations());
        registered.into_iter().for_each(|it| self.recorder.collector.units.add(it));
        let waiting = std::mem::take(&mut launches().waiting);
        waiting.into_iter().for_each(|(place, launch)| self.arm().launched(place, launch));
    }

    /// Call this after any use of the GPU that can change counters.
    ///
    /// Exit handlers run in reverse, and the vendor registers its own on first use, so ours must
    /// come after that. A launch from a destructor that runs later still registers it again.
    pub fn arm(&mut self) -> &mut Recorder {
        if INHERITED.load(Relaxed) {
            INHERITED.store(false, Relaxed);
            self.recorder.forked();
            self.is_armed = false;
        }
        if std::mem::take(&mut self.is_finished) {
            self.recorder.resume();
        }
        if !std::mem::replace(&mut self.is_armed, true) {
            ON_ARMING.get().inspect(|watch| watch());
        }
        &mut self.recorder
    }

    pub fn finish(&mut self, patience: Duration) {
        if !std::mem::replace(&mut self.is_finished, true) {
            // OpenMP keeps a closed library's image, which another copy would then count again.
            if host::library_path().is_some() {
                let is_openmp = |place: Place, _| place.vendor == Vendor::OpenMp;
                self.recorder.collector.collect(is_openmp, Afterwards::Goes);
            }
            self.recorder.finish(patience);
        }
    }
}
