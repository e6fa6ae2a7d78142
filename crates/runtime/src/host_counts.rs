//! Writes the counts of host code, as a profile beside the device's.

use std::ffi::OsString;

use lanecount_profile::device::{Manifest, SiteCounts, Unit};
use lanecount_profile::{Profile, raw};

use crate::ffi::{Host, LlvmCounters, host_units};
use crate::{messages, output};

/// Under `run`, LLVM's own file starts with `host`.
const FILE_PREFIX: &str = "cpu";

pub struct HostCounts {
    host: Host,
    /// For each unit, its counts at the last reset. Other threads' counters cannot safely be zeroed.
    discarded: Vec<Vec<u64>>,
    /// The same when LLVM's counters last got them, and at the last write.
    passed_on: Vec<Vec<u64>>,
    written: Option<Vec<Vec<u64>>>,
}

impl HostCounts {
    pub fn new(host: Host) -> Self {
        let nothing = vec![Vec::new(); host_units().len()];
        Self { host, discarded: nothing.clone(), passed_on: nothing, written: None }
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
    pub fn write(&mut self) -> bool {
        self.pass_to_llvm();
        let counts: Vec<Vec<u64>> = host_units().iter().map(|unit| unit.counts()).collect();
        let mut profile = Profile::default();
        profile.device.programs.insert(self.host.path.clone());
        for ((unit, counts), discarded) in host_units().iter().zip(&counts).zip(&self.discarded) {
            let lanes = since(counts, discarded);
            match Manifest::decode_without_arrays(unit.manifest()) {
                Ok(Manifest { map, .. }) => {
                    profile
                        .device
                        .units
                        .push(Unit { map, counts: SiteCounts { lanes, ..SiteCounts::default() } });
                }
                Err(error) => messages::warn(error),
            }
        }
        self.written = Some(counts);
        let path = self.host.file_names().device_file(FILE_PREFIX, 0);
        path.is_none_or(|path| output::save(&path, &profile, raw::Version::V10))
    }

    pub fn reset(&mut self) {
        // Under `%m`, as in LLVM, what was written before a reset stays and is added to.
        if self.written.take().is_some() && self.host.file_names().accumulates {
            self.host.take_new_number();
        }
        self.discarded = host_units().iter().map(|unit| unit.counts()).collect();
        self.passed_on.clone_from(&self.discarded);
    }

    pub fn label(&mut self, label: Option<OsString>) -> bool {
        let is_written = self.write();
        self.discarded = self.written.take().unwrap_or_default();
        self.host.take_new_number();
        self.host.label = label;
        is_written
    }
}

/// `earlier` may be empty.
fn since(counts: &[u64], earlier: &[u64]) -> Vec<u64> {
    counts
        .iter()
        .zip(earlier.iter().chain(std::iter::repeat(&0)))
        .map(|(now, then)| now - then)
        .collect()
}
