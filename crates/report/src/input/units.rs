//! The counts of units, on the device and on the host, which bring their own source maps.

use std::collections::{BTreeSet, HashSet};

use lanecount_profile::device::{DeviceCounts, MapError, Mode, Shape, SourceMap, Test, Unit};
use lanecount_profile::name_hash;
use rayon::prelude::*;

use super::builds;
use crate::Options;
use crate::count::{BadMap, Contribution, Counters, TestLines, UnitCounter};
use crate::model::{Notes, Side};
use crate::options::Selection;

#[derive(Debug, thiserror::Error)]
pub enum UnitError {
    #[error(transparent)]
    Packing(#[from] MapError),
    #[error(transparent)]
    Map(#[from] BadMap),
    #[error("a source map is damaged: a decision is in no function")]
    Decision,
}

/// `host_functions` gets the hash of the name of each host function that has a map here.
pub fn count(
    device: &DeviceCounts,
    selection: &Selection,
    notes: &mut Notes,
    host_functions: &mut HashSet<u64>,
) -> Result<Vec<Contribution>, UnitError> {
    let options = selection.options;
    notes.missing.extend(device.missing.iter().cloned());
    notes.launches.clone_from(&device.launches);
    if options.with_tests {
        let tests: BTreeSet<&Test> = device.units.iter().flat_map(|it| it.tests.keys()).collect();
        notes.tests = tests.into_iter().cloned().collect();
    }
    let units: Vec<_> = device
        .units
        .par_iter()
        .map(|unit| count_unit(unit, options, &notes.tests))
        .collect::<Result<_, _>>()?;
    let last_runs = device.units.iter().map(|unit| unit.history.last_run);
    let maps: Vec<_> = units.iter().map(|(map, _)| map).zip(last_runs).collect();
    let outdated = builds::outdated(&maps, selection);

    let (mut all, mut rebuilt) = (Vec::new(), BTreeSet::new());
    for (((map, contributions), is_outdated), unit) in
        units.into_iter().zip(outdated).zip(&device.units)
    {
        let names = map.functions.iter().map(|function| name_hash(function.name.as_bytes()));
        host_functions.extend(names.filter(|_| side_of(&map) == Side::Host));
        let source = map.build.as_ref().map(|build| &build.source).filter(|it| !it.is_empty());
        let source = source.map(|source| selection.locate(source));
        if is_outdated || !options.wants(side_of(&map)) {
            rebuilt.extend(source.filter(|_| is_outdated).map(|path| selection.name(&path)));
            continue;
        }
        all.extend(contributions);
        if source.is_none_or(|path| selection.shows(&path, true, false)) {
            let own = map.not_measured.iter().filter(|gap| gap.hides_own_lines());
            notes.own_gaps.extend(own.cloned());
        }
        notes.targets.extend((side_of(&map) == Side::Device).then_some(map.target));
        notes.sample_bits = notes.sample_bits.max(map.sample_bits);
        notes.emulated |= unit.history.is_emulated;
        if unit.counts.waves.iter().any(|&it| it > 0) {
            let weights = map.build.as_ref().and_then(|build| build.weights.as_ref());
            notes.lacks_weights |= weights.is_none();
            notes.guesses_weights |= weights.is_some_and(|it| !it.is_machine_code);
        }
        notes.optimised |= map.mode == Mode::Profile;
        map.not_measured.into_iter().for_each(|gap| notes.add_gap(gap, selection));
        notes.knows_builds |= map.build.is_some();
        if let Some(build) = map.build.filter(|build| build.is_default_scope) {
            notes.left_out.get_or_insert_default().extend(build.left_out);
        }
    }
    if !rebuilt.is_empty() {
        let names = crate::assemble::some_of(rebuilt.iter().map(String::as_str).collect());
        notes.warnings.push(format!("{names}: counts from an earlier build were left out"));
    }
    Ok(all)
}

fn side_of(map: &SourceMap) -> Side {
    if map.target == SourceMap::HOST { Side::Host } else { Side::Device }
}

/// Returns the unit's map with only the names of its functions, and their counts.
fn count_unit(
    unit: &Unit,
    options: &Options,
    tests: &[Test],
) -> Result<(SourceMap, Vec<Contribution>), UnitError> {
    let mut map = unit.map.unpack()?;
    let counters = Counters {
        lanes: &unit.counts.lanes,
        waves: &unit.counts.waves,
        full_waves: &unit.counts.full_waves,
        wave_size: map.wave_size,
        has_losses: unit.history.has_losses,
    };
    let mut counter = UnitCounter::of_map(&map, &map.target, options.flat);
    let side = side_of(&map);
    if let Some(decisions) =
        map.build.as_mut().and_then(|build| build.decisions.take()).filter(|_| options.wants(side))
    {
        counter.expect_decisions();
        for own in decisions.chunk_by(|left, right| left.function == right.function) {
            let function =
                map.functions.get(own[0].function as usize).ok_or(UnitError::Decision)?;
            counter.add_decisions(function, own, counters.lanes)?;
        }
    }
    let has_waves = unit.counts.waves.iter().any(|&it| it > 0);
    // Marked code that was compiled without line information has no instructions on its lines.
    if let Some(build) = map.build.as_mut().filter(|_| map.mode == Mode::Coverage) {
        build.weights.take_if(|it| it.parts.is_empty());
    }
    if let Some(weights) = map.build.as_mut().and_then(|build| build.weights.as_mut()) {
        if has_waves && !options.flat && options.wants(side) {
            // An autotuner's trials cover, and add to no count.
            let is_trial =
                |name: &str| name.ends_with(lanecount_profile::device::FunctionMap::TRIAL);
            if !map.functions.iter().any(|function| is_trial(&function.name)) {
                counter.expect_weights(weights, counters.waves)?;
            }
        }
        (weights.parts, weights.anchors) = Default::default();
    }
    if !tests.is_empty() && !unit.tests.is_empty() && options.wants(side) {
        let lines = TestLines::new(&map);
        let found = unit
            .tests
            .par_iter()
            .map(|(test, counts)| Ok((test, lines.of(counts, unit.counts.sites())?)));
        for (test, lines) in found.collect::<Result<Vec<_>, BadMap>>()? {
            counter.add_test(tests.partition_point(|it| it < test) as u32, lines);
        }
    }
    for function in &mut map.functions {
        if options.wants(side) {
            counter.add(function, counters)?;
        }
        (function.expressions, function.shape) =
            (Vec::new(), Shape::NeverCompiled { file: 0, lines: Vec::new() });
    }
    let contributions = counter.finish(&map.files, side, map.build.as_ref());
    Ok((map, contributions))
}
