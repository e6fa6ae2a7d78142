//! The hooks on HIP's modules. Each is safe to call with the arguments of the call it is for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use lanecount_hooks::Call;

use super::image::Image;
use super::{Real, SUCCESS, Words, guarded, loader, modules, padded, runtime, text};
use crate::twins;

/// Loads the twin of `image` in its place, and returns whether that worked.
///
/// # Safety
/// `words` are arguments for `load`, with an image second.
unsafe fn load_twin(load: Real, mut words: Words, image: &[u8]) -> bool {
    let Some(twin) = twins::find_code(image) else { return false };
    // Never freed: HIP may read it again for as long as the module lives.
    words[1] = twin.leak().as_ptr() as usize;
    // SAFETY: only the image differs.
    unsafe { load.call(&words) == SUCCESS }
}

/// # Safety
/// `words` are arguments for `real`, whose first points to the module.
unsafe fn finish(real: Real, words: &Words, is_loaded: bool) -> i32 {
    // SAFETY: as the caller promised.
    unsafe {
        let status = if is_loaded { SUCCESS } else { real.call(words) };
        if status == SUCCESS {
            let call = Call { out: words[0], is_hip: 1, ..Call::default() };
            guarded(|| modules::watch(runtime::loaded_module, call));
        }
        status
    }
}

pub unsafe fn load_module(real: Real, words: &Words) -> i32 {
    // SAFETY: the second word is an image.
    unsafe {
        let twin = || Image::at(words[1]).is_some_and(|it| load_twin(real, *words, it.bytes()));
        finish(real, words, guarded(twin))
    }
}

pub unsafe fn load_module_file(real: Real, words: &Words) -> i32 {
    // SAFETY: the second word is a path.
    unsafe {
        let twin = || {
            let image = std::fs::read(OsStr::from_bytes(text(words[1]).to_bytes())).ok()?;
            let load = loader::beside(real.0, c"hipModuleLoadData")?;
            Some(load_twin(load, padded(&[words[0]]), &image))
        };
        finish(real, words, guarded(twin) == Some(true))
    }
}
