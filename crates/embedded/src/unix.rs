//! Writes the libraries out when they are needed.

use std::path::{Path, PathBuf};
use std::{env, io};

use lanecount_hooks::{Hook, LIBC_CALLS, Library, hooks};

use crate::Link;
use crate::files::{HEADER, own_folder, unpack};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanecount_rt.a"));
const WRAPPERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanecount_wrappers.a"));
const CUDA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so"));
const HIP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libamdhip64.so"));
const HSA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libhsa-runtime64.so"));
const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanecount_jit.so"));

// The names under which programs ask for each. HIP 6 and later are AMD's own, on our HSA. The last
// name is for preloading: no program's own search path leads to another file of that name.
const HIP_NAMES: &[&str] = &["libamdhip64.so.5", "libamdhip64.so", "liblanecount_hip.so"];
const HSA_NAMES: &[&str] = &["libhsa-runtime64.so.1", "libhsa-runtime64.so", "liblanecount_hsa.so"];
const CUDA_NAMES: &[&str] =
    &["libcuda.so.1", "libcuda.so", "libcudart.so.12", "libcudart.so.13", "liblanecount_cuda.so"];

/// Writes the runtime into `folder`, and returns the linker's arguments for it. They go after the
/// program's own objects and libraries.
pub fn unpack_runtime(folder: &Path, link: Link) -> io::Result<Vec<String>> {
    unpack(&folder.join("liblanecount_rt.a"), RUNTIME)?;
    unpack(&folder.join("liblanecount_wrappers.a"), WRAPPERS)?;
    let is_wanted = |hook: &Hook| {
        hook.is_wrapped() && (link.may_call_driver || hook.library() != Library::CudaDriver)
    };
    let calls = hooks().into_iter().filter(is_wanted).map(|hook| hook.name);
    let wraps = calls.chain(LIBC_CALLS.map(String::from)).map(|name| format!("--wrap={name}"));
    // Another program would take a library's wrappers for its own.
    let hiding = link.may_be_library.then_some("--exclude-libs=liblanecount_wrappers.a");
    // Not by their paths, which hipcc would take for sources. Each of the two calls the other. The C
    // library held the last two apart before glibc 2.34.
    let own = ["-llanecount_wrappers", "-llanecount_rt"];
    let rest = hiding.into_iter().chain([own, own].concat()).chain(["-ldl", "-lpthread"]);
    Ok(wraps.chain([format!("-L{}", folder.display())]).chain(rest.map(String::from)).collect())
}

/// A folder that holds the runtime, its header, and `link.args` with the linker's arguments for it.
pub fn runtime_dir() -> io::Result<PathBuf> {
    let folder = cache_dir("runtime")?;
    unpack(&folder.join("lanecount.h"), HEADER)?;
    let quoted = unpack_runtime(&folder, Link { may_be_library: true, may_call_driver: true })?
        .into_iter()
        .map(|argument| format!("{argument:?}\n"));
    unpack(&folder.join("link.args"), quoted.collect::<String>().as_bytes())?;
    Ok(folder)
}

/// A folder that holds the emulator as `libhsa-runtime64`, `libamdhip64`, `libcuda` and `libcudart`.
pub fn emulator_dir() -> io::Result<PathBuf> {
    let folder = cache_dir("emulator")?;
    for (names, bytes) in [(HSA_NAMES, HSA), (HIP_NAMES, HIP), (CUDA_NAMES, CUDA)] {
        let (library, others) = (names[0], &names[1..]);
        unpack(&folder.join(library), bytes)?;
        others.iter().try_for_each(|name| link(library.as_ref(), &folder.join(name)))?;
    }
    Ok(folder)
}

/// Another name for `target`, in the cache. `name` must stand for that path alone.
pub fn link_to(target: &Path, name: &str) -> io::Result<PathBuf> {
    let path = cache_dir("links")?.join(name);
    link(target, &path).map(|()| path)
}

fn link(target: &Path, path: &Path) -> io::Result<()> {
    match fs_err::os::unix::fs::symlink(target, path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// The library that `run --jit` preloads, in a folder of its own.
pub fn preload_library() -> io::Result<PathBuf> {
    let library = cache_dir("jit")?.join("liblanecount_jit.so");
    unpack(&library, PRELOAD).map(|()| library)
}

/// That for Windows is only in `lanecount.exe`, so that building for Linux needs nothing of Windows.
pub fn windows_runtime(_scratch: &Path) -> io::Result<PathBuf> {
    let named = env::var_os("LANECOUNT_WINDOWS_RUNTIME").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).ok_or_else(|| {
        io::Error::other(
            "to link for Windows, set LANECOUNT_WINDOWS_RUNTIME to a copy of the folder that \
         `lanecount.exe print runtime-dir` names",
        )
    })
}

fn cache_dir(name: &str) -> io::Result<PathBuf> {
    let configured =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = configured.or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache =
        cache.ok_or_else(|| io::Error::other("there is no cache folder; set XDG_CACHE_HOME"))?;
    own_folder(&cache, name)
}
