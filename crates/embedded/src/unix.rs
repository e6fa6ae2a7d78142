//! Writes the libraries out when they are needed.

use std::path::{Path, PathBuf};
use std::{env, io};

use lanecount_profile::write_atomically;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanecount_rt.a"));
const HEADER: &[u8] = include_bytes!("../../runtime/include/lanecount.h");
const WRAPS: &str = include_str!(concat!(env!("OUT_DIR"), "/wraps.txt"));
const EMULATOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libamdhip64.so"));
const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanecount_jit.so"));

/// The names under which programs ask for HIP, by the release that they were linked against.
const HIP_NAMES: [&str; 4] =
    ["libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"];

/// Writes the runtime into `folder`, and returns the linker's arguments for it. They go after the
/// program's own objects and libraries.
pub fn unpack_runtime(folder: &Path) -> io::Result<Vec<String>> {
    unpack(&folder.join("liblanecount_rt.a"), RUNTIME)?;
    let wraps = WRAPS.lines().map(String::from);
    // Not by its path, which hipcc would take for a source. The C library held the other two apart
    // before glibc 2.34.
    let libraries = ["-llanecount_rt", "-ldl", "-lpthread"].map(String::from);
    Ok(wraps.chain([format!("-L{}", folder.display())]).chain(libraries).collect())
}

/// A folder that holds the runtime, its header, and `link.args` with the linker's arguments for it.
pub fn runtime_dir() -> io::Result<PathBuf> {
    let folder = cache_dir("runtime")?;
    unpack(&folder.join("lanecount.h"), HEADER)?;
    let quoted = unpack_runtime(&folder)?.into_iter().map(|argument| format!("{argument:?}\n"));
    unpack(&folder.join("link.args"), quoted.collect::<String>().as_bytes())?;
    Ok(folder)
}

/// A folder that holds the emulator as `libamdhip64`.
pub fn emulator_dir() -> io::Result<PathBuf> {
    let folder = cache_dir("emulator")?;
    let [library, versioned @ ..] = HIP_NAMES;
    unpack(&folder.join(library), EMULATOR)?;
    for name in versioned {
        match fs_err::os::unix::fs::symlink(library, folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(folder)
}

/// The library that `run --jit` preloads, in a folder of its own.
pub fn preload_library() -> io::Result<PathBuf> {
    let library = cache_dir("jit")?.join("liblanecount_jit.so");
    unpack(&library, PRELOAD).map(|()| library)
}

/// Named by its contents, so that two releases never share a file.
fn cache_dir(name: &str) -> io::Result<PathBuf> {
    let configured =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = configured.or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache =
        cache.ok_or_else(|| io::Error::other("there is no cache folder; set XDG_CACHE_HOME"))?;
    let folder = cache.join("lanecount").join(env!("EMBEDDED_ID")).join(name);
    fs_err::create_dir_all(&folder)?;
    Ok(folder)
}

fn unpack(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() { Ok(()) } else { write_atomically(path, bytes) }
}
