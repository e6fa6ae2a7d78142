//! Bounds the cache of Triton's kernels, which `triton_cache.py` fills: `KEY/VARIANT/FILES`.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const LIMIT_BYTES: u64 = 4 << 30;
/// An entry that was used so lately may be in use by another run.
const IN_USE: Duration = Duration::from_secs(3600);

/// Removes the entries that were used longest ago. What cannot be removed is left for a later run.
pub fn trim(cache: &Path, limit_bytes: u64) {
    let last_use = |entry: PathBuf| Some((entry.metadata().ok()?.modified().ok()?, entry));
    let mut entries: Vec<(SystemTime, PathBuf)> =
        children(cache).flat_map(|key| children(&key)).filter_map(last_use).collect();
    entries.sort_by_key(|&(used, _)| Reverse(used));
    let mut bytes = 0;
    for (used, entry) in entries {
        bytes += children(&entry).flat_map(|file| file.metadata()).map(|it| it.len()).sum::<u64>();
        // No run takes an entry without this file.
        let sources = entry.join("sources");
        let is_unwanted = bytes > limit_bytes || !sources.exists();
        if is_unwanted && used.elapsed().is_ok_and(|age| age > IN_USE) {
            let _ = fs::remove_file(sources);
            let _ = fs::remove_dir_all(&entry);
            let _ = entry.parent().map(fs::remove_dir);
        }
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(unix)]
#[test]
fn the_entries_that_were_used_longest_ago_go_unless_they_may_be_in_use() {
    let cache = tempfile::tempdir().unwrap();
    for hours in [0, 2, 3, 4] {
        let entry = cache.path().join(format!("{hours}/variant"));
        fs::create_dir_all(&entry).unwrap();
        fs::write(entry.join("sources"), [0; 100]).unwrap();
        let used = SystemTime::now() - Duration::from_secs(hours * 3600);
        fs::File::open(entry).unwrap().set_modified(used).unwrap();
    }
    let left_by = |limit| {
        trim(cache.path(), limit);
        [0, 2, 3, 4].map(|hours| cache.path().join(hours.to_string()).exists())
    };
    assert_eq!(left_by(400), [true; 4]);
    assert_eq!(left_by(250), [true, true, false, false]);
    assert_eq!(left_by(0), [true, false, false, false]);
}
