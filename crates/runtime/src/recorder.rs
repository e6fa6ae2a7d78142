//! Decides when the collector's counts go to disk, and under which names.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use lanecount_profile::device::Manifest;

use crate::collector::Collector;
use crate::ffi::Host;
use crate::gpu::{Place, Vendor};
use crate::ledger::{Balance, Ledger};
use crate::output::{Output, Stage};
use crate::source::{Afterwards, Launch, Source};
use crate::{messages, profiles};

pub struct Recorder {
    pub collector: Collector,
    output: Output,
    ledger: Ledger,
    host: Host,
    /// What the files on disk say of themselves.
    on_disk: Option<Stage>,
    /// They hold counts.
    has_dumped: bool,
}

impl Recorder {
    pub fn new(collector: Collector, host: Host) -> Self {
        let (output, ledger) = Default::default();
        Self { collector, output, ledger, host, on_disk: None, has_dumped: false }
    }

    /// A process that is killed cannot say so afterwards, nor what it was built of.
    pub fn start(&mut self) {
        if !self.collector.units.entries.is_empty() {
            self.write(Stage::Unfinished);
        }
    }

    pub fn launched(&mut self, place: Place, launch: Launch) {
        self.collector.launched(place, launch);
        self.expect_counts();
    }

    pub fn loaded(&mut self, place: Place, module: usize) {
        self.collector.loaded(place, module);
        self.expect_counts();
    }

    fn expect_counts(&mut self) {
        if self.on_disk != Some(Stage::Unfinished) && self.collector.may_have_counts() {
            self.write(Stage::Unfinished);
        }
    }

    pub fn dump(&mut self) -> bool {
        self.collect_and_write(Stage::Dumped)
    }

    pub fn dump_within(&mut self, patience: Duration) {
        let usual = self.collector.set_patience(patience);
        self.dump();
        self.collector.set_patience(usual);
    }

    fn collect_and_write(&mut self, stage: Stage) -> bool {
        if self.collector.is_capturing() {
            messages::note("no counts can be collected while a stream is being captured");
            return false;
        }
        self.has_dumped = true;
        self.collector.collect(|_, _| true, Afterwards::Stays) & self.write(stage)
    }

    /// `images` are those whose kernels the test has launched, if that is known.
    pub fn end_test(&mut self, images: Option<BTreeSet<usize>>) {
        if self.collector.is_capturing()
            || !self.collector.may_have_counts() && self.collector.sums().is_empty()
        {
            return;
        }
        let units = &self.collector.units;
        let shadows: Option<BTreeSet<usize>> = images
            .as_ref()
            .map(|it| it.iter().flat_map(|&image| units.shadows_in(image)).collect());
        let may_have_run = |place: Place, source| match (source, &shadows) {
            (Source::Linked { shadow }, Some(shadows)) => {
                shadows.contains(&shadow) || place.vendor == Vendor::OpenMp
            }
            (Source::Module { handle }, _) => images.as_ref().is_none_or(|it| it.contains(&handle)),
            _ => true,
        };
        // A flag shows that this test has set it only if the last one's was cleared.
        let has_flags =
            |it: &Collector| it.sums().values().any(|(unit, _)| unit.manifest.has_flags());
        let had_flags = has_flags(&self.collector);
        if !had_flags {
            self.collector.collect(may_have_run, Afterwards::Stays);
        }
        if had_flags || has_flags(&self.collector) {
            self.collector.collect(may_have_run, Afterwards::MayGo);
        }
        let sums = self.collector.sums();
        let balances = sums.iter().map(|(&key, (located, totals))| {
            let Manifest { version_word, sites, .. } = located.manifest;
            let mut unit = located.manifest.unit(Some(totals));
            unit.history.is_emulated = crate::ffi::has_read_emulator();
            Balance { key, version_word, sites, unit }
        });
        self.ledger.close_test(balances, "device", &self.host);
    }

    pub fn finish(&mut self, patience: Duration) {
        self.collector.ending(patience);
        self.collector.collect(|_, _| true, Afterwards::Stays);
        if self.write(Stage::Finished) {
            self.collector.boards.remove_files();
        }
    }

    /// For a launch after the finish, whose files may have been folded since.
    pub fn resume(&mut self) {
        self.collector.settle();
        self.leave_files();
    }

    pub fn reset(&mut self) -> bool {
        if self.collector.is_capturing() {
            return false;
        }
        // Under `%m`, as in LLVM, what was written before a reset stays and is added to.
        if self.has_dumped && self.host.file_names().accumulates {
            self.write(Stage::Finished);
            self.leave_files();
        }
        self.ledger.clear();
        self.collector.collect(|_, _| true, Afterwards::Stays) & self.collector.discard()
    }

    pub fn label(&mut self, label: Option<OsString>) -> bool {
        let is_written = self.collect_and_write(Stage::Finished);
        if self.collector.is_capturing() {
            return false;
        }
        let is_cleared = self.collector.discard();
        self.leave_files();
        self.host.label = label;
        is_written && is_cleared
    }

    /// For the child of a fork: the counts so far are its parent's.
    pub fn forked(&mut self) {
        self.collector.forget_runs();
        self.leave_files();
    }

    fn leave_files(&mut self) {
        (self.output, self.on_disk, self.has_dumped) = (Output::default(), None, false);
        // The journal is gone by now, or is a parent's.
        self.ledger = Ledger::default();
        self.host.take_new_number();
    }

    fn write(&mut self, stage: Stage) -> bool {
        self.on_disk = Some(stage);
        let losses: Vec<&str> = self.collector.findings.missing().collect();
        let profiles = profiles::of(&self.collector, stage, &mut self.ledger);
        self.ledger.remove_journal();
        self.output.write(profiles, &losses, stage, &self.host)
    }
}
