//! Turns what the collector knows into profiles: one for each target and layout.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::device::{Manifest, Marks, Mode, NotMeasured, SourceMap, Unit};
use lanecount_profile::{Flags, Profile, Record, raw};

use crate::collector::Collector;
use crate::ledger::Ledger;
use crate::output::Stage;
use crate::{launches, messages};

/// The target, and the version word.
type Kind = (String, u64);

/// For a file with no unit that has told its target.
const ANY_TARGET: &str = "device";

fn kind(manifest: &Manifest) -> Kind {
    (manifest.target.clone(), manifest.version_word)
}

/// Each with the start of its file's name, and its raw version.
pub fn of(
    collector: &Collector,
    stage: Stage,
    ledger: &mut Ledger,
) -> Vec<(String, Profile, raw::Version)> {
    let has_losses = stage == Stage::Unfinished || collector.findings.missing().next().is_some();
    // Marks tell at least what ran. While they are in a file, whoever finds that adds them.
    let has_marks =
        stage != Stage::Unfinished || std::env::var_os(Marks::FOLDER_VARIABLE).is_some();
    let with_history = |manifest: &Manifest, mut unit: Unit| {
        unit.history.is_emulated = crate::ffi::has_read_emulator();
        unit.history.has_losses = has_losses && !(has_marks && manifest.marks.is_some());
        unit
    };

    let (sums, mut profiles) = (collector.sums(), BTreeMap::<Kind, Profile>::new());
    for (&key, (unit, totals)) in &sums {
        let (manifest, profile) =
            (&unit.manifest, profiles.entry(kind(&unit.manifest)).or_default());
        profile.records.extend(manifest.records(totals));
        let mut unit = with_history(manifest, manifest.unit(Some(totals)));
        ledger.complete(key, &mut unit);
        profile.device.units.push(unit);
    }
    if let Some(first) = profiles.values_mut().next() {
        first.device.launches = launches::by_symbol();
    }
    profiles.values_mut().for_each(|profile| fold_repeats(&mut profile.records));
    for (manifest, unit) in
        collector.boards.recover().filter(|_| has_losses && stage != Stage::Unfinished)
    {
        profiles.entry(kind(&manifest)).or_default().device.units.push(unit);
    }

    // What was built counts against the total, whether or not it ran or was read.
    let read = sums.values().map(|(unit, _)| unit.shadow).filter(|&shadow| shadow != 0).collect();
    let targets = profiles.keys().map(|(target, _)| target.clone()).collect();
    for manifest in unread(collector, &read, &targets) {
        let unit = with_history(&manifest, manifest.unit(None));
        profiles.entry(kind(&manifest)).or_default().device.units.push(unit);
    }

    if has_losses || collector.has_uncounted() {
        let any = profiles
            .keys()
            .next()
            .cloned()
            .unwrap_or((ANY_TARGET.into(), raw::Version::V10 as u64));
        let uncounted = collector.has_uncounted().then(|| uncounted(&any.0));
        profiles.entry(any).or_default().device.units.extend(uncounted);
    }
    let complete = |((target, word), profile): (Kind, Profile)| {
        (
            target,
            Profile { flags: Flags::from_version_word(word), ..profile },
            raw::Version::of_word(word),
        )
    };
    profiles.into_iter().map(complete).collect()
}

/// One manifest for each linked unit whose shadow is not among those `read`.
fn unread(
    collector: &Collector,
    read: &BTreeSet<usize>,
    targets: &BTreeSet<String>,
) -> Vec<Manifest> {
    // A unit's entries are neighbours, one for each of its targets.
    let units = collector.units.entries.chunk_by(|a, b| a.shadow == b.shadow && a.shadow != 0);
    let mut all = Vec::new();
    for entries in units.filter(|entries| !read.contains(&entries[0].shadow)) {
        let decoded = entries.iter().map(|entry| Manifest::decode_without_arrays(entry.manifest));
        let manifests = decoded.filter_map(|manifest| manifest.map_err(messages::warn).ok());
        all.extend(manifests.min_by_key(|manifest| !targets.contains(&manifest.target)));
    }
    all
}

fn uncounted(target: &str) -> Unit {
    let what = "device code that the program loaded".into();
    let not_measured = vec![NotMeasured { what, reason: NotMeasured::NO_COUNTERS.into() }];
    let map =
        SourceMap { not_measured, build: None, ..SourceMap::empty(target, 32, Mode::Coverage) };
    Manifest::of_map(&map, raw::Version::V10 as u32).unit(None)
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
            first.bitmap.iter_mut().zip(&repeat.bitmap).for_each(|(bits, more)| *bits |= more);
        }
        is_same
    });
}
