//! The hooks on NVRTC. Each is safe to call with the arguments of the call it is for.
//!
//! A program is compiled as was asked, and then a copy of it our way for its twin.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use super::image::Image;
use super::{Real, SUCCESS, Words, guarded, loader, text};
use crate::dialogue::{self, Source};
use crate::{session, twins};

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

/// A program's sources, and the expressions whose templates it must instantiate.
type Given = (Vec<Source>, Vec<CString>);

static GIVEN: Mutex<BTreeMap<usize, Given>> = Mutex::new(BTreeMap::new());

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
            let _ = GIVEN.lock().map(|mut it| {
                it.insert(*(program as *const usize), (sources.collect(), Vec::new()))
            });
        }
        status
    }
}

pub unsafe fn add_name(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the second word is known to be a string.
    unsafe {
        let status = real.call(words);
        if let Some((_, names)) = GIVEN.lock().ok().as_mut().and_then(|it| it.get_mut(&words[0])) {
            names.extend((status == SUCCESS).then(|| text(words[1]).into()));
        }
        status
    }
}

pub unsafe fn destroy(real: Real, words: &Words) -> i32 {
    // SAFETY: the first word is null or points to a program.
    unsafe {
        if let Some(program) = (words[0] as *const usize).as_ref() {
            let _ = GIVEN.lock().map(|mut sources| sources.remove(program));
        }
        real.call(words)
    }
}

pub unsafe fn compile(real: Real, words: &Words) -> i32 {
    let program = Program { compile: real, handle: words[0] };
    // SAFETY: the others are the number of options and their address.
    unsafe {
        let options: Vec<&CStr> = texts(words[2], words[1]).collect();
        let status = real.call(words);
        if status == SUCCESS {
            guarded(|| program.pair_with(&program.compile_twin(&options)?));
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
        let (sources, names) = GIVEN.lock().ok()?.get(&self.handle)?.clone();
        let options: Vec<String> =
            options.iter().map(|it| it.to_str().ok().map(Into::into)).collect::<Option<_>>()?;
        if options.iter().any(|option| PASSED_OVER.contains(&option.trim_start_matches('-'))) {
            return None;
        }
        let twin = session::twin("twin", &dialogue::Program { sources, options }, |it| {
            self.attempt(it, &names).unwrap_or_default()
        });
        String::from_utf8(twin?).ok()
    }

    /// Compiles another program with the same NVRTC. Returns its log, and its PTX if it has any.
    fn attempt(&self, program: &dialogue::Program, names: &[CString]) -> Option<Vec<Vec<u8>>> {
        let strings = |texts: Vec<&[u8]>| {
            texts.into_iter().map(|it| CString::new(it).ok()).collect::<Option<Vec<_>>>()
        };
        let texts = strings(program.sources.iter().map(|it| &it.text[..]).collect())?;
        let files = strings(program.sources.iter().map(|it| it.name.as_bytes()).collect())?;
        let options = strings(program.options.iter().map(|it| it.as_bytes()).collect())?;
        let [texts, files, options] = [&texts, &files, &options]
            .map(|all| Vec::from_iter(all.iter().map(|it| it.as_ptr() as usize)));
        let function = |name| loader::beside(self.compile.0, name);
        // SAFETY: each call gets what `nvrtc.h` says, and the strings outlive the program.
        unsafe {
            let headers =
                [texts.len() - 1, texts[1..].as_ptr() as usize, files[1..].as_ptr() as usize];
            let handle = function(c"nvrtcCreateProgram")?
                .get(&[&[texts[0], files[0]], &headers[..]].concat())?;
            for name in names {
                function(c"nvrtcAddNameExpression")?.call(&[handle, name.as_ptr() as usize]);
            }
            let status = self.compile.call(&[handle, options.len(), options.as_ptr() as usize]);
            let other = Self { handle, ..*self };
            let log =
                other.result(c"nvrtcGetProgramLogSize", c"nvrtcGetProgramLog").unwrap_or_default();
            let ptx = other.ptx().filter(|_| status == SUCCESS);
            function(c"nvrtcDestroyProgram")?.call(&[&raw const handle as usize]);
            Some([log].into_iter().chain(ptx.map(Vec::from)).collect())
        }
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
