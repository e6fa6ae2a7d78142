//! Decides when the collector's counts go to disk, and under which names.

use std::ffi::OsString;
use std::time::Duration;

use crate::collector::{Afterwards, Collector, Launch};
use crate::ffi::Host;
use crate::gpu::Place;
use crate::messages;
use crate::output::{Output, Stage};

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

    /// Returns whether the runtime's other copies should hear of this launch too.
    pub fn launched(&mut self, place: Place, launch: Launch) -> bool {
        let is_news = self.collector.launched(place, launch);
        // A process that is killed cannot say so afterwards.
        if self.on_disk != Some(Stage::Unfinished) && self.collector.may_have_counts() {
            self.write(Stage::Unfinished);
        }
        is_news
    }

    pub fn dump(&mut self) -> bool {
        if self.collector.is_capturing() {
            messages::note("no counts can be collected while a stream is being captured");
            return false;
        }
        self.has_dumped = true;
        self.collector.collect(|_, _| true, Afterwards::Stays) & self.write(Stage::Collected)
    }

    pub fn finish(&mut self, patience: Duration) {
        self.collector.ending(patience);
        self.collector.collect(|_, _| true, Afterwards::Stays);
        if self.write(Stage::Collected) {
            self.collector.boards.remove_files();
        }
    }

    pub fn reset(&mut self) -> bool {
        // Under `%m`, as in LLVM, what was written before a reset stays and is added to.
        if self.has_dumped && self.host.file_names().accumulates {
            if self.on_disk == Some(Stage::Unfinished) {
                self.write(Stage::Collected);
            }
            self.leave_files();
        }
        self.collector.discard()
    }

    pub fn label(&mut self, label: Option<OsString>) -> bool {
        if self.collector.is_capturing() {
            return self.dump();
        }
        let is_written = self.on_disk != Some(Stage::Unfinished) || self.dump();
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
        self.output.write(&self.collector, stage, &self.host.file_names(), &self.host.path)
    }
}
