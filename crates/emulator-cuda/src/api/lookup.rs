//! The driver's functions by their names, and what becomes of code that wants more than those.

use std::ffi::CString;

use lanecount_emulator_core::ffi::{Out, text};
use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_core::{Error, Result, system};

use super::{Status, calls};

const NEWEST: u32 = u32::MAX;
/// Those that have gained a version since CUDA 11, with the release that brought it.
const LATER_VERSIONS: [(&str, u32, &str); 5] = [
    ("cuCtxCreate", 12050, "_v4"),
    ("cuCtxCreate", 11040, "_v3"),
    ("cuCtxGetDevice", 13000, "_v2"),
    ("cuCtxGetDevice", 0, ""),
    ("cuGetProcAddress", 12000, "_v2"),
];
const COMPILERS: [&str; 3] = ["libnvrtc", "libnvvm", "libnvJitLink"];
/// These ship as machine code, on a runtime of their own.
const LIBRARIES: [&str; 9] =
    ["cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "npp", "cutensor"];

fn own_function(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: this library is loaded, for good. `dladdr` only fills `own`.
    unsafe {
        let mut own = std::mem::zeroed();
        libc::dladdr(own_function as *const _, &mut own);
        let library = libc::dlopen(own.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        Some(libc::dlsym(library, name.as_ptr()) as usize).filter(|&address| address != 0)
    }
}

/// It takes no lock of ours, since it takes the loader's.
fn look_up(name: Pointer, function: Out<usize>, release: u32, outcome: Option<Out<u32>>) -> Result {
    let name = text(&name)?;
    let later = LATER_VERSIONS.iter().find(|&&(base, since, _)| base == name && release >= since);
    let suffixes = later
        .map(|it| it.2)
        .into_iter()
        .chain((name != "cuGetProcAddress").then_some("_v2"))
        .chain([""]);
    let found = suffixes.into_iter().find_map(|suffix| own_function(&[name, suffix].concat()));
    let found = found.or_else(|| name.starts_with("cu").then(|| super::lacking::function(name))?);
    function.set(found.unwrap_or(0))?;
    outcome.map_or(found.map(drop).ok_or(Error::NotFound), |it| {
        it.offer(found.is_none().into());
        Ok(())
    })
}

calls! {
    unlocked cuGetProcAddress(name: Pointer, function: Out<usize>, release: u32) look_up(name, function, release, None);
    unlocked cuGetProcAddress_v2 | cudaGetDriverEntryPointByVersion | cudaGetDriverEntryPointByVersion_ptsz
        (name: Pointer, function: Out<usize>, release: u32, _: u64, outcome: Out<u32>) look_up(name, function, release, Some(outcome));
    unlocked cudaGetDriverEntryPoint | cudaGetDriverEntryPoint_ptsz(name: Pointer, function: Out<usize>, _: u64, outcome: Out<u32>)
        look_up(name, function, NEWEST, Some(outcome));
}

/// The files of the code that is on this thread's stack.
fn callers() -> Vec<String> {
    let mut frames = [std::ptr::null_mut(); 32];
    // SAFETY: both calls only fill what they are given, and a name lives as long as its library.
    unsafe {
        let depth = libc::backtrace(frames.as_mut_ptr(), frames.len() as _) as usize;
        let file = |&frame: &*mut _| {
            let mut found = std::mem::zeroed();
            (libc::dladdr(frame, &mut found) != 0)
                .then(|| std::ffi::CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned())
        };
        frames[..depth].iter().filter_map(file).collect()
    }
}

/// NVIDIA's own runtime starts with this call, whose tables are not published.
#[unsafe(no_mangle)]
extern "C" fn cuGetExportTable() -> Status {
    // The compilers ask for the driver's cache, and do without.
    if callers().iter().any(|file| COMPILERS.iter().any(|name| file.contains(name))) {
        return Error::NotSupported as Status;
    }
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    match LIBRARIES.iter().find(|name| maps.contains(&format!("/lib{name}"))) {
        Some(name) => system::refuse(format_args!(
            "the program uses lib{name}, which ships as machine code and cannot run here; leave out \
             the tests that need it, or run them on a GPU"
        )),
        None => system::refuse(
            "the program or a library of its has CUDA's static runtime, which works only with NVIDIA's \
             driver; build and link it with `lanecount cc --emulate`",
        ),
    }
}
