//! Counts onto source lines, and the reports made from them.
//!
//! [`Report::load`] reads profiles (`input`), puts their counts on lines (`count`) and gathers them
//! by file (`assemble`). Each renderer in `render` reads only the resulting `model`.

mod assemble;
mod block_lanes;
mod calls;
mod changes;
mod count;
mod diff;
mod error;
mod gate;
mod git;
mod highlight;
mod input;
mod model;
mod options;
mod path_map;
mod render;
mod source;
mod test_choice;

use std::io::Write;
use std::path::PathBuf;

pub use block_lanes::block_lanes;
pub use diff::Diff;
pub use error::Error;
pub use gate::Gates;
pub use model::{Report, Side};
pub use options::Options;
pub use path_map::PathMap;
pub use render::{Format, printable};
pub use test_choice::{Lines, TestChoice};

impl Report {
    pub fn load(options: &Options) -> Result<Self, Error> {
        let selection = options::Selection::new(options)?;
        let (contributions, notes) = input::read(&selection)?;
        let mut report = assemble::assemble(contributions, notes, &selection)?;
        report.drop_partial_weights();
        report.count_launches();
        calls::charge_callers(&mut report);
        if !options.kernels.is_empty() {
            calls::keep_kernels(&mut report, &options.kernels)?;
        }
        if let Some(revision) = &options.changed_since {
            changes::narrow(&mut report, revision, &selection)?;
        }
        report.list_decision_gaps();
        Ok(report)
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
