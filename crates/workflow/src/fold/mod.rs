//! Keeps a folder small: one raw profile for each target and layout, and one for each host binary.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use lanecount_profile::merge::{Failure, Input, merge_each_once};
use lanecount_profile::{Profile, Writer, journal, name_hash, raw, write_atomically};

mod journals;

const FOLDED: &str = ".folded.profraw";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The file name's first part: a target, or `host`.
    side: String,
    outline: raw::Outline,
}

/// Folds the files whose names `is_final` picks into those that were folded before, and returns how
/// many there were. A file that its process may still replace is left alone.
pub fn fold(folder: &Path, token: &str, is_final: &dyn Fn(&str) -> bool) -> io::Result<usize> {
    // Without the lock, as on some network file systems, each run folds only its own files.
    let lock = std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    journals::recover(folder, token)?;
    let (mut folded, mut fresh, mut in_labels) = (Vec::new(), Vec::new(), 0);
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            in_labels += fold(&entry.path(), token, is_final).unwrap_or(0);
        } else if name.ends_with(FOLDED) {
            folded.extend((lock.is_ok() || name.contains(token)).then_some(name));
        } else if is_final(&name) && !name.starts_with(journal::PREFIX) {
            fresh.push(name);
        }
    }

    let written = fresh.len() + in_labels;
    // What cannot be read stays for `report` to name.
    fresh.retain(|name| {
        Profile::read(folder.join(name)).is_ok_and(|it| it.origin.writer != Writer::Running)
    });

    // An earlier fold's file comes first in its group, and so keeps its name.
    let mut groups = BTreeMap::<Kind, Vec<Input>>::new();
    for name in folded.iter().filter(|_| !fresh.is_empty()).chain(&fresh) {
        let path = folder.join(name);
        if let Ok(outline) = raw::Outline::read(&path) {
            let side = name.split('.').next().unwrap_or_default().into();
            groups.entry(Kind { side, outline }).or_default().push(Input::new(path));
        }
    }
    groups.into_iter().try_for_each(|(kind, inputs)| fold_group(&kind, &inputs, token))?;
    Ok(written)
}

fn is_folded(input: &Input) -> bool {
    input.path.as_os_str().as_encoded_bytes().ends_with(FOLDED.as_bytes())
}

/// The sum names its parts, so it does no harm if they are not all removed.
fn fold_group(kind: &Kind, all: &[Input], token: &str) -> io::Result<()> {
    if all.iter().all(is_folded) {
        return Ok(());
    }
    let mut parts = all.to_vec();
    let Ok(mut sum) = merge_each_once(&mut parts, |it| !is_folded(it), None, || ()) else {
        return Ok(());
    };
    let is_damaged = |failure: &Failure| matches!(failure, Failure::Unreadable(_));
    if !sum.warnings.is_empty() || !sum.failures.iter().all(is_damaged) {
        return Ok(());
    }
    sum.record_origin(&parts, Writer::Fold);
    let damaged: Vec<&Path> = sum.failures.iter().filter_map(Failure::left_out).collect();
    let added: Vec<&Input> = all.iter().filter(|it| !damaged.contains(&&*it.path)).collect();
    let Some(first) = added.first() else { return Ok(()) };

    let number = name_hash(first.path.as_os_str().as_encoded_bytes());
    let new = first.path.with_file_name(format!("{}.{number}.{token}{FOLDED}", kind.side));
    let path = if is_folded(first) { &first.path } else { &new };
    write_atomically(path, raw::write(&sum.profile, kind.outline.version))?;
    added.iter().filter(|it| it.path != *path).try_for_each(|it| fs_err::remove_file(&it.path))
}

#[cfg(test)]
mod tests {
    use lanecount_profile::Record;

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
