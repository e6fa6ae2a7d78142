//! This copy's life in the process: its start, forks, the exit, and what its peers tell it.

use std::ffi::{CStr, c_char};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::googletest::{self, TestEvent};
use super::host::{self, Host};
use super::state::{self, INHERITED, LONGEST_WAIT, State, with_state};
use super::system::{self, peers, rescue};
use super::{cuda, executables, hip, host_life, llvm_host};
use crate::collector::{Afterwards, Launch, Source};
use crate::gpu::{Place, Vendor};
use crate::messages;

/// What every copy of the runtime has to act on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Event {
    Launched(Place, Launch),
    /// A module or a library.
    Unloading {
        handle: usize,
    },
    Resetting(Vendor, i32, Afterwards),
    DestroyingContext(usize),
    Capturing(bool),
    /// Asks whether no copy has the loaded code of this identity.
    Lacks(u64),
    /// Asks whether no copy has registered the unit that defines this symbol.
    LacksUnit(*const c_char),
    /// The code of this identity is a module that has just been loaded.
    Claiming(u64),
    /// Before a call that may shut HSA down.
    LeavingHsa,
    /// After one that has.
    HsaHasEnded,
    /// This thread begins or ends a release of a context that is ours, and not the program's.
    OwnRelease(bool),
    Dump,
    Reset,
    /// Null, or a string that ends with a NUL.
    Label(*const c_char),
    Test(TestEvent),
    /// `exit` has begun, and no exit handler has run.
    Exiting,
    /// This and the next may come from a signal handler, or from the child of a `vfork`.
    Dying,
    /// An `exec`, which may fail.
    Replacing,
}

/// Unlike the system's answer, this stays the parent's after a `vfork` or in a snapshot.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn process_id() -> u32 {
    PROCESS.load(Relaxed)
}

pub fn is_fork() -> bool {
    process_id() != FIRST_PROCESS.load(Relaxed)
}

#[used]
#[cfg_attr(unix, unsafe(link_section = ".init_array.00101"))]
static START: extern "C" fn() = start;
/// Runs after the program's exit handlers and destructors, which are counted too.
#[used]
#[cfg_attr(unix, unsafe(link_section = ".fini_array.00101"))]
static END: extern "C" fn() = end;

/// Its drop is the only thing that runs before all exit handlers.
struct Exiting;

impl Drop for Exiting {
    fn drop(&mut self) {
        tell_all(&Event::Exiting);
    }
}

extern "C" fn start() {
    extern "C" fn in_child() {
        PROCESS.store(std::process::id(), Relaxed);
        INHERITED.store(true, Relaxed);
        host_life::forked();
    }
    thread_local!(static EXITING: Exiting = const { Exiting });

    std::panic::set_hook(Box::new(|panic| messages::warn(format_args!("internal error: {panic}"))));
    [&PROCESS, &FIRST_PROCESS].iter().for_each(|id| id.store(std::process::id(), Relaxed));
    system::watch_process(in_child);
    peers::join();
    let _ = catch_unwind(|| {
        // It would keep a library from being unloaded.
        if Host::object().path.as_os_str().is_empty() {
            EXITING.with(|_| {});
        }
        host_life::start();
        finish_at_exit();
        with_state(|state| state.recorder.start());
    });
}

extern "C" fn end() {
    host_life::act(Event::Dying);
    peers::leave();
}

pub extern "C" fn at_exit() {
    rescue::yield_to_signal();
    if INHERITED.load(Relaxed) {
        return;
    }
    if with_state(|state| state.is_armed) {
        discover();
    }
    with_state(|state| {
        state.finish(LONGEST_WAIT);
        state.is_armed = false;
    });
    rescue::stop();
}

pub fn finish_at_exit() {
    // SAFETY: the C library runs the handler before this object is unloaded.
    unsafe { libc::atexit(at_exit) };
}

/// Finds the devices in use, since any code in the process may have launched our kernels there.
fn discover() {
    let vendors = with_state(|state| {
        let collector = &state.recorder.collector;
        (!state.is_finished && !collector.is_capturing()).then(|| collector.units.vendors())
    });
    let Some(vendors) = vendors else { return };
    let _ = catch_unwind(executables::discover);
    let in_use = |vendor| match vendor {
        Vendor::Cuda => cuda::places_in_use(),
        Vendor::Hip => hip::places_in_use(),
        Vendor::Hsa | Vendor::OpenMp => Vec::new(),
    };
    for place in catch_unwind(|| vendors.into_iter().flat_map(in_use).collect())
        .unwrap_or_else(|_| Vec::new())
    {
        with_state(|state| state.arm().collector.found(place));
    }
}

