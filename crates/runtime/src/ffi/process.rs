//! This copy's one collector, and its life in the process: forks, exit, and calls on demand.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::host::{self, Host};
use super::peers;
use crate::collector::{Afterwards, Collector, Launch, Source};
use crate::gpu::{Place, Vendor};
use crate::messages;
use crate::output::Output;
use crate::units::Units;

/// What every copy of the runtime has to act on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Event {
    Launched(Place, Launch),
    Unloading { module: usize },
    Resetting(Vendor, i32, Afterwards),
    DestroyingContext(usize),
    Dump,
}

pub struct State {
    pub collector: Collector,
    output: Output,
    host: Host,
    /// An exit handler is registered that runs before the vendor's own.
    is_armed: bool,
    /// The exit handler has run, and the GPU's library may be shut down.
    is_finished: bool,
}

/// This process is a fork that has not used the GPU itself.
static INHERITED: AtomicBool = AtomicBool::new(false);

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    extern "C" fn in_child() {
        INHERITED.store(true, Relaxed);
    }
    std::panic::set_hook(Box::new(|panic| messages::warn(format_args!("internal error: {panic}"))));
    // SAFETY: the C library drops both handlers when this object is unloaded.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        libc::atexit(at_exit);
    }
    let collector = Collector::new(Units::new(host::entries()), super::open);
    Mutex::new(State {
        collector,
        output: Output::default(),
        host: Host::find(),
        is_armed: false,
        is_finished: false,
    })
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
    pub fn arm(&mut self) {
        if INHERITED.swap(false, Relaxed) {
            self.collector.forget_runs();
            self.output = Output::default();
            self.host.forked();
        }
        self.is_finished = false;
        if !std::mem::replace(&mut self.is_armed, true) {
            // SAFETY: the C library runs the handler before this object is unloaded.
            unsafe { libc::atexit(at_exit) };
        }
    }

    /// Returns whether the other copies should hear of it.
    pub fn launched(&mut self, place: Place, launch: Launch) -> bool {
        self.arm();
        self.collector.launched(place, launch)
    }

    fn dump(&mut self) -> bool {
        if self.is_finished {
            return true;
        }
        let collected = self.collector.collect(|_, _| true, Afterwards::Stays);
        self.output.write(&self.collector, &self.host.file_names(), &self.host.path) && collected
    }
}

pub extern "C" fn listen(event: &Event) -> bool {
    // A fork can neither use its parent's GPU nor trust that the lock is free.
    if INHERITED.load(Relaxed) && !matches!(event, Event::Launched(..)) {
        return true;
    }
    with_state(|state| match *event {
        Event::Launched(place, launch) => {
            state.launched(place, launch);
            true
        }
        Event::Dump => state.dump(),
        _ if state.is_finished => true,
        Event::Unloading { module } => state
            .collector
            .collect(|_, source| source == Source::Module { handle: module }, Afterwards::Goes),
        Event::Resetting(vendor, device, afterwards) => state
            .collector
            .collect(|place, _| (place.vendor, place.device) == (vendor, device), afterwards),
        Event::DestroyingContext(context) => {
            state.collector.collect(|place, _| place.context == context, Afterwards::Goes)
        }
    })
}

pub fn tell_all(event: &Event) -> bool {
    listen(event) & peers::tell_others(event)
}

extern "C" fn at_exit() {
    if !INHERITED.load(Relaxed) {
        with_state(|state| {
            state.dump();
            (state.is_armed, state.is_finished) = (false, true);
        });
    }
}

/// Writes the device profiles now, with all counts so far. Returns 0, or -1 if some are missing.
#[unsafe(no_mangle)]
pub extern "C" fn lanecount_dump() -> c_int {
    if tell_all(&Event::Dump) { 0 } else { -1 }
}

/// LLVM's name for [`lanecount_dump`].
#[unsafe(no_mangle)]
pub extern "C" fn __llvm_profile_hip_collect_device_data() -> c_int {
    lanecount_dump()
}
