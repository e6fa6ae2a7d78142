//! Tells the present build of each unit from its earlier ones, whose counts are left out.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use lanecount_profile::device::{Build, SourceMap};
use lanecount_profile::name_hash;

use crate::options::Selection;

/// A unit as one command compiled it, for one target or for the host.
struct Version<'a> {
    index: usize,
    build: &'a Build,
    digests: HashMap<&'a str, u64>,
    /// Whether no file has changed since, and when it last ran. The highest is the present one.
    rank: (bool, u64),
}

impl Version<'_> {
    fn has_other_text(&self, other: &Self) -> bool {
        let differs =
            |(path, digest): (&&str, &u64)| other.digests.get(path).is_some_and(|it| it != digest);
        self.digests.iter().any(differs)
    }

    /// One source may go into several programs, each with flags of its own.
    fn replaces(&self, other: &Self) -> bool {
        if self.build.output == other.build.output {
            self.rank > other.rank
                && (self.build.command != other.build.command || self.has_other_text(other))
        } else {
            self.rank.0 && !other.rank.0 && self.has_other_text(other)
        }
    }
}

/// `units` are each map with the time of its last run. Says of each whether it is outdated.
pub fn outdated(units: &[(&SourceMap, u64)], selection: &Selection) -> Vec<bool> {
    let mut by_source = BTreeMap::<PathBuf, Vec<(usize, &Build)>>::new();
    for (index, (map, _)) in units.iter().enumerate() {
        if let Some(build) = map.build.as_ref().filter(|build| !build.source.is_empty()) {
            by_source.entry(selection.locate(&build.source)).or_default().push((index, build));
        }
    }
    let mut on_disk = HashMap::<&str, Option<u64>>::new();
    let mut outdated = vec![false; units.len()];
    for builds in by_source.values() {
        let version = |&(index, build): &(usize, _)| {
            let files = units[index].0.files.iter();
            let digests =
                files.filter_map(|file| Some((file.path.as_str(), file.digest?))).collect();
            Version { index, build, digests, rank: (true, units[index].1) }
        };
        let mut versions: Vec<Version> = builds.iter().map(version).collect();
        // Only then is it worth reading the sources.
        if versions.iter().any(|one| versions.iter().any(|other| one.has_other_text(other))) {
            for version in &mut versions {
                version.rank.0 = version.digests.iter().all(|(&path, &digest)| {
                    let read =
                        || std::fs::read(selection.locate(path)).ok().map(|it| name_hash(&it));
                    *on_disk.entry(path).or_insert_with(read) == Some(digest)
                });
            }
        }
        for version in &versions {
            outdated[version.index] = versions.iter().any(|other| other.replaces(version));
        }
    }
    outdated
}