impl State {
    fn act(&mut self, event: Event) -> bool {
        let Self { recorder, is_finished, .. } = self;
        let collector = &mut recorder.collector;
        match event {
            Event::Capturing(begins) => collector.capturing(begins),
            Event::Lacks(identity) => return !collector.units.identities.contains_key(&identity),
            Event::LacksUnit(name) => {
                // SAFETY: the copy that asks holds the string.
                return !collector.units.registers(unsafe { CStr::from_ptr(name) });
            }
            _ if *is_finished => {}
            Event::Claiming(identity) => {
                let taken = collector.units.identities.get(&identity).copied();
                let is_it =
                    |place: Place, it: Source| place.vendor == Vendor::Hsa && it.handle() == taken;
                collector.collect(is_it, Afterwards::Goes);
            }
            Event::LeavingHsa => _ = collector.collect(|_, _| true, Afterwards::Stays),
            Event::HsaHasEnded => collector.forget(Vendor::Hsa),
            Event::Dump => return recorder.dump(),
            Event::Reset => return recorder.reset(),
            Event::Test(_) => recorder.end_test(super::launched::take_images()),
            // SAFETY: the program's caller has promised a string.
            Event::Label(label) => return recorder.label(unsafe { host::text(label) }),
            Event::Unloading { handle } => {
                collector.collect(|_, source| source.handle() == Some(handle), Afterwards::Goes);
                collector.units.libraries.remove(&handle);
            }
            Event::Resetting(vendor, device, afterwards) => {
                let is_there = |place: Place| (place.vendor, place.device) == (vendor, device);
                // HIP keeps its modules.
                let stays = |it| vendor == Vendor::Hip && matches!(it, Source::Module { .. });
                collector.collect(|place, it| is_there(place) && stays(it), Afterwards::MayGo);
                collector.collect(|place, it| is_there(place) && !stays(it), afterwards);
            }
            Event::DestroyingContext(context) => {
                collector.collect(|place, _| place.context == context, Afterwards::Goes);
            }
            Event::Launched(..) | Event::OwnRelease(_) => {}
            Event::Exiting | Event::Dying | Event::Replacing => {}
        }
        true
    }
}

pub extern "C" fn listen(event: &Event) -> bool {
    match *event {
        Event::Dying | Event::Replacing if process_id() != std::process::id() => {}
        Event::Dying | Event::Replacing => rescue::request(matches!(event, Event::Dying)),
        Event::Launched(place, launch) => drop(state::hear_of_launch(place, launch)),
        Event::OwnRelease(begins) => cuda::set_own_release(begins),
        Event::Test(
            event @ (TestEvent::Volunteer | TestEvent::Case(_) | TestEvent::Launched(_)),
        ) => {
            return googletest::hear(event);
        }
        // A fork can neither use its parent's GPU nor trust that the lock is free.
        _ if INHERITED.load(Relaxed) => return host_life::act(*event),
        Event::Exiting => discover(),
        Event::Capturing(_)
        | Event::DestroyingContext(_)
        | Event::Claiming(_)
        | Event::HsaHasEnded => drop(with_state(|it| it.act(*event))),
        Event::Lacks(_) | Event::LacksUnit(_) => return with_state(|state| state.act(*event)),
        Event::LeavingHsa => {
            discover();
            with_state(|state| state.act(*event));
        }
        Event::Unloading { handle } => {
            if with_state(|state| state.recorder.collector.units.libraries.contains(&handle)) {
                discover();
            }
            with_state(|state| state.act(*event));
        }
        Event::Resetting(..) | Event::Dump | Event::Reset | Event::Label(_) | Event::Test(_) => {
            discover();
            return with_state(|state| state.act(*event)) & host_life::act(*event);
        }
    }
    true
}

pub fn tell_all(event: &Event) -> bool {
    listen(event) & peers::tell_others(event)
}

/// Writes all counts for a process that skips its exit handlers. Without `uses_gpu` it makes no call
/// to the vendor's library.
pub fn save(is_last: bool, uses_gpu: bool, patience: Duration) {
    if uses_gpu {
        discover();
    }
    if !INHERITED.load(Relaxed) {
        with_state(|state| match is_last {
            true => state.finish(patience),
            false if state.is_finished => {}
            false => state.recorder.dump_within(patience),
        });
    }
    host_life::act(if is_last { Event::Dying } else { Event::Dump });
    // A fork's counters of LLVM's still hold its parent's counts.
    if !is_fork() {
        llvm_host::write();
    }
}

/// Whether [`save`] has anything to write for a process that has not used the GPU.
pub fn has_units() -> bool {
    !super::host_units().is_empty() || (host::has_entries() && !INHERITED.load(Relaxed))
}
