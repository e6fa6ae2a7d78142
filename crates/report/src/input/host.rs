//! LLVM's own counter records, which need the coverage map of the binary that wrote them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use lanecount_profile::coverage::{Sources, Unclear, decode_function};
use lanecount_profile::device::{
    Count, Detail, DeviceCounts, FunctionMap, NotMeasured, Shape, SourceFile, SourceMap, Term,
};
use lanecount_profile::{Flags, Profile, Record, name_hash};
use rayon::prelude::*;

use super::binary::{Binary, FunctionRecord};
use crate::count::{Contribution, Counters, UnitCounter};
use crate::model::{Notes, Side};
use crate::options::Selection;
use crate::{Error, Options};

/// The hashes of a function's name and of its structure.
type Identity = (u64, u64);

/// Build ids, and a fingerprint of the functions for binaries that have none.
type Origin = (BTreeSet<Vec<u8>>, u64);

/// Profiles, summed by the binaries that wrote them, so that two programs are never mixed.
#[derive(Default)]
pub struct Runs(BTreeMap<Origin, Run>);

#[derive(Default)]
struct Run {
    first_path: PathBuf,
    hits_only: bool,
    counts: HashMap<Identity, Vec<u64>>,
    /// The vectors of decisions, for the functions that have any.
    bitmaps: HashMap<Identity, Vec<u8>>,
    /// Not empty for a device profile, or for one that was merged from both sides.
    device: DeviceCounts,
}

impl Runs {
    pub fn add(&mut self, path: PathBuf, profile: Profile) {
        // Counters that were placed in IR have no coverage map.
        if profile.flags.contains(Flags::IR) || profile.records.is_empty() {
            return;
        }
        let identify = |record: Record| {
            ((name_hash(&record.name), record.hash), (record.counts, record.bitmap))
        };
        let records: Vec<_> = profile.records.into_par_iter().map(identify).collect();
        let hashes = records.iter().map(|((name, hash), _)| name ^ hash);
        let origin = (profile.binary_ids, hashes.fold(0, u64::wrapping_add));
        let run = self.0.entry(origin).or_insert(Run { first_path: path, ..Run::default() });
        run.hits_only |= profile.flags.contains(Flags::SINGLE_BYTE);
        run.device.add(&profile.device, 1);
        for (identity, (counts, bitmap)) in records {
            if !bitmap.is_empty() {
                let bits = run.bitmaps.entry(identity).or_default();
                bits.resize(bits.len().max(bitmap.len()), 0);
                bits.iter_mut().zip(bitmap).for_each(|(bits, more)| *bits |= more);
            }
            let sums = run.counts.entry(identity).or_default();
            sums.resize(sums.len().max(counts.len()), 0);
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum = sum.saturating_add(count));
        }
    }

    /// The functions whose names are `mapped` have counts of our own, of which LLVM's are a copy.
    pub fn count(
        mut self,
        programs: &BTreeSet<String>,
        mapped: &HashSet<u64>,
        with_maps: &[&PathBuf],
        selection: &Selection,
        notes: &mut Notes,
    ) -> Result<Vec<Contribution>, Error> {
        let options = selection.options;
        self.0.retain(|_, run| mapped.is_empty() || !run.holds_only(mapped));
        if options.objects.is_empty() && (self.0.is_empty() || !options.wants(Side::Host)) {
            return Ok(Vec::new());
        }
        let binaries = read_binaries(programs, with_maps, options, notes)?;
        let mut contributions = Vec::new();
        let mut used = HashSet::new();
        for ((build_ids, _), mut run) in self.0 {
            let mut writers: Vec<_> =
                binaries.iter().filter(|it| run.fits(it, &build_ids)).collect();
            if writers.is_empty() && run.device.is_empty() && options.wants(Side::Host) {
                notes.warnings.push(format!(
                    "{}: its binary is unknown, has moved or was rebuilt, so its counts are left \
                     out; name the binary with --object",
                    run.first_path.display()
                ));
            }
            used.extend(writers.iter().map(|binary| &binary.path));
            writers.retain(|binary| options.wants(binary.side) && !binary.functions.is_empty());
            if !writers.is_empty() {
                run.remove_device_counts()?;
                contributions.extend(run.count(&writers, mapped, selection, notes)?);
            }
        }
        used.extend(with_maps);
        for unused in
            options.objects.iter().filter(|path| !used.contains(path) && mapped.is_empty())
        {
            notes.warnings.push(format!("{}: none of the profiles is from it", unused.display()));
        }
        Ok(contributions)
    }
}

