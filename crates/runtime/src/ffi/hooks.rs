//! The handlers that `hooks/list.txt` names. Each gets the words of the call that it is for.

use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;

use lanecount_profile::device::Manifest;

use super::process::{Event, tell_all, with_state};
use super::system::{hide, peers};
use super::{Bundle, cuda, hip, host};
use crate::collector::{Afterwards, Launch};
use crate::gpu::{Place, Vendor};

/// The last word is the result, once there is one.
type Arguments = [usize; 13];

/// Where a launch has its stream: after the kernel, two words each for the grid and the block, the
/// parameters and the shared memory.
const LAUNCH_STREAM: usize = 7;

/// Hidden, so that each object calls its own copy.
macro_rules! handlers {
    ($(fn $name:ident($vendor:pat, $arguments:pat) $body:block)*) => {$(
        #[unsafe(export_name = concat!("__lanecount_", stringify!($name)))]
        extern "C" fn $name(is_hip: c_int, $arguments: &Arguments) {
            let $vendor = if is_hip == 0 { Vendor::Cuda } else { Vendor::Hip };
            $body
        }

        hide!(concat!("__lanecount_", stringify!($name)));
    )*};
}

handlers! {
    fn registered_image(_, &[wrapper, .., image]) {
        // SAFETY: the wrapper is a magic and a version in one word, then the address of a constant.
        let bundle = unsafe { Bundle::at(*(wrapper as *const usize).add(1)) };
        with_state(|state| state.recorder.collector.units.add_image(image, bundle));
    }

    fn registered_kernel(_, &[image, kernel, ..]) {
        with_state(|state| state.recorder.collector.units.add_kernel(image, kernel));
    }

    fn registered_variable(_, &[image, shadow, _, name, ..]) {
        // SAFETY: the compiler passes a constant string.
        let name = unsafe { CStr::from_ptr(name as *const c_char) };
        with_state(|state| state.recorder.collector.units.add_variable(image, shadow, name));
    }

    fn launching(vendor, arguments) {
        prepare(vendor, arguments[LAUNCH_STREAM], Launch::Kernel(arguments[0]));
    }

    fn launching_with_config(vendor, &[_, kernel, ..]) {
        prepare(vendor, 0, Launch::Kernel(kernel));
    }

    fn launching_anything(vendor, _) {
        prepare(vendor, 0, Launch::Anything);
    }

    fn launched(vendor, arguments) {
        note_launch(vendor, arguments[LAUNCH_STREAM], Launch::Kernel(arguments[0]));
    }

    fn launched_with_config(vendor, &[_, kernel, ..]) {
        note_launch(vendor, 0, Launch::Kernel(kernel));
    }

    fn launched_anything(vendor, &[_, stream, ..]) {
        note_launch(vendor, stream, Launch::Anything);
    }

    fn launched_from_module(vendor, _) {
        note_launch(vendor, 0, Launch::FromModule);
    }

    // Whoever gets the handle may launch it where we cannot see.
    fn handed_out_kernel(vendor, &[_, kernel, ..]) {
        note_launch(vendor, 0, Launch::Kernel(kernel));
    }

    fn loaded_module(vendor, &[module, ..]) {
        // SAFETY: the call has succeeded, and so has stored the handle there.
        let handle = unsafe { *(module as *const usize) };
        // Under `run --jit`, the preloaded copy has seen this call too. Only one may count.
        peers::tell_others(&Event::Unloading { module: handle });
        if let Some(place) = place_of(vendor, 0) {
            with_state(|state| state.arm().collector.loaded(place, handle));
        }
    }

    fn unloading_module(_, &[module, ..]) {
        tell_all(&Event::Unloading { module });
    }

    fn resetting_current(vendor, _) {
        let device = match vendor {
            Vendor::Cuda => cuda::current_device(),
            Vendor::Hip => hip::current_device().ok(),
        };
        if let Some(device) = device {
            tell_all(&Event::Resetting(vendor, device, Afterwards::Goes));
        }
    }

    fn resetting_device(vendor, &[device, ..]) {
        tell_all(&Event::Resetting(vendor, device as i32, Afterwards::Goes));
    }

    fn releasing_device(vendor, &[device, ..]) {
        tell_all(&Event::Resetting(vendor, device as i32, Afterwards::MayGo));
    }

    fn destroying_context(_, &[context, ..]) {
        tell_all(&Event::DestroyingContext(context));
    }

    fn began_capture(_, _) {
        tell_all(&Event::Capturing(true));
    }

    fn ending_capture(_, _) {
        tell_all(&Event::Capturing(false));
    }

    fn dying(_, _) {
        tell_all(&Event::Dying);
    }

    fn writing_profile(_, _) {
        tell_all(&Event::Dump);
    }

    fn resetting_counters(_, _) {
        tell_all(&Event::Reset);
    }
}

fn place_of(vendor: Vendor, stream: usize) -> Option<Place> {
    match vendor {
        Vendor::Cuda => cuda::current_place(),
        Vendor::Hip => hip::place_of(stream).ok(),
    }
}

/// Units with marks have to know where to write them before their first kernel starts.
fn prepare(vendor: Vendor, stream: usize, launch: Launch) {
    static ANY_MARKS: LazyLock<bool> =
        LazyLock::new(|| host::entries().iter().any(|entry| Manifest::has_marks(entry.manifest)));
    if *ANY_MARKS {
        let place = place_of(vendor, stream).or_else(|| {
            (vendor == Vendor::Cuda).then(cuda::make_context).and_then(|()| cuda::current_place())
        });
        place.inspect(|&place| note_at(place, launch));
    }
}

fn note_at(place: Place, launch: Launch) {
    if with_state(|state| state.arm().launched(place, launch)) {
        peers::tell_others(&Event::Launched(place, launch));
    }
}

fn note_launch(vendor: Vendor, stream: usize, launch: Launch) {
    match place_of(vendor, stream) {
        Some(place) => note_at(place, launch),
        None => with_state(|state| state.arm().collector.lost_launch()),
    }
}
