//! This copy's start and end.

use std::panic::catch_unwind;
use std::sync::atomic::Ordering::Relaxed;

use super::host_life;
use super::process::{RESCUER, finish_at_exit, listen};
use super::state::{self, INHERITED, with_state};
use crate::event::Event;
use crate::ffi::system::{self, around_program, rescue};
use crate::ffi::{host, note_process, peers};
use crate::{ledger, messages};

around_program!(start, end);

extern "C" fn start() {
    extern "C" fn in_child() {
        note_process();
        INHERITED.store(true, Relaxed);
        host_life::forked();
    }

    std::panic::set_hook(Box::new(|panic| messages::warn(format_args!("internal error: {panic}"))));
    note_process();
    peers::join(listen);
    let _ = catch_unwind(|| {
        system::watch_process(in_child, &RESCUER, host::library_path().is_some());
        #[cfg(windows)]
        super::stand_ins::install();
        // Its first call allocates, which the hooks on registration must not.
        ledger::wants_cases();
        host_life::start();
        finish_at_exit();
        state::when_armed(|| {
            finish_at_exit();
            rescue::start(&RESCUER);
        });
        with_state(|state| state.recorder.start());
    });
}

extern "C" fn end() {
    host_life::act(Event::Dying);
    peers::leave();
    if system::stop_watching() {
        peers::tell_others(&Event::Unwatched);
    }
}
