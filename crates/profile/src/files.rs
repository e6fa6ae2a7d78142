//! Profiles on disk: writing them whole, and finding them.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const TEMPORARY_PREFIX: &str = ".lanecount-";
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
        Some(known.canonicalize().ok()?.join(rest))
    };
    crate::coverage::remove_dots(&path.ancestors().find_map(resolve).unwrap_or(path.clone()))
}

/// `path` itself if it is no folder. Otherwise every file under it, sorted, except the temporary
/// ones of [`write_atomically`]. As for llvm-profdata, a file's name does not matter.
pub fn find_profiles(path: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
    for entry in walk {
        let entry = match entry {
            // A link to nothing, or a folder that was removed meanwhile.
            Err(error) if error.depth() > 0 && is_not_found(&error) => continue,
            // The caller names `path`.
            Err(error) if error.depth() == 0 && is_not_found(&error) => {
                return Err(error.into_io_error().unwrap_or(io::ErrorKind::NotFound.into()));
            }
            entry => entry?,
        };
        let is_wanted = match entry.depth() {
            0 => !entry.file_type().is_dir(),
            _ => entry.file_type().is_file() && !is_temporary(entry.file_name()),
        };
        if is_wanted {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

fn is_not_found(error: &walkdir::Error) -> bool {
    error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn is_temporary(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(TEMPORARY_PREFIX.as_bytes()) && name.ends_with(TEMPORARY_SUFFIX.as_bytes())
}
