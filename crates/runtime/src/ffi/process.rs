//! This copy's one state, and its life in the process: forks, exit, and what its peers tell it.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::host::{self, Host};
use super::system::{self, peers, rescue};
use crate::collector::{Afterwards, Collector, Launch, Source};
use crate::gpu::{Place, Vendor};
use crate::messages;
use crate::recorder::Recorder;
use crate::units::Units;

/// A program may exit while a kernel that never ends is running.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// What every copy of the runtime has to act on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Event {
    Launched(Place, Launch),
    Unloading {
        module: usize,
    },
    Resetting(Vendor, i32, Afterwards),
    DestroyingContext(usize),
    Capturing(bool),
    Dump,
    Reset,
    /// Null, or a string that ends with a NUL.
    Label(*const c_char),
    /// May come from a signal handler.
    Dying,
}

pub struct State {
    pub recorder: Recorder,
    /// An exit handler is registered that runs before the vendor's own.
    is_armed: bool,
    /// The counts have been written for the last time, and the GPU's library may be shut down.
    is_finished: bool,
}

/// This process is a fork that has not used the GPU itself.
static INHERITED: AtomicBool = AtomicBool::new(false);

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    extern "C" fn in_child() {
        INHERITED.store(true, Relaxed);
    }
    std::panic::set_hook(Box::new(|panic| messages::warn(format_args!("internal error: {panic}"))));
    system::watch_process(in_child);
    // SAFETY: the C library runs the handler before this object is unloaded.
    unsafe { libc::atexit(at_exit) };
    let collector = Collector::new(Units::new(host::entries()), super::open, LONGEST_WAIT);
    let recorder = Recorder::new(collector, Host::find());
    Mutex::new(State { recorder, is_armed: false, is_finished: false })
});

/// Runs `action` on the state. A panic stops here, with the default result.
pub fn with_state<T: Default>(action: impl FnOnce(&mut State) -> T) -> T {
    let locked = || action(&mut STATE.lock().unwrap_or_else(PoisonError::into_inner));
    catch_unwind(AssertUnwindSafe(locked)).unwrap_or_default()
}

impl State {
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
        self.is_finished = false;
        if !std::mem::replace(&mut self.is_armed, true) {
            // SAFETY: the C library runs the handler before this object is unloaded.
            unsafe { libc::atexit(at_exit) };
            rescue::start();
        }
        &mut self.recorder
    }

    pub fn finish(&mut self, patience: Duration) {
        if !std::mem::replace(&mut self.is_finished, true) {
            self.recorder.finish(patience);
        }
    }

    fn act(&mut self, event: Event) -> bool {
        let Self { recorder, is_finished, .. } = self;
        let collector = &mut recorder.collector;
        match event {
            Event::Launched(place, launch) => drop(self.arm().launched(place, launch)),
            Event::Capturing(begins) => collector.capturing(begins),
            _ if *is_finished => {}
            Event::Dump => return recorder.dump(),
            Event::Reset => return recorder.reset(),
            // SAFETY: the program's caller has promised a string.
            Event::Label(label) => return recorder.label(unsafe { host::text(label) }),
            Event::Unloading { module: handle } => {
                collector
                    .collect(|_, source| source == Source::Module { handle }, Afterwards::Goes);
            }
            Event::Resetting(vendor, device, afterwards) => {
                collector.collect(|at, _| (at.vendor, at.device) == (vendor, device), afterwards);
            }
            Event::DestroyingContext(context) => {
                collector.collect(|place, _| place.context == context, Afterwards::Goes);
            }
            Event::Dying => {}
        }
        true
    }
}

pub extern "C" fn listen(event: &Event) -> bool {
    match event {
        Event::Dying => rescue::request(),
        Event::Launched(..) => return with_state(|state| state.act(*event)),
        // A fork can neither use its parent's GPU nor trust that the lock is free.
        _ if INHERITED.load(Relaxed) => {}
        _ => return with_state(|state| state.act(*event)) & super::host_life::act(*event),
    }
    super::host_life::act(*event)
}

pub fn tell_all(event: &Event) -> bool {
    listen(event) & peers::tell_others(event)
}

extern "C" fn at_exit() {
    if !INHERITED.load(Relaxed) {
        with_state(|state| {
            state.finish(LONGEST_WAIT);
            state.is_armed = false;
        });
        rescue::stop();
    }
}
