//! Reads every kind of input into contributions to source files.

mod binary;
mod builds;
mod gcov;
mod host;
mod lcov;
mod profiles;
mod tests;
mod units;
mod unreached;

use std::collections::HashSet;
use std::path::PathBuf;

use lanecount_profile::device::{NotMeasured, SourceFile};

use crate::Error;
use crate::count::Contribution;
use crate::model::{Coverage, Notes, Side};
use crate::options::Selection;

pub fn read(selection: &Selection) -> Result<(Vec<Contribution>, Notes), Error> {
    let (options, mut notes) = (selection.options, Notes::default());
    let profiles::Sum { device: mut device_counts, mut runs } =
        profiles::read(options, &mut notes)?;
    if !options.tests.is_empty() {
        tests::keep_only(&options.tests, &mut device_counts)?;
        // LLVM's own counters know no tests.
        runs = host::Runs::default();
        notes.test_patterns.clone_from(&options.tests);
    }
    let with_maps = unreached::add(&mut device_counts, selection)?;

    let mut mapped = HashSet::new();
    let mut contributions = units::count(&device_counts, selection, &mut notes, &mut mapped)
        .map_err(|problem| Error::file(describe(&options.profiles), problem))?;
    contributions.extend(runs.count(
        &device_counts.programs,
        &mapped,
        &with_maps,
        selection,
        &mut notes,
    )?);
    if options.wants(Side::Host) {
        for path in &options.gcov {
            contributions.extend(gcov::read(path)?);
        }
        for path in &options.lcov {
            contributions.extend(lcov::read(path)?);
        }
    }
    if contributions.is_empty() && device_counts.is_empty() {
        let reason = notes.warnings.pop().or(notes.missing.pop_first()).unwrap_or_else(|| {
            format!("no source map in {}; build with `lanecount cc`", describe(&options.profiles))
        });
        return Err(Error::NothingToReport(reason));
    }
    Ok((contributions, notes))
}

fn describe(paths: &[PathBuf]) -> String {
    match paths {
        [only] => only.display().to_string(),
        _ => "the given profiles".to_owned(),
    }
}

/// Host counts that another tool has already put on lines.
fn foreign(path: String, coverage: Coverage) -> Contribution {
    let file = SourceFile { path, digest: None, system: false };
    Contribution::new(file, Side::Host, coverage.into())
}

impl Notes {
    fn add_gap(&mut self, gap: NotMeasured, selection: &Selection) {
        match gap.decision().map(|(path, line)| (selection.locate(path), line)) {
            Some(place) => _ = self.decision_gaps.insert(place, gap),
            None => _ = self.not_measured.insert(gap),
        }
    }
}
