//! The hooks on NVRTC. Each is safe to call with the arguments of the call it is for.
//!
//! A program is compiled twice: first our way for its twin, then as was asked. Only the second
//! result, with its log, is left for the caller.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use super::image::Image;
use super::{Real, SUCCESS, Words, guarded, loader, text};
use crate::session;
use crate::twins::{self, Source};

/// With one of these, the result is linked before it is loaded, or the CuPy hook does not want it.
const PASSED_OVER: &[&str] = &[
    "rdc=true",
    "relocatable-device-code=true",
    "dc",
    "device-c",
    "dlto",
    "dlink-time-opt",
    "optix-ir",
    "DLANECOUNT_PASS_OVER",
];
/// A source with marks says by itself what is to be counted, so it can stay optimised.
const MARK: &str = "// lanecount-mark ";

/// The main source comes first.
static SOURCES: Mutex<BTreeMap<usize, Vec<Source>>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `address` is that of `count` strings. Only the low half of `count` counts, as it is an `int`.
unsafe fn texts<'a>(address: usize, count: usize) -> impl Iterator<Item = &'a CStr> {
    let count = if address == 0 { 0 } else { count as i32 };
    // SAFETY: as the caller promised.
    (0..count).map(move |index| unsafe { text(*(address as *const usize).offset(index as isize)) })
}

pub unsafe fn create(real: Real, words: &Words) -> i32 {
    let &[program, source, name, count, headers, names, ..] = words;
    // SAFETY: after success, all of these are known to be what `nvrtc.h` says.
    unsafe {
        let status = real.call(words);
        if status == SUCCESS {
            let name = if text(name).is_empty() { c"default_program" } else { text(name) };
            let all = [(name, text(source))]
                .into_iter()
                .chain(texts(names, count).zip(texts(headers, count)));
            let sources = all.map(|(name, text)| Source {
                name: name.to_string_lossy().into(),
                text: text.to_bytes().into(),
            });
            let _ = SOURCES
                .lock()
                .map(|mut it| it.insert(*(program as *const usize), sources.collect()));
        }
        status
    }
}

pub unsafe fn destroy(real: Real, words: &Words) -> i32 {
    // SAFETY: the first word is null or points to a program.
    unsafe {
        if let Some(program) = (words[0] as *const usize).as_ref() {
            let _ = SOURCES.lock().map(|mut sources| sources.remove(program));
        }
        real.call(words)
    }
}

pub unsafe fn compile(real: Real, words: &Words) -> i32 {
    let program = Program { compile: real, handle: words[0] };
    // SAFETY: the others are the number of options and their address.
    unsafe {
        let options: Vec<&CStr> = texts(words[2], words[1]).collect();
        let twin = guarded(|| program.compile_twin(&options));
        let status = real.call(words);
        if let Some(twin) = twin.filter(|_| status == SUCCESS) {
            guarded(|| program.pair_with(&twin));
        }
        status
    }
}

struct Program {
    compile: Real,
    handle: usize,
}

impl Program {
    fn compile_twin(&self, options: &[&CStr]) -> Option<String> {
        let sources = SOURCES.lock().ok()?.get(&self.handle)?.clone();
        let options: Vec<&str> =
            options.iter().map(|it| it.to_str().ok()).collect::<Option<_>>()?;
        if options.iter().any(|option| PASSED_OVER.contains(&option.trim_start_matches('-'))) {
            return None;
        }
        let has_marks = String::from_utf8_lossy(&sources[0].text).contains(MARK);
        let unoptimised = (!has_marks && !session::keeps_optimisation()).then_some("-G");
        let mut attempts = unoptimised.into_iter().chain(["-lineinfo"]);
        let twin = attempts.find_map(|flag| self.compile_to_ptx(&options, flag))?;
        twins::with_files(twin, &sources).ok()
    }

    fn compile_to_ptx(&self, options: &[&str], flag: &str) -> Option<String> {
        // A precompiled header belongs to the program's own options. Machine code is not needed.
        let is_kept = |option: &&&str| {
            let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
            !["pch", "use-pch", "create-pch", "dopt"].contains(&name)
        };
        let options = options.iter().filter(is_kept).chain([&flag]);
        let options =
            options.map(|option| match option.contains("arch") || option.starts_with("sm_") {
                true if !option.contains('/') => {
                    CString::new(option.replace("sm_", "compute_")).ok()
                }
                _ => CString::new(*option).ok(),
            });
        let options: Vec<CString> = options.collect::<Option<_>>()?;
        let addresses: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is alive, since its creation was seen and its destruction was not.
        let status = unsafe {
            self.compile.call(&[self.handle, addresses.len(), addresses.as_ptr() as usize])
        };
        (status == SUCCESS).then(|| self.ptx()).flatten()
    }

    /// The program would miss a kernel that the twin lacks.
    fn pair_with(&self, twin: &str) -> Option<()> {
        // A result that NVRTC took from the driver's cache may come without its PTX.
        let ptx = self.ptx().unwrap_or_default();
        session::kernels(&ptx)
            .all(|kernel| session::kernels(twin).any(|it| it == kernel))
            .then_some(())?;
        if !ptx.is_empty() {
            twins::keep(ptx.as_bytes(), twin);
        }
        let cubin = self.result(c"nvrtcGetCUBINSize", c"nvrtcGetCUBIN")?;
        // SAFETY: NVRTC has written a whole cubin.
        twins::keep(unsafe { Image::at(cubin.as_ptr() as usize) }?.bytes(), twin);
        Some(())
    }

    fn ptx(&self) -> Option<String> {
        let bytes = self.result(c"nvrtcGetPTXSize", c"nvrtcGetPTX")?;
        Some(CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.into())
    }

    fn result(&self, get_size: &CStr, get: &CStr) -> Option<Vec<u8>> {
        let mut size = 0_usize;
        // SAFETY: each takes the program and a place for its answer, whose size the first gives.
        unsafe {
            let call = |name, answer| {
                Some(loader::beside(self.compile.0, name)?.call(&[self.handle, answer]))
            };
            call(get_size, &raw mut size as usize)?;
            let mut bytes = vec![0_u8; size];
            (size > 0 && call(get, bytes.as_mut_ptr() as usize)? == SUCCESS).then_some(bytes)
        }
    }
}
