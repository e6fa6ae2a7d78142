//! Keeps a folder small: one raw profile for each target and layout, and one for each host binary.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use lanecount_profile::merge::{Failure, Input, merge};
use lanecount_profile::{name_hash, raw, write_atomically};

const FOLDED: &str = ".folded.profraw";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The file name's first part: a target, or `host`.
    side: String,
    outline: raw::Outline,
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
        if let Ok(outline) = raw::Outline::read(&path) {
            let side = name.split('.').next().unwrap_or_default().into();
            groups.entry(Kind { side, outline }).or_default().push(path);
        }
    }
    groups.into_iter().try_for_each(|(kind, paths)| fold_group(&kind, paths, token))?;
    Ok(fresh.len() + in_labels)
}

fn fold_group(kind: &Kind, mut paths: Vec<PathBuf>, token: &str) -> io::Result<()> {
    let mut sum = None;
    if paths.len() > 1 {
        let merged = merge(&paths.iter().map(Input::new).collect::<Vec<_>>(), None, || ());
        for failure in &merged.failures {
            let Failure::Unreadable(error) = failure else { return Ok(()) };
            paths.retain(|path| *path != error.path);
        }
        if !merged.warnings.is_empty() {
            return Ok(());
        }
        sum = Some(merged.profile);
    }
    let Some((first, rest)) = paths.split_first() else { return Ok(()) };
    if let Some(sum) = sum {
        write_atomically(first, raw::write(&sum, kind.outline.version))?;
        rest.iter().try_for_each(fs_err::remove_file)?;
    }
    let name = first.file_name().unwrap_or_default().as_encoded_bytes();
    if name.ends_with(FOLDED.as_bytes()) {
        return Ok(());
    }
    let folded = format!("{}.{}.{token}{FOLDED}", kind.side, name_hash(name));
    fs_err::rename(first, first.with_file_name(folded))
}

#[cfg(test)]
mod tests {
    use lanecount_profile::{Profile, Record};

    use super::*;

    #[test]
    fn a_damaged_file_stays_and_stops_no_other() {
        let mut profile = Profile::default();
        profile.records.push(Record { name: "f".into(), counts: vec![3], ..Record::default() });
        profile.device.programs.insert("program".into());
        let whole = raw::write(&profile, raw::Version::V10);
        let mut flipped = whole.clone();
        flipped[whole.windows(7).position(|text| text == b"program").unwrap()] ^= 1;

        let folder = tempfile::tempdir().unwrap();
        let files =
            [("x.a", &flipped[..]), ("x.b", &whole), ("x.c", &whole[..99]), ("x.d", &whole)];
        for (name, bytes) in files {
            fs_err::write(folder.path().join(name), bytes).unwrap();
        }
        fold(folder.path(), "token", &|_| true).unwrap();

        let left = lanecount_profile::find_profiles(folder.path()).unwrap();
        let [sum, first_damaged, second_damaged] = &left[..] else { panic!("{left:?}") };
        assert_eq!(Profile::read(sum).unwrap().records[0].counts, [6]);
        assert!(first_damaged.ends_with("x.a") && second_damaged.ends_with("x.c"));
    }
}
