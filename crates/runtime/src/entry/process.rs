//! The exit, and what this copy's peers tell it.

use std::ffi::CStr;
use std::panic::catch_unwind;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::state::{self, INHERITED, LONGEST_WAIT, State, with_state};
use super::{executables, host_life, launched};
use crate::event::{Event, Rescuer, TestEvent};
use crate::ffi::system::{self, rescue};
use crate::ffi::{cuda, hip, host, host_units, is_fork, peers, process_id, text};
use crate::gpu::{Place, Vendor};
use crate::source::{Afterwards, Source};

pub static RESCUER: Rescuer = Rescuer { tell_all, save };

pub extern "C" fn at_exit() {
    rescue::yield_to_signal();
    // The GPU's library would wait for its threads for ever. The files say that counts are missing.
    if INHERITED.load(Relaxed) || system::are_threads_gone() {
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
    let _ = catch_unwind(|| executables::discover(tell_all));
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
            Event::Test(_) => recorder.end_test(launched::take_images()),
            // SAFETY: the program's caller has promised a string.
            Event::Label(label) => return recorder.label(unsafe { text(label) }),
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
            Event::Launched(..) | Event::OwnRelease(_) | Event::Unwatched => {}
            Event::Exiting | Event::Dying | Event::Replacing => {}
        }
        true
    }
}

pub extern "C" fn listen(event: &Event) -> bool {
    match *event {
        Event::Dying | Event::Replacing if process_id() != std::process::id() => {}
        Event::Dying | Event::Replacing => {
            rescue::request(&RESCUER, matches!(event, Event::Dying), has_units())
        }
        Event::Launched(place, launch) => drop(state::hear_of_launch(place, launch)),
        Event::Unwatched => system::take_over_watch(),
        Event::OwnRelease(begins) => cuda::set_own_release(begins),
        Event::Test(
            event @ (TestEvent::Volunteer | TestEvent::Case(_) | TestEvent::Launched(_)),
        ) => {
            return launched::hear(event);
        }
        // A fork can neither use its parent's GPU nor trust that the lock is free.
        _ if INHERITED.load(Relaxed) => return host_life::act(*event),
        _ if system::are_threads_gone() => return false,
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

/// `kernel` is what a launch was given, or 0.
pub fn tell_of_launch(kernel: usize) {
    if let Some(kernel) = launched::registered(kernel) {
        tell_all(&Event::Test(TestEvent::Launched(kernel)));
    }
}

/// Writes all counts for a process that skips its exit handlers.
fn save(is_last: bool, uses_gpu: bool, patience: Duration) {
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
        system::write_llvm_profile();
    }
}

/// Whether [`save`] has anything to write for a process that has not used the GPU.
fn has_units() -> bool {
    !host_units().is_empty() || (host::has_entries() && !INHERITED.load(Relaxed))
}
