//! Finds the profiles in a folder, and keeps `run` from folding them meanwhile.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::files::TEMPORARY_PREFIX;
use crate::{indexed, raw};

const EXTENSIONS: [&str; 3] = ["profraw", "profdata", "proftext"];
/// Each takes a file descriptor. Deeper folders are those of labels, whose fold locks their parent.
const MOST_LOCKS: usize = 256;

/// `path` itself if it is no folder. Otherwise the files under it, sorted, that have a profile's
/// extension or start as a profile does.
pub fn find_profiles(path: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    find_files(path, is_profile)
}

/// The same for files of any kind.
pub fn find_files(
    path: impl AsRef<Path>,
    is_wanted: fn(&Path) -> bool,
) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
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
            _ => entry.file_type().is_file() && is_wanted(entry.path()),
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

fn is_profile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    // macOS leaves a `._` file beside each that it copies.
    if name.starts_with(TEMPORARY_PREFIX.as_bytes()) || name.starts_with(b"._") {
        return false;
    }
    if path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known)) {
        return true;
    }
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)) {
        Ok(_) => {
            [raw::MAGIC, indexed::MAGIC].iter().any(|it| start.starts_with(&it.to_le_bytes()))
                || crate::read::starts_as_text(&start)
        }
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// While it lives, no fold changes the folders. Where files cannot be locked, it does nothing.
pub struct FolderLock {
    _folders: Vec<File>,
}

impl FolderLock {
    pub fn for_reading<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Self {
        let entries = paths.into_iter().flat_map(|path| WalkDir::new(path).follow_links(true));
        let folders = entries.flatten().filter(|entry| entry.file_type().is_dir());
        let mut folders: Vec<PathBuf> = folders.map(|it| crate::real_path(it.path())).collect();
        // A fold locks a folder before those in it, and so must we.
        folders.sort_by_key(|folder| folder.components().count());
        let lock = |path: &PathBuf| File::open(path).ok().filter(|it| it.lock_shared().is_ok());
        Self { _folders: folders.iter().take(MOST_LOCKS).filter_map(lock).collect() }
    }
}
