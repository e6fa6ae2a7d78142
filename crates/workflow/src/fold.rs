//! Keeps a folder small: one raw profile for each target and layout, and one for each host binary.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use lanecount_profile::merge::{Input, merge};
use lanecount_profile::{Flags, Profile, name_hash, raw, write_atomically};

const FOLDED: &str = ".folded.profraw";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The file name's first part: a target, or `host`.
    side: String,
    is_v11: bool,
    flags: Flags,
    binaries: BTreeSet<Vec<u8>>,
}

/// Folds the files whose names `is_final` picks into those that were folded before, and returns how
/// many there were. Other files may still be rewritten by their processes, and are left alone.
pub fn fold(folder: &Path, token: &str, is_final: &dyn Fn(&str) -> bool) -> io::Result<usize> {
    // Without the lock, as on some network file systems, each run folds only its own files.
    let lock = std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let (mut folded, mut fresh, mut in_labels) = (Vec::new(), Vec::new(), 0);
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            in_labels += fold(&entry.path(), token, is_final).unwrap_or(0);
        } else if name.ends_with(FOLDED) {
            folded.extend((lock.is_ok() || name.contains(token)).then_some(name));
        } else if is_final(&name) {
            fresh.push(name);
        }
    }

    // An earlier fold's file comes first in its group, and so keeps its name.
    let mut groups = BTreeMap::<Kind, Vec<PathBuf>>::new();
    for name in folded.iter().filter(|_| !fresh.is_empty()).chain(&fresh) {
        let path = folder.join(name);
        // What cannot be read stays for `report` to name.
        if let Some(kind) = kind_of(name, &fs_err::read(&path)?) {
            groups.entry(kind).or_default().push(path);
        }
    }
    groups.iter().try_for_each(|(kind, paths)| fold_group(kind, paths, token))?;
    Ok(fresh.len() + in_labels)
}

fn kind_of(name: &str, bytes: &[u8]) -> Option<Kind> {
    let Profile { flags, binary_ids, .. } = Profile::parse(bytes).ok()?;
    let side = name.split('.').next()?.into();
    Some(Kind { side, is_v11: bytes.get(8) == Some(&11), flags, binaries: binary_ids })
}

fn fold_group(kind: &Kind, paths: &[PathBuf], token: &str) -> io::Result<()> {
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
    let name = first.file_name().unwrap_or_default().as_encoded_bytes();
    if name.ends_with(FOLDED.as_bytes()) {
        return Ok(());
    }
    let folded = format!("{}.{}.{token}{FOLDED}", kind.side, name_hash(name));
    fs_err::rename(first, first.with_file_name(folded))
}
