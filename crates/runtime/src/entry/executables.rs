//! Decides which of HSA's executables are collected through HSA, and by which copy of the runtime.
//!
//! HIP's and OpenMP's images are executables too, and are collected by the copy that they were
//! registered with. A copy takes the others that have counters, unless one has them already.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::state::{LONGEST_WAIT, with_state};
use crate::event::Event;
use crate::ffi::hip::{self, HipSession};
use crate::ffi::hsa::{self, Loaded};
use crate::gpu::{Place, Session, Vendor};
use crate::images::is_of_one_unit;
use crate::reading::UNITS;
use crate::source::{Afterwards, Source};
use crate::stock;

/// Tells every copy, this one too.
type TellAll = fn(&Event) -> bool;

static HAS_UNSEEN: AtomicBool = AtomicBool::new(false);

/// The address of a symbol that all code with counters has, which tells its loaded copies apart.
fn identity(find: impl Fn(&CStr) -> Option<u64>) -> Option<u64> {
    find(UNITS).or_else(|| find(stock::TABLE))
}

fn identity_of(loaded: Loaded) -> Option<u64> {
    identity(|name| loaded.variable(name).ok()?)
}

fn take(loaded: Loaded, identity: Option<u64>) {
    with_state(|state| {
        let recorder = state.arm();
        recorder.collector.units.identities.extend(identity.map(|it| (it, loaded.executable)));
        recorder.loaded(loaded.place, loaded.executable);
    });
}

/// For one that the program has just loaded by a call of its own.
pub fn frozen(executable: usize, tell_all: TellAll) {
    tell_all(&Event::Unloading { handle: executable });
    let own = hsa::walk().into_iter().filter(|loaded| loaded.executable == executable);
    own.for_each(|loaded| take(loaded, identity_of(loaded)));
}

/// For a module of HIP's. Another thread's walk may have come between its load and this call.
pub fn claim_module(place: Place, module: usize, tell_all: TellAll) {
    if place.vendor != Vendor::Hip || hsa::is_running() != Some(true) {
        return;
    }
    let Ok(session) = HipSession::open(place) else { return };
    if let Some(identity) = identity(|name| session.module_variable(module, name).ok()?) {
        tell_all(&Event::Claiming(identity));
        with_state(|state| state.recorder.collector.units.identities.insert(identity, module));
    }
}

/// Retires those that have gone unseen, and takes those that have come unseen.
pub fn discover(tell_all: TellAll) {
    if hsa::is_running().is_none() {
        return;
    }
    let all = hsa::walk();
    with_state(|state| {
        let is_gone = |place: Place, source: Source| {
            let is_there = |executable| all.contains(&Loaded { place, executable });
            place.vendor == Vendor::Hsa && !source.handle().is_some_and(is_there)
        };
        state.recorder.collector.collect(is_gone, Afterwards::Goes);
    });
    let mut any_unseen = false;
    for loaded in all {
        let Some(identity) = identity_of(loaded).filter(|&it| tell_all(&Event::Lacks(it))) else {
            continue;
        };
        let names = loaded.names();
        let mut own_names = names.iter().filter(|name| is_of_one_unit(name.to_bytes()));
        if own_names.all(|name| tell_all(&Event::LacksUnit(name.as_ptr()))) {
            take(loaded, Some(identity));
            any_unseen = true;
        }
    }
    // What we did not see loaded is mostly a library's module, whose kernels HIP can wait for.
    if HAS_UNSEEN.fetch_or(any_unseen, Relaxed) | any_unseen {
        for place in hip::places_in_use() {
            let _ = HipSession::open(place).and_then(|session| session.wait(LONGEST_WAIT));
        }
    }
}
