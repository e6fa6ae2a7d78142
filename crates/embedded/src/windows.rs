//! None of the libraries can be built for Windows.

use std::io;
use std::path::{Path, PathBuf};

fn absent<T>(what: &str) -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, format!("there is no {what} for Windows")))
}

pub fn unpack_runtime(_: &Path, _: crate::Link) -> io::Result<Vec<String>> {
    absent("runtime")
}

pub fn runtime_dir() -> io::Result<PathBuf> {
    absent("runtime")
}

pub fn emulator_dir() -> io::Result<PathBuf> {
    absent("emulator")
}

pub fn preload_library() -> io::Result<PathBuf> {
    absent("`--jit`")
}

pub fn link_to(_: &Path, _: &str) -> io::Result<PathBuf> {
    absent("way to name a folder with `%`")
}
