//! The runtime and the emulator, carried inside the binary so that it is all there is to install.

mod files;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};

pub use files::WINDOWS_RUNTIME;
pub use system::*;

/// What is known of a link that the runtime goes into.
#[derive(Clone, Copy)]
pub struct Link {
    pub may_be_library: bool,
    /// Whether its own objects may call the CUDA driver.
    pub may_call_driver: bool,
}

/// LLVM's runtime has no way to spell a `%`, so such a folder is named through a link. That stays,
/// since a process may outlive the run.
pub fn without_percent(folder: &Path) -> io::Result<PathBuf> {
    let name = folder.as_os_str().as_encoded_bytes();
    if !name.contains(&b'%') {
        return Ok(folder.into());
    }
    let link = link_to(
        folder,
        &format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(name)),
    )?;
    if link.as_os_str().as_encoded_bytes().contains(&b'%') {
        return Err(io::Error::other(
            "the profiles' folder has a `%` in its path, and so has the cache; set XDG_CACHE_HOME to a folder without",
        ));
    }
    Ok(link)
}
