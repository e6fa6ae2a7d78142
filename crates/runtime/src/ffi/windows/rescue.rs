//! Saves the counts when the process calls `ExitProcess`, as `exit` does in the end.
//!
//! A DLL's exit handlers run only after that has killed all other threads, HIP's among them. So one
//! copy of the runtime catches the call for all, and hands that job on when it is unloaded.

use std::sync::OnceLock;
use std::time::Duration;

use super::imports::{self, Import};
use super::modules::Module;
use crate::event::{Event, Rescuer};

const PATIENCE: Duration = Duration::from_secs(1);

type Exit = unsafe extern "system" fn(u32) -> !;

static WATCH: OnceLock<(&Rescuer, Exit)> = OnceLock::new();

/// Windows has no forks.
pub fn watch_process(_: extern "C" fn(), rescuer: &'static Rescuer, _is_library: bool) {
    // SAFETY: that is its signature.
    if let Some(exit) = unsafe { std::mem::transmute::<usize, Option<Exit>>(systems_own()[0]) } {
        WATCH.get_or_init(|| (rescuer, exit));
        take_over_watch();
    }
}

fn systems_own() -> [usize; 2] {
    let find = |file| Module::pinned(file).map_or(0, |it| it.function(c"ExitProcess"));
    [c"kernel32.dll", c"kernelbase.dll"].map(find)
}

/// Those of the program, of this object and of the C libraries.
fn exits() -> impl Iterator<Item = Import> {
    let libraries = [c"ucrtbase.dll", c"ucrtbased.dll", c"msvcrt.dll"].map(Module::pinned);
    let modules = libraries.into_iter().flatten().chain([Module::executable(), Module::own()]);
    modules.flat_map(imports::of).filter(|import| import.name == c"ExitProcess")
}

unsafe extern "system" fn exit_process(status: u32) -> ! {
    let (rescuer, exit) = WATCH.wait();
    (rescuer.tell_all)(&Event::Dying);
    // SAFETY: the program has asked for this.
    unsafe { exit(status) }
}

/// An import that another copy or another tool has replaced stays theirs.
pub fn take_over_watch() {
    let systems_own = systems_own();
    for import in exits().filter(|it| WATCH.get().is_some() && systems_own.contains(&it.address()))
    {
        // SAFETY: `stop_watching` undoes it before an unload.
        unsafe { import.replace(exit_process as Exit as usize) };
    }
}

/// Returns whether another copy has to take over.
pub fn stop_watching() -> bool {
    let Some(&(_, exit)) = WATCH.get().filter(|_| !are_threads_gone()) else { return false };
    let own = exits().filter(|import| import.address() == exit_process as Exit as usize);
    // SAFETY: it is the system's own.
    own.filter(|import| unsafe { import.replace(exit as usize) }).count() > 0
}

pub fn are_threads_gone() -> bool {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// The calling thread is in no signal handler, and so does the work itself.
pub fn request(rescuer: &Rescuer, is_last: bool, _has_units: bool) {
    if !are_threads_gone() {
        let _ = std::panic::catch_unwind(|| (rescuer.save)(is_last, true, PATIENCE));
    }
}

pub fn start(_: &'static Rescuer) {}

pub fn stop() {}

pub fn yield_to_signal() {}
