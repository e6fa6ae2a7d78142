//! `--path-map`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lanecount_profile::coverage::remove_dots;
use lanecount_profile::{is_windows_path, recorded_path};

/// A folder that has moved since the build, written `OLD=NEW`.
#[derive(Clone, Debug)]
pub struct PathMap {
    from: PathBuf,
    to: PathBuf,
    /// Then letter case does not count.
    is_from_windows: bool,
}

impl FromStr for PathMap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (from, to) = text.split_once('=').ok_or("write it as OLD=NEW")?;
        let is_from_windows = is_windows_path(from);
        Ok(Self { from: remove_dots(&recorded_path(from)), to: to.into(), is_from_windows })
    }
}

impl PathMap {
    /// `None` if the path is not in the folder.
    pub(crate) fn apply(&self, recorded: &str) -> Option<PathBuf> {
        let recorded = remove_dots(&recorded_path(recorded));
        if !self.is_from_windows {
            return Some(self.to.join(recorded.strip_prefix(&self.from).ok()?));
        }
        let mut rest = recorded.iter();
        let is_inside =
            self.from.iter().all(|part| rest.next().is_some_and(|it| is_alike(it, part)));
        // `C:` is a part without the root that follows it.
        let names = rest.filter(|part| !Path::new(part).has_root());
        is_inside.then(|| names.fold(self.to.clone(), |folder, name| find(&folder, name)))
    }
}

fn is_alike(one: &OsStr, other: &OsStr) -> bool {
    one.to_string_lossy().to_lowercase() == other.to_string_lossy().to_lowercase()
}

/// An `#include` on Windows may spell a name in any case.
fn find(folder: &Path, name: &OsStr) -> PathBuf {
    let as_spelt = folder.join(name);
    if as_spelt.exists() {
        return as_spelt;
    }
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let alike = entries.map(|entry| entry.file_name()).filter(|it| is_alike(it, name));
    alike.min().map_or(as_spelt, |found| folder.join(found))
}

#[test]
fn a_folder_of_windows_is_known_in_any_spelling() {
    let apply = |map: &str, path| map.parse::<PathMap>().unwrap().apply(path);
    for map in [r"C:\Src=/new", "c:/src/=/new"] {
        for path in [r"C:\Src\a\k.cu", r"c:/SRC/b\..\a/k.cu", r"\\?\C:\Src\a\k.cu"] {
            assert_eq!(apply(map, path), Some("/new/a/k.cu".into()), "{map} {path}");
        }
        assert_eq!([r"D:\Src\k.cu", r"C:\Src2\k.cu"].map(|it| apply(map, it)), [None, None]);
    }
    assert_eq!(apply("C:=/new", r"C:\k.cu"), Some("/new/k.cu".into()));
    assert_eq!(apply(r"\\host\share=/new", r"\\HOST\share\k.cu"), Some("/new/k.cu".into()));
    assert_eq!(apply("/src=/new", "/Src/k.cu"), None);
    assert_eq!(apply("/src=/new", r"/src/a\k.cu"), Some(r"/new/a\k.cu".into()));
}
