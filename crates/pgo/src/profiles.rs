//! Sorts profiles by the side and the target that they were measured on.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use lanecount_profile::device::{Detail, Mode, SourceMap};
use lanecount_profile::merge::{Input, merge};
use lanecount_profile::{Flags, Profile, find_profiles};

use crate::FeedbackError;
use crate::{Advice, BlockCounts, Guide, Weights, symbol_of};

#[derive(Clone, Debug, Default)]
pub struct Profiles {
    host: Option<Profile>,
    devices: BTreeMap<String, Profile>,
    /// The one file that was named does not say where it was measured, so it serves every job.
    is_unlabelled: bool,
}

impl Profiles {
    pub fn read(path: &Path) -> Result<Self, FeedbackError> {
        // `None` is the host.
        let mut sides = BTreeMap::<Option<String>, Vec<(Flags, PathBuf)>>::new();
        for file in find_profiles(path)? {
            // A process that was killed leaves an empty one.
            if fs_err::metadata(&file)?.len() == 0 {
                continue;
            }
            let profile = Profile::read(&file)?;
            let maps = maps_of(&profile).map_err(|error| FeedbackError::invalid(&file, error))?;
            let mut targets: HashSet<_> = maps.iter().map(|it| Some(it.target.clone())).collect();
            let on_device = names(maps.iter());
            if profile.records.iter().any(|record| !on_device.contains(&record.name[..])) {
                targets.insert(target_in_name(&file).filter(|_| maps.is_empty()));
            }
            for target in targets {
                sides.entry(target).or_default().push((profile.flags, file.clone()));
            }
        }
        if sides.is_empty() {
            return Err(FeedbackError::Empty(path.into()));
        }

        let is_unlabelled = !path.is_dir() && sides.keys().all(Option::is_none);
        let mut profiles = Self { is_unlabelled, ..Self::default() };
        for (target, files) in sides {
            let profile = add_up(target.as_deref(), files)
                .map_err(|problem| FeedbackError::invalid(path, problem))?;
            match target {
                Some(target) => profiles.devices.insert(target, profile),
                None => profiles.host.replace(profile),
            };
        }
        Ok(profiles)
    }

    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.devices.keys()
    }

    pub fn of_host(&self) -> Option<&Profile> {
        self.host.as_ref()
    }

    pub fn of_device(&self, target: &str) -> Option<&Profile> {
        self.devices.get(target).or(self.of_host().filter(|_| self.is_unlabelled))
    }

    /// Weights by lanes for every kernel that ran in a profile-mode build.
    pub fn guide(&self, target: &str) -> Guide {
        let mut guide = Guide::default();
        for unit in self.devices.get(target).iter().flat_map(|profile| &profile.device.units) {
            let map = unit.map.unpack().expect("it was unpacked when it was read");
            if map.target != target || map.mode != Mode::Profile {
                continue;
            }
            for function in map.functions.iter().filter(|it| it.detail != Detail::Hits) {
                let counts = BlockCounts::of(function, &unit.counts);
                let Some(counts) = counts.filter(|it| it.lanes.first() > Some(&0)) else {
                    continue;
                };
                let symbol = symbol_of(&function.name);
                let known = guide.functions.entry(symbol.into()).or_default();
                known.entry(function.hash).and_modify(|sum| sum.add(&counts)).or_insert(counts);
                if function.kernel {
                    let advice = Advice { weights: Some(Weights::Lanes), ..Advice::default() };
                    guide.kernels.insert(symbol.into(), advice);
                }
            }
        }
        guide
    }
}

fn maps_of(profile: &Profile) -> Result<Vec<SourceMap>, String> {
    let maps = profile.device.units.iter().map(|unit| unit.map.unpack());
    maps.collect::<Result<_, _>>().map_err(|error| error.to_string())
}

fn names<'a>(maps: impl Iterator<Item = &'a SourceMap>) -> HashSet<&'a [u8]> {
    maps.flat_map(|map| &map.functions).map(|function| function.name.as_bytes()).collect()
}

/// LLVM's own collector names a file `gfx942:xnack-.NAME`, and its `merge` drops our maps.
fn target_in_name(file: &Path) -> Option<String> {
    let first = file.file_name()?.to_str()?.split(['.', ':']).next()?;
    let number = first.strip_prefix("gfx").or(first.strip_prefix("sm_"))?;
    number.starts_with(|c: char| c.is_ascii_digit()).then(|| first.into())
}

/// Counters that are placed differently cannot be added. Those in the IR serve an optimiser best.
fn add_up(target: Option<&str>, mut files: Vec<(Flags, PathBuf)>) -> Result<Profile, String> {
    if files.iter().any(|(flags, _)| flags.contains(Flags::IR)) {
        files.retain(|(flags, _)| flags.contains(Flags::IR));
    }
    let (flags, first) = &files[0];
    if let Some((_, other)) = files.iter().find(|(other, _)| other != flags) {
        let (first, other) = (first.display(), other.display());
        return Err(format!("{first} and {other} place their counters differently; remove one"));
    }
    let inputs: Vec<_> = files.iter().map(|(_, file)| Input::new(file)).collect();
    let merged = merge(&inputs, None, || ());
    if let Some(failure) = merged.failures.first() {
        return Err(failure.to_string());
    }

    // A file that was merged before may hold several sides.
    let mut profile = merged.profile;
    let maps = maps_of(&profile)?;
    let own = || maps.iter().filter(|map| Some(&*map.target) == target);
    if own().flat_map(|map| &map.functions).any(|function| function.detail == Detail::Hits) {
        return Err("it says only what ran; profile again without `--detail hits`".into());
    }
    let (on_device, on_own) = (names(maps.iter()), names(own()));
    profile.records.retain(|record| match target {
        Some(_) => maps.is_empty() || on_own.contains(&record.name[..]),
        None => !on_device.contains(&record.name[..]),
    });
    // A kernel that did not run is not cold, only unknown.
    if target.is_some() {
        profile.drop_unexecuted();
    }
    Ok(profile)
}
