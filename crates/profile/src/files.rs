//! Writing files whole, and naming them.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) const TEMPORARY_PREFIX: &str = ".lanecount-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// Replaces the file at `path` in one step, so that a reader sees the old bytes or the new ones.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let path = path.as_ref();
    // Renaming onto a device or a pipe, such as /dev/null, would replace it.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, bytes);
    }
    // Likewise, a link stays a link.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .suffix(TEMPORARY_SUFFIX)
        .rand_bytes(12)
        // With the permissions of an ordinary file, not those of a temporary one.
        .make_in(path.parent().unwrap_or(path), |name| File::create_new(name))?;
    file.as_file_mut().write_all(bytes.as_ref())?;
    file.persist(path)?;
    Ok(())
}

/// The one name by which a file is known, whichever links lead to it. It need not exist.
pub fn real_path(path: impl AsRef<Path>) -> PathBuf {
    let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
    let resolve = |known: &Path| {
        let rest = path.strip_prefix(known).ok()?;
        // Without the `\\?\` that Windows would put before it.
        Some(dunce::canonicalize(known).ok()?.join(rest))
    };
    crate::coverage::remove_dots(&path.ancestors().find_map(resolve).unwrap_or(path.clone()))
}
