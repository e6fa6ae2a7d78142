//! What the user asked of `lanecount cc`.

use lanecount_profile::PathFilter;
use lanecount_profile::device::{Detail, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowering {
    Fast,
    /// LLVM's own, as a baseline.
    Plain,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Applies unless the command has profile flags of its own.
    pub mode: Mode,
    pub detail: Detail,
    pub sample_bits: Option<u32>,
    pub survive_crash: bool,
    pub mcdc: bool,
    /// Coverage mode counts the host too, unless this is set.
    pub device_only: bool,
    /// The program is to run on the emulator too.
    pub emulate: bool,
    pub lowering: Lowering,
    pub filter: PathFilter,
    /// With this the build is optimised, and counts nothing.
    pub feedback: Option<lanecount_pgo::Feedback>,
}

impl Options {
    pub(crate) fn covers_host(&self) -> bool {
        self.mode == Mode::Coverage && !self.device_only
    }
}
