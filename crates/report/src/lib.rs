//! Counts onto source lines, and the reports made from them.
//!
//! [`Report::load`] reads profiles (`input`), puts their counts on lines (`count`) and gathers them
//! by file (`assemble`). Each renderer in `render` reads only the resulting `model`.

mod assemble;
mod block_lanes;
mod count;
mod diff;
mod error;
mod input;
mod model;
mod options;
mod render;
mod source;

use std::io::Write;
use std::path::PathBuf;

pub use block_lanes::block_lanes;
pub use diff::Diff;
pub use error::Error;
pub use model::{Report, Side};
pub use options::{Options, PathMap};
pub use render::Format;

impl Report {
    pub fn load(options: &Options) -> Result<Self, Error> {
        let selection = options::Selection::new(options)?;
        let (contributions, notes) = input::read(&selection)?;
        assemble::assemble(contributions, notes, &selection)
    }

    /// Fails if counts were lost, or code of the project's has no counters.
    pub fn require_completeness(&self) -> Result<(), Error> {
        let unmeasured = self.notes.own_gaps.iter().map(model::describe_gap);
        let mut gaps = self.notes.missing.iter().cloned().chain(unmeasured);
        match gaps.next() {
            Some(first) => {
                Err(Error::Incomplete { first: render::printable(&first), more: gaps.count() })
            }
            None => Ok(()),
        }
    }

    /// Fails unless at least `percent` of the lines ran.
    pub fn require_coverage(&self, percent: f64) -> Result<(), Error> {
        if let Some(rate) = self.notes.sampled_one_in() {
            return Err(Error::SampledGate { rate });
        }
        let lines = self.totals().lines;
        if lines.total == 0 {
            return Err(Error::EmptyGate);
        }
        // Dividing last keeps 57 of 100 from coming out just under 57%.
        if ((lines.covered * 100) as f64 / lines.total as f64) < percent {
            let actual = lines.percent().unwrap_or_default();
            return Err(Error::UnderThreshold { actual, required: percent });
        }
        Ok(())
    }
}

/// Prints a few lines about `profiles` on standard error, in colour if that is a terminal.
pub fn print_summary(profiles: &[PathBuf]) -> Result<(), Error> {
    let options = Options { profiles: profiles.to_vec(), ..Options::default() };
    let summary = render::summary(&Report::load(&options)?);
    // Nobody could be told that this has failed.
    let _ = anstream::stderr().write_all(summary.as_bytes());
    Ok(())
}
