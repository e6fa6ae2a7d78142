//! Decides when the collector's counts go to disk, and under which names.

use std::ffi::OsString;
use std::time::Duration;

use crate::collector::{Afterwards, Collector, Launch};
use crate::ffi::Host;
use crate::gpu::Place;
use crate::output::{Output, Stage};
use crate::{messages, profiles};

pub struct Recorder {
    pub collector: Collector,
    output: Output,
    host: Host,
    /// What the files on disk say of themselves.
    on_disk: Option<Stage>,
    /// They hold counts.
    has_dumped: bool,
}

impl Recorder {
    pub fn new(collector: Collector, host: Host) -> Self {
        Self { collector, output: Output::default(), host, on_disk: None, has_dumped: false }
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
        self.host.take_new_number();
    }

    fn write(&mut self, stage: Stage) -> bool {
        self.on_disk = Some(stage);
        let losses: Vec<&str> = self.collector.findings.missing().collect();
        self.output.write(profiles::of(&self.collector, stage), &losses, stage, &self.host)
    }
}
