//! Turns what the collector knows into profiles: one for each target and layout.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lanecount_profile::device::{Manifest, Totals};
use lanecount_profile::{Flags, Profile, Record, raw, write_atomically};

use crate::collector::Collector;
use crate::messages;
use crate::naming::FileNames;

/// The target, and the version word.
type Kind = (String, u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Kernels have been launched since the last collect.
    Unfinished,
    Collected,
}

const UNFINISHED: &str = "its last counts are missing: it crashed, was killed, or is still running";

#[derive(Default)]
pub struct Output {
    written: BTreeSet<PathBuf>,
}

impl Output {
    /// Replaces what was written before. Returns whether that worked.
    pub fn write(
        &mut self,
        collector: &Collector,
        stage: Stage,
        names: &FileNames,
        program: &str,
    ) -> bool {
        let mut complete = true;
        let mut paths = BTreeSet::new();
        let mut files_of_target = BTreeMap::<String, u64>::new();
        for ((target, version_word), mut profile) in profiles(collector, stage) {
            let earlier = files_of_target.entry(target.clone()).or_default();
            let Some(path) = names.device_file(&target, *earlier) else { return true };
            *earlier += 1;

            profile.flags = Flags::from_version_word(version_word);
            profile.device.programs.insert(program.into());
            let in_process = |loss| format!("{program} (process {}): {loss}", std::process::id());
            let missing = collector
                .findings
                .missing()
                .chain((stage == Stage::Unfinished).then_some(UNFINISHED));
            profile.device.missing = missing.map(in_process).collect();
            complete &= save(&path, &profile, raw::Version::of_word(version_word));
            paths.insert(path);
        }
        // An early collect may have guessed another target, or used another name.
        if complete {
            for outdated in self.written.difference(&paths) {
                let _ = std::fs::remove_file(outdated);
            }
            self.written.clear();
        }
        self.written.extend(paths);
        complete
    }
}

/// Returns whether it worked.
pub fn save(path: &Path, profile: &Profile, version: raw::Version) -> bool {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let saved = folder.and_then(|()| write_atomically(path, raw::write(profile, version)));
    let (functions, path) = (profile.records.len(), path.display());
    match &saved {
        Ok(()) => messages::note(format_args!("wrote {functions} functions to {path}")),
        Err(error) => messages::warn(format_args!("cannot write {path}: {error}")),
    }
    saved.is_ok()
}

fn kind(manifest: &Manifest) -> Kind {
    (manifest.target.clone(), manifest.version_word)
}

fn profiles(collector: &Collector, stage: Stage) -> BTreeMap<Kind, Profile> {
    let mut sums = BTreeMap::<u64, (&Manifest, Cow<Totals>)>::new();
    for reading in collector.readings() {
        match sums.entry(reading.unit.manifest_id) {
            Entry::Occupied(mut sum) => sum.get_mut().1.to_mut().add(&reading.totals),
            Entry::Vacant(empty) => {
                _ = empty.insert((&reading.unit.manifest, Cow::Borrowed(&reading.totals)))
            }
        }
    }

    let mut profiles = BTreeMap::<Kind, Profile>::new();
    for (manifest, totals) in sums.values() {
        let profile = profiles.entry(kind(manifest)).or_default();
        profile.records.extend(manifest.records(totals));
        profile.device.units.push(manifest.unit(Some(totals)));
    }
    profiles.values_mut().for_each(|profile| fold_repeats(&mut profile.records));
    // Marks tell at least what ran. While they are in a file, whoever finds that adds them.
    if stage == Stage::Collected && collector.findings.missing().next().is_some() {
        for (manifest, unit) in collector.boards.recover() {
            profiles.entry(kind(&manifest)).or_default().device.units.push(unit);
        }
    }
    add_units_without_readings(collector, stage, &mut profiles);
    // A module that could not be read has not even told its target.
    if profiles.is_empty() && collector.findings.missing().next().is_some() {
        profiles.insert(("device".into(), raw::Version::V10 as u64), Profile::default());
    }
    profiles
}

/// A unit that never ran counts against the total. One whose counts were lost must not pass for
/// that, and only makes sure of a file to say so in.
fn add_units_without_readings(
    collector: &Collector,
    stage: Stage,
    profiles: &mut BTreeMap<Kind, Profile>,
) {
    let findings = &collector.findings;
    let used: BTreeSet<String> = profiles.keys().map(|(target, _)| target.clone()).collect();
    // A unit's entries are neighbours, one for each of its targets.
    for entries in collector.units.entries.chunk_by(|a, b| a.shadow == b.shadow && a.shadow != 0) {
        let is_idle = !findings.ran.contains(&entries[0].shadow) && stage == Stage::Collected;
        if !is_idle && !profiles.is_empty() {
            continue;
        }
        let decoded = entries.iter().map(|entry| Manifest::decode_without_arrays(entry.manifest));
        let manifests: Vec<Manifest> =
            decoded.filter_map(|manifest| manifest.map_err(messages::warn).ok()).collect();
        let Some(manifest) =
            manifests.iter().find(|m| used.contains(&m.target)).or(manifests.first())
        else {
            continue;
        };
        let profile = profiles.entry(kind(manifest)).or_default();
        profile.device.units.extend(is_idle.then(|| manifest.unit(None)));
    }
}

/// An inline function has a record in each unit that uses it.
fn fold_repeats(records: &mut Vec<Record>) {
    records.sort_by(|a, b| (&a.name, a.hash).cmp(&(&b.name, b.hash)));
    records.dedup_by(|repeat, first| {
        let shape = |record: &Record| (record.hash, record.counts.len(), record.uniform.len());
        let is_same = repeat.name == first.name && shape(repeat) == shape(first);
        if is_same {
            let totals = first.counts.iter_mut().chain(&mut first.uniform);
            for (total, count) in totals.zip(repeat.counts.iter().chain(&repeat.uniform)) {
                *total = total.saturating_add(*count);
            }
        }
        is_same
    });
}