/// Those `with_maps` of our own need none of LLVM's.
fn read_binaries(
    programs: &BTreeSet<String>,
    with_maps: &[&PathBuf],
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Binary>, Error> {
    let mut binaries = Vec::new();
    for path in &options.objects {
        if with_maps.contains(&path) {
            binaries.extend(Binary::read(path));
            continue;
        }
        let binary = Binary::read(path)?;
        if binary.functions.is_empty() {
            return Err(Error::file(path, "has no coverage map; build it in coverage mode"));
        }
        binaries.push(binary);
    }
    // A program that is gone matters only if a profile is then left without a binary.
    for path in programs.iter().map(|it| options.relocate(it)).filter(|path| path.is_file()) {
        match Binary::read(&path) {
            Ok(binary) => binaries.push(binary),
            Err(error) => notes.warnings.push(error.to_string()),
        }
    }
    Ok(binaries)
}

impl Run {
    fn holds_only(&self, names: &HashSet<u64>) -> bool {
        self.device.is_empty() && self.counts.keys().all(|(name, _)| names.contains(name))
    }

    fn fits(&self, binary: &Binary, build_ids: &BTreeSet<Vec<u8>>) -> bool {
        let same_id = binary.build_id.as_ref().filter(|_| !build_ids.is_empty());
        let same_id = same_id.map(|id| build_ids.contains(id));
        // A device profile may carry its program's id without holding any host counts.
        let is_host_only = self.device.is_empty();
        if same_id == Some(false) || (same_id == Some(true) && is_host_only) {
            return same_id == Some(true);
        }
        let compiled = || binary.functions.iter().filter(|function| !function.is_placeholder());
        let found = compiled().filter(|it| self.counts.contains_key(&(it.name, it.hash))).count();
        // The linker may have dropped unused functions' records and kept their maps.
        found > 0 && (found == compiled().count() || (is_host_only && found == self.counts.len()))
    }

    /// Merging both sides into one file sums the records of a `__host__ __device__` function.
    fn remove_device_counts(&mut self) -> Result<(), Error> {
        for unit in &self.device.units {
            let map = unit.map.unpack().map_err(|error| Error::file(&self.first_path, error))?;
            for function in map.functions.iter().filter(|_| map.target != SourceMap::HOST) {
                let identity = (name_hash(function.name.as_bytes()), function.hash);
                let on_device = unit.counts.lanes.iter().skip(function.first_site as usize);
                let sums = self.counts.get_mut(&identity).into_iter().flatten();
                sums.zip(on_device).for_each(|(sum, lanes)| *sum = sum.saturating_sub(*lanes));
            }
        }
        Ok(())
    }

    fn count(
        &self,
        binaries: &[&Binary],
        mapped: &HashSet<u64>,
        selection: &Selection,
        notes: &mut Notes,
    ) -> Result<Vec<Contribution>, Error> {
        let mut seen = HashSet::new();
        let mut units = Vec::new();
        for &binary in binaries {
            let mut by_unit: BTreeMap<u64, Vec<&FunctionRecord>> = BTreeMap::new();
            let is_copy =
                |it: &FunctionRecord| binary.side == Side::Host && mapped.contains(&it.name);
            for function in binary.functions.iter().filter(|it| !is_copy(it)) {
                // A function that several binaries share has one record for all of them.
                let own_unit = function.is_placeholder().then_some(function.unit);
                if seen.insert((function.name, function.hash, own_unit)) {
                    by_unit.entry(function.unit).or_default().push(function);
                }
            }
            units.extend(by_unit.into_iter().map(|(unit, functions)| (binary, unit, functions)));
        }
        let count = |(binary, unit, functions): &(&Binary, u64, Vec<_>)| {
            self.count_unit(binary, *unit, functions, selection)
                .map_err(|it| Error::file(&binary.path, it))
        };
        let counted: Vec<_> = units.par_iter().map(count).collect::<Result<_, _>>()?;
        let (contributions, gaps): (Vec<_>, Vec<_>) = counted.into_iter().unzip();
        gaps.into_iter().flatten().for_each(|gap| notes.add_gap(gap, selection));
        Ok(contributions.into_iter().flatten().collect())
    }

    fn count_unit(
        &self,
        binary: &Binary,
        unit: u64,
        records: &[&FunctionRecord],
        selection: &Selection,
    ) -> Result<(Vec<Contribution>, Vec<NotMeasured>), Box<dyn std::error::Error>> {
        let paths = binary.units.get(&unit).ok_or("a coverage record names no known unit")?;
        let mut counter =
            UnitCounter::new(paths.len(), binary.side.name(), false, selection.options.flat);
        let moved = paths.iter().map(|it| selection.options.relocate(it).to_string_lossy().into());
        let moved: Vec<String> = moved.collect();
        let (mut sources, mut gaps) = (Sources::new(&moved), Vec::new());
        for record in records {
            let mapping = decode_function(&record.mapping)?;
            let (identity, mut decisions) = ((record.name, record.hash), Vec::new());
            let counts = self.counts.get(&identity).map_or(&[][..], Vec::as_slice);
            for decision in mapping.decisions(&mapping.regions, &mut sources) {
                match decision {
                    Ok(mut decision) => {
                        decision.span.file = mapping.files[decision.span.file as usize];
                        decision.first_vector = decision.first_bit;
                        decisions.push(decision);
                    }
                    Err(Unclear(span)) => {
                        gaps.extend(paths.get(mapping.files[span.file as usize] as usize).map(
                            |path| NotMeasured::of_decision(path, span.start.line, Unclear::WHY),
                        ))
                    }
                }
            }
            let never = Count { lanes: Term::Zero, waves: None };
            let name = binary.names.get(&record.name).cloned();
            let function = FunctionMap {
                name: name.unwrap_or_else(|| format!("function_{:016x}", record.name)),
                hash: record.hash,
                kernel: false,
                detail: if self.hits_only { Detail::Hits } else { Detail::Lanes },
                first_site: 0,
                expressions: mapping.expressions,
                entry: mapping.regions.first().map_or(never, |region| region.count),
                shape: Shape::Regions { files: mapping.files, regions: mapping.regions },
            };
            counter.add(&function, Counters { lanes: counts, ..Counters::default() })?;
            if !decisions.is_empty() {
                let bytes = self.bitmaps.get(&identity).into_iter().flatten();
                let bits = bytes.flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
                counter.add_decisions(&function, &decisions, &bits.collect::<Vec<_>>())?;
            }
        }
        if !self.bitmaps.is_empty() {
            counter.expect_decisions();
        }
        let file = |path: &String| SourceFile { path: path.clone(), digest: None, system: false };
        Ok((counter.finish(&paths.iter().map(file).collect::<Vec<_>>(), binary.side, None), gaps))
    }
}
