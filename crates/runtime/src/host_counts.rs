//! Writes the counts of host code, as a profile beside the device's.

use std::cell::OnceCell;
use std::ffi::OsString;

use lanecount_profile::device::{History, Manifest, PackedMap, SiteCounts, Unit};
use lanecount_profile::{Profile, raw};

use crate::ffi::{Host, LlvmCounters, host_units};
use crate::ledger::{Balance, Ledger};
use crate::messages;
use crate::output::{Output, Stage};

/// Under `run`, LLVM's own file starts with `host`.
const FILE_PREFIX: &str = "cpu";

pub struct HostCounts {
    host: Host,
    output: Output,
    ledger: Ledger,
    /// For each unit, once a test has ended.
    maps: OnceCell<Vec<Option<PackedMap>>>,
    /// For each unit, its counts at the last reset. Other threads' counters cannot safely be zeroed.
    discarded: Vec<Vec<u64>>,
    /// The same when LLVM's counters last got them, and at the last write.
    passed_on: Vec<Vec<u64>>,
    written: Option<Vec<Vec<u64>>>,
}

impl HostCounts {
    pub fn new(host: Host) -> Self {
        let nothing = vec![Vec::new(); host_units().len()];
        Self {
            host,
            output: Output::default(),
            ledger: Ledger::default(),
            maps: OnceCell::new(),
            discarded: nothing.clone(),
            passed_on: nothing,
            written: None,
        }
    }

    pub fn pass_to_llvm(&mut self) {
        let Some(counters) = LlvmCounters::find() else { return };
        for (unit, passed_on) in host_units().iter().zip(&mut self.passed_on) {
            let counts = unit.counts();
            let new = since(&counts, &std::mem::replace(passed_on, counts.clone()));
            if new.iter().any(|&count| count > 0) {
                let records = Manifest::decode_without_arrays(unit.manifest())
                    .into_iter()
                    .flat_map(|it| it.records);
                records.for_each(|record| counters.add(&record, &new));
            }
        }
    }

    /// Replaces what was written before. Returns whether that worked.
    pub fn write(&mut self, stage: Stage) -> bool {
        self.pass_to_llvm();
        let counts = all_counts();
        let is_written = self.write_counts(&counts, stage);
        self.written = (stage != Stage::Unfinished).then_some(counts);
        is_written
    }

    fn write_counts(&mut self, counts: &[Vec<u64>], stage: Stage) -> bool {
        let mut profile = Profile::default();
        let units = host_units().iter().zip(counts).zip(&self.discarded);
        for (((unit, counts), discarded), key) in units.zip(0..) {
            let counts = SiteCounts { lanes: since(counts, discarded), ..SiteCounts::default() };
            let history = History { has_losses: stage == Stage::Unfinished, ..History::default() };
            match Manifest::decode_without_arrays(unit.manifest()) {
                Ok(Manifest { map, .. }) => {
                    let mut unit = Unit { history, ..Unit::new(map, counts) };
                    self.ledger.complete(key, &mut unit);
                    profile.device.units.push(unit);
                }
                Err(error) => messages::warn(error),
            }
        }
        let file = (FILE_PREFIX.into(), profile, raw::Version::V10);
        self.ledger.remove_journal();
        self.output.write(vec![file], &[], stage, &self.host)
    }

    pub fn end_test(&mut self) {
        let maps = self.maps.get_or_init(|| {
            let manifests =
                host_units().iter().map(|it| Manifest::decode_without_arrays(it.manifest()));
            manifests.map(|manifest| Some(manifest.ok()?.map)).collect()
        });
        let units = host_units().iter().zip(maps).zip(&self.discarded).zip(0..);
        let balances = units.filter_map(|(((unit, map), discarded), key)| {
            let lanes = since(&unit.counts(), discarded);
            let (version_word, sites) = (raw::Version::V10 as u64, lanes.len() as u32);
            let unit = Unit::new(map.clone()?, SiteCounts { lanes, ..SiteCounts::default() });
            Some(Balance { key, version_word, sites, unit })
        });
        self.ledger.close_test(balances, FILE_PREFIX, &self.host);
    }

    /// Whatever is counted later goes into another file.
    pub fn finish(&mut self) -> bool {
        let is_written = self.write(Stage::Finished);
        self.discarded = self.written.take().unwrap_or_default();
        self.leave_file();
        is_written
    }

    fn leave_file(&mut self) {
        self.output = Output::default();
        self.ledger.clear();
        self.host.take_new_number();
    }

    pub fn reset(&mut self) {
        // Under `%m`, as in LLVM, what was written before a reset stays and is added to.
        if let Some(written) = self.written.take().filter(|_| self.host.file_names().accumulates) {
            self.write_counts(&written, Stage::Finished);
            self.leave_file();
        }
        self.ledger.clear();
        self.discarded = all_counts();
        self.passed_on.clone_from(&self.discarded);
    }

    pub fn label(&mut self, label: Option<OsString>) -> bool {
        let is_written = self.finish();
        self.host.label = label;
        self.write(Stage::Unfinished);
        is_written
    }
}

fn all_counts() -> Vec<Vec<u64>> {
    host_units().iter().map(|unit| unit.counts()).collect()
}

/// `earlier` may be empty.
fn since(counts: &[u64], earlier: &[u64]) -> Vec<u64> {
    counts
        .iter()
        .zip(earlier.iter().chain(std::iter::repeat(&0)))
        .map(|(now, then)| now - then)
        .collect()
}
