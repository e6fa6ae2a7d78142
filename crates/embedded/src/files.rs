//! Where the libraries are written out.

use std::io;
use std::path::{Path, PathBuf};

use lanecount_profile::write_atomically;

pub const HEADER: &[u8] = include_bytes!("../../runtime/include/lanecount.h");
/// The runtime for Windows. A link takes both, after the program's own inputs.
pub const WINDOWS_RUNTIME: [&str; 2] = ["lanecount_rt.obj", "lanecount_imports.lib"];

/// Named by its contents, so that two releases never share a file.
pub fn own_folder(cache: &Path, name: &str) -> io::Result<PathBuf> {
    let folder = cache.join("lanecount").join(env!("EMBEDDED_ID")).join(name);
    fs_err::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn unpack(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    // Another process may have been first, and Windows replaces no file that is in use.
    write_atomically(path, bytes).or_else(|error| if path.exists() { Ok(()) } else { Err(error) })
}
