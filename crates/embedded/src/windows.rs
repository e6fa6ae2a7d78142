//! Writes the runtime and the emulator's HIP out when they are needed.

use std::path::{Path, PathBuf};
use std::{env, io};

use crate::files::{HEADER, WINDOWS_RUNTIME, own_folder, unpack};

const RUNTIME: [&[u8]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/lanecount_rt.obj")),
    include_bytes!(concat!(env!("OUT_DIR"), "/lanecount_imports.lib")),
];
const HIP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/amdhip64.dll"));

fn unsupported<T>(message: &str) -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, message))
}

pub fn unpack_runtime(_: &Path, _: crate::Link) -> io::Result<Vec<String>> {
    unsupported("lanecount.exe has no runtime for Linux programs")
}

/// Returns the folder that holds [`WINDOWS_RUNTIME`].
pub fn windows_runtime(scratch: &Path) -> io::Result<PathBuf> {
    for (name, bytes) in WINDOWS_RUNTIME.into_iter().zip(RUNTIME) {
        unpack(&scratch.join(name), bytes)?;
    }
    Ok(scratch.into())
}

/// A folder that holds the runtime, its header, and `link.args` with the linker's arguments for it.
pub fn runtime_dir() -> io::Result<PathBuf> {
    let folder = windows_runtime(&cache_dir("runtime")?)?;
    unpack(&folder.join("lanecount.h"), HEADER)?;
    let quoted = WINDOWS_RUNTIME.map(|name| format!("\"{}\"\n", folder.join(name).display()));
    unpack(&folder.join("link.args"), quoted.concat().as_bytes())?;
    Ok(folder)
}

/// A folder that holds the emulator as `amdhip64.dll`.
pub fn emulator_dir() -> io::Result<PathBuf> {
    let folder = cache_dir("emulator")?;
    unpack(&folder.join("amdhip64.dll"), HIP).map(|()| folder)
}

pub fn preload_library() -> io::Result<PathBuf> {
    unsupported("`--jit` is not supported on Windows")
}

pub fn link_to(_: &Path, _: &str) -> io::Result<PathBuf> {
    unsupported(
        "the profiles' folder has a `%` in its path, which LLVM cannot spell; choose another with -o",
    )
}

fn cache_dir(name: &str) -> io::Result<PathBuf> {
    let cache = env::var_os("LOCALAPPDATA").filter(|folder| !folder.is_empty());
    let cache =
        cache.ok_or_else(|| io::Error::other("there is no cache folder; set LOCALAPPDATA"))?;
    own_folder(cache.as_ref(), name)
}
