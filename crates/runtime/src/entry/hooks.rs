//! The handlers that the list of `lanecount-hooks` names.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use lanecount_hooks::Call;
use lanecount_profile::device::Manifest;

use super::process::{self, tell_all};
use super::state::{self, with_state};
use super::{executables, launched};
use crate::code_objects::Symbols;
use crate::event::{Event, TestEvent};
use crate::ffi::system::hide;
use crate::ffi::{Bundle, cuda, hip, host, hsa, openmp, peers, text};
use crate::gpu::{Place, Vendor};
use crate::launches;
use crate::source::{Afterwards, Launch};
use crate::units::Registration;

/// Hidden, so that each object calls its own copy.
macro_rules! handlers {
    ($(fn $name:ident($call:pat) $body:block)*) => {$(
        #[unsafe(export_name = concat!("__lanecount_", stringify!($name)))]
        pub extern "C" fn $name($call: &Call) $body

        hide!(concat!("__lanecount_", stringify!($name)));
    )*};
}

handlers! {
    fn registered_image(&Call { handle: wrapper, result: image, .. }) {
        // SAFETY: the wrapper is a magic and a version in one word, then the address of a constant.
        let bundle = unsafe { Bundle::at(*(wrapper as *const usize).add(1)) };
        state::register(Registration::Image { image, bundle });
    }

    fn registered_kernel(call @ &Call { image, kernel, .. }) {
        state::register(Registration::Kernel { image, kernel });
        register_kernel(call);
    }

    fn registered_cuda_kernel(call) {
        register_kernel(call);
    }

    fn found_kernel(call) {
        if call.result == 0 {
            // SAFETY: the call has stored a handle there.
            let handle = unsafe { *(call.out as *const usize) };
            launched::add_handle(handle, call.kernel);
            launches::add_handle(handle, call.kernel);
        }
    }

    fn registered_variable(&Call { image, shadow, name, .. }) {
        // SAFETY: the compiler passes a constant string.
        let name = unsafe { CStr::from_ptr(name as *const c_char) };
        state::register(Registration::Variable { image, shadow, name });
    }

    // If a constructor has launched, the units after it go before our exit handler runs.
    fn unregistering(_) {
        if !state::INHERITED.load(Relaxed) && with_state(|state| state.is_armed) {
            process::at_exit();
        }
    }

    // Units with marks have to know where to write them before their first kernel starts.
    fn launching(call) {
        static ANY_MARKS: LazyLock<bool> =
            LazyLock::new(|| host::entries().iter().any(|it| Manifest::has_marks(it.manifest)));
        let made = || (call.is_hip == 0).then(cuda::make_context).and_then(|()| place_of(call));
        if let Some(place) = ANY_MARKS.then(|| place_of(call).or_else(made)).flatten() {
            with_state(|state| state.arm().launched(place, launch_of(call)));
        }
    }

    // A launch that fails may be telling of a kernel that ran and trapped.
    fn launched(call) {
        process::tell_of_launch(call.kernel);
        if call.result == 0 && call.grid != 0 {
            launches::count(call.kernel, (call.grid as u64).wrapping_mul(call.block as u64));
        }
        // Not in HIP, where a trap ends the program. Up to HIP 6, any call of ours would also take
        // the launch's place as the thread's last error.
        if call.is_hip != 0 && call.result != 0 {
            return;
        }
        match place_of(call) {
            Some(place) => state::note_launch(place, launch_of(call)),
            None if call.result == 0 => lose("a launch's"),
            None => {}
        }
    }

    // For pytest, whose plugin calls the preloaded library.
    fn began_test(&Call { name, .. }) {
        tell_all(&Event::Test(TestEvent::Ended));
        tell_all(&Event::Test(TestEvent::Case(name as *const c_char)));
    }

    fn loaded_module(call) {
        let Some(handle) = take_over(call) else { return };
        match place_of(call) {
            Some(place) => {
                executables::claim_module(place, handle, tell_all);
                with_state(|state| {
                    let recorder = state.arm();
                    let symbols = symbols_of_module(call).map(|it| (handle, it));
                    recorder.collector.units.module_symbols.extend(symbols);
                    recorder.loaded(place, handle);
                });
            }
            None => lose("a module's"),
        }
    }

    fn loaded_library(call) {
        if let Some(handle) = take_over(call) {
            with_state(|state| state.arm().collector.units.libraries.insert(handle));
        }
    }

    fn froze_executable(call) {
        if call.result == 0 {
            executables::frozen(call.handle, tell_all);
        }
    }

    fn leaving_hsa(_) {
        tell_all(&Event::LeavingHsa);
    }

    fn left_hsa(_) {
        if hsa::is_running() != Some(true) {
            tell_all(&Event::HsaHasEnded);
        }
    }

    // The constructor that a unit's header adds calls this.
    fn registered_openmp_unit(&Call { shadow, name, .. }) {
        // SAFETY: it passes a constant string.
        let name = unsafe { CStr::from_ptr(name as *const c_char) };
        with_state(|state| state.recorder.collector.units.add_openmp(shadow, name));
    }

    // A region that did not run on the device runs on the host, and leaves the device alone.
    fn offloaded(call) {
        if let Some(place) = (call.result == 0).then(|| openmp::place_of(call.device as i64)).flatten() {
            // Finds the library now, since that must not happen under our lock.
            hsa::is_running();
            state::note_launch(place, Launch::Anything);
        }
    }

    fn unloading(call) {
        tell_all(&Event::Unloading { handle: call.handle });
    }

    fn resetting_current(call) {
        let device =
            if call.is_hip == 0 { cuda::current_device() } else { hip::current_device().ok() };
        if let Some(device) = device {
            tell_all(&Event::Resetting(vendor_of(call), device, Afterwards::Goes));
        }
    }

    fn resetting_device(call) {
        tell_all(&Event::Resetting(vendor_of(call), call.device as i32, Afterwards::Goes));
    }

    fn releasing_device(call) {
        if !cuda::is_own_release() {
            tell_all(&Event::Resetting(vendor_of(call), call.device as i32, Afterwards::MayGo));
        }
    }

    fn destroying_context(call) {
        tell_all(&Event::DestroyingContext(call.handle));
    }

    fn began_capture(call) {
        if call.result == 0 {
            tell_all(&Event::Capturing(true));
        }
    }

    fn ending_capture(_) {
        tell_all(&Event::Capturing(false));
    }

    fn dying(_) {
        tell_all(&Event::Dying);
    }

    fn replacing(_) {
        tell_all(&Event::Replacing);
    }

    fn writing_profile(_) {
        tell_all(&Event::Dump);
    }

    fn resetting_counters(_) {
        tell_all(&Event::Reset);
    }
}

