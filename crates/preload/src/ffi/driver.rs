//! The hooks on the CUDA driver. Each is safe to call with the arguments of the call it is for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::image::Image;
use super::registers::{Kind, LIBRARY, Load, MODULE};
use super::{Real, SUCCESS, Words, guarded, loader, modules, text};
use crate::{session, twins};

/// Loads a version with counters in the image's place, and returns whether that worked.
///
/// # Safety
/// `words` are arguments for `real`, with the image second.
unsafe fn load_counted(kind: Kind, real: Real, words: Words) -> bool {
    if words[0] == 0 {
        return false;
    }
    // SAFETY: as the caller promised.
    let Some(image) = unsafe { Image::at(words[1]) }.filter(|it| !it.has_counters()) else {
        return false;
    };
    let twin = twins::find(image.bytes());
    let ptx = match (&twin, image) {
        (Some(twin), _) => twin,
        (None, Image::Ptx(ptx)) => ptx,
        (None, Image::Cubin(_)) => return false,
    };
    let Some(counted) = session::instrument(ptx) else { return false };
    // SAFETY: as the caller promised.
    let loaded = unsafe { Load { kind, real, words }.fitted(&counted) };
    if let Err(reason) = &loaded {
        session::kernels(ptx).for_each(|kernel| session::note(kernel, reason));
    }
    loaded.is_ok()
}

pub unsafe fn load_module(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the first word points to the module.
    unsafe {
        let is_counted = guarded(|| load_counted(MODULE, real, *words));
        let status = if is_counted { SUCCESS } else { real.call(words) };
        after(status, || modules::add_module(words[0]))
    }
}

pub unsafe fn load_module_file(real: Real, words: &Words) -> i32 {
    // SAFETY: the second word is a path, and the image that is read from there ends with a NUL.
    unsafe {
        let from_memory = || {
            let mut image = std::fs::read(OsStr::from_bytes(text(words[1]).to_bytes())).ok()?;
            // The headers of a cubin that was cut short would lead past its end.
            str::from_utf8(&image).ok().filter(|text| !text.starts_with('\x7f'))?;
            image.push(0);
            let load = loader::beside(real.0, c"cuModuleLoadData")?;
            load_counted(MODULE, load, super::padded(&[words[0], image.as_ptr() as usize]))
                .then_some(SUCCESS)
        };
        let status = guarded(from_memory).unwrap_or_else(|| real.call(words));
        after(status, || modules::add_module(words[0]))
    }
}

pub unsafe fn load_library(real: Real, words: &Words) -> i32 {
    // SAFETY: the second word is an image, and after success the first points to the library.
    unsafe {
        let is_counted = guarded(|| load_counted(LIBRARY, real, *words));
        let status = if is_counted { SUCCESS } else { real.call(words) };
        after(status, || {
            // Not fat binaries: one that `lanecount cc` built has its own runtime to read it.
            if is_counted || Image::at(words[1]).is_some_and(Image::has_counters) {
                modules::add_library(words[0]);
            }
        })
    }
}

pub unsafe fn load_fat_binary(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the first word points to the module.
    unsafe { after(real.call(words), || modules::add_module(words[0])) }
}

pub unsafe fn load_library_file(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the first word points to the library.
    unsafe { after(real.call(words), || modules::add_library(words[0])) }
}

/// `KERNEL` is the position of the kernel among the arguments.
pub unsafe fn launch<const KERNEL: usize>(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the kernel is known to be one.
    unsafe { after(real.call(words), || modules::launched(Some(words[KERNEL]))) }
}

pub unsafe fn launch_graph(real: Real, words: &Words) -> i32 {
    // SAFETY: the call is the program's.
    unsafe { after(real.call(words), || modules::launched(None)) }
}

pub unsafe fn unload(real: Real, words: &Words) -> i32 {
    // SAFETY: the call is the program's, and its first word is what it unloads.
    unsafe {
        guarded(|| modules::remove(words[0]));
        real.call(words)
    }
}

fn after(status: i32, action: impl FnOnce()) -> i32 {
    if status == SUCCESS {
        guarded(action);
    }
    status
}
