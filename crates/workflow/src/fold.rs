//! Keeps a folder small: one raw profile for each target and layout, and one for each host binary.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use lanecount_profile::merge::{Input, merge};
use lanecount_profile::{Flags, Profile, raw, write_atomically};

const FOLDED: &str = ".folded.profraw";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The file name's first part: a target, or `host`.
    side: String,
    is_v11: bool,
    flags: Flags,
    binaries: BTreeSet<Vec<u8>>,
}

/// Folds the files with `token` in their names into those of earlier runs, and returns how many
/// there were. Other files may still be rewritten by their processes, and are left alone.
pub fn fold(folder: &Path, token: &str) -> io::Result<usize> {
    // Without the lock, as on some network file systems, each run folds only its own files.
    let lock = std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let mut groups = BTreeMap::<Kind, Vec<PathBuf>>::new();
    let mut own = 0;
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        own += usize::from(name.contains(token));
        if name.contains(token) || (lock.is_ok() && name.ends_with(FOLDED)) {
            // What cannot be read stays for `report` to name.
            if let Some(kind) = kind_of(&name, &fs_err::read(&path)?) {
                groups.entry(kind).or_default().push(path);
            }
        }
    }
    for (number, (kind, paths)) in groups.iter().enumerate() {
        fold_group(kind, paths, &folder.join(format!("{}.{number}.{token}{FOLDED}", kind.side)))?;
    }
    Ok(own)
}

fn kind_of(name: &str, bytes: &[u8]) -> Option<Kind> {
    let Profile { flags, binary_ids, .. } = Profile::parse(bytes).ok()?;
    let side = name.split('.').next()?.into();
    Some(Kind { side, is_v11: bytes.get(8) == Some(&11), flags, binaries: binary_ids })
}

fn fold_group(kind: &Kind, paths: &[PathBuf], folded: &Path) -> io::Result<()> {
    let (first, rest) = paths.split_first().expect("a group is made for a file");
    if !rest.is_empty() {
        let merged = merge(&paths.iter().map(Input::new).collect::<Vec<_>>(), None, || ());
        if !merged.failures.is_empty() || !merged.warnings.is_empty() {
            return Ok(());
        }
        let version = if kind.is_v11 { raw::Version::V11 } else { raw::Version::V10 };
        write_atomically(first, raw::write(&merged.profile, version))?;
        rest.iter().try_for_each(fs_err::remove_file)?;
    }
    fs_err::rename(first, folded)
}