fn register_kernel(&Call { image, kernel, name, .. }: &Call) {
    launched::register(image, kernel);
    if name != 0 {
        // SAFETY: the compiler passes a constant string.
        launches::register(kernel, unsafe { CStr::from_ptr(name as *const c_char) });
    }
}

fn vendor_of(call: &Call) -> Vendor {
    if call.is_hip == 0 { Vendor::Cuda } else { Vendor::Hip }
}

fn launch_of(call: &Call) -> Launch {
    if call.kernel == 0 || call.is_hip == 0 {
        Launch::Anything
    } else {
        Launch::Kernel(call.kernel)
    }
}

fn place_of(call: &Call) -> Option<Place> {
    if call.is_hip == 0 {
        return cuda::current_place();
    }
    hip::place_of(if call.result == 0 { call.stream } else { 0 }).ok()
}

/// Read at once, since the program may free the image or remove its file.
fn symbols_of_module(call: &Call) -> Option<Symbols> {
    // SAFETY: HIP has just loaded the file of that name, or the image. The other is null.
    unsafe {
        match text(call.name as *const c_char) {
            Some(path) => Symbols::of(&std::fs::read(path).ok()?),
            None => Bundle::at(call.image).symbols(),
        }
    }
}

fn lose(whose: &str) {
    let loss = format!("{whose} counts may be missing: its device could not be found out");
    with_state(|state| state.arm().collector.findings.lose(&loss));
}

/// The handle of what has just been loaded. Under `run --jit`, the preloaded copy has seen this call
/// too, and only one may count.
fn take_over(call: &Call) -> Option<usize> {
    // SAFETY: a call that has succeeded has stored the handle there.
    let handle = (call.result == 0).then(|| unsafe { *(call.out as *const usize) })?;
    peers::tell_others(&Event::Unloading { handle });
    Some(handle)
}
