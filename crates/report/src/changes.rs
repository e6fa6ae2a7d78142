//! Narrows a report to the lines that git shows as changed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use crate::Error;
use crate::git::{Branch, FileChange};
use crate::model::{File, Report};
use crate::options::Selection;
use crate::source::SourceState;

const KERNEL_EXTENSIONS: [&str; 2] = ["cu", "hip"];

/// The new and edited lines of each file.
type Changes = BTreeMap<PathBuf, Vec<Range<u32>>>;

pub fn narrow(report: &mut Report, revision: &str, selection: &Selection) -> Result<(), Error> {
    let branch = Branch::since(revision, &report.root)?;
    // Every change would pass.
    if !report.files.iter().any(|file| file.path.starts_with(&branch.top)) {
        let problem =
            "no measured file is in this work tree; check --path-map, --side and --include";
        return Err(Error::ChangedSince(problem.into()));
    }
    let changes = changes(&branch)?;
    for path in changes.keys() {
        let has_kernels = KERNEL_EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref()));
        if has_kernels && selection.shows(path, false, false) && report.file_at(path).is_none() {
            let name = selection.name(path);
            report.notes.warnings.push(format!("{name} has changed, and has no counts"));
        }
    }
    report.files.retain(|file| changes.contains_key(&file.path));
    for file in &mut report.files {
        if file.source == SourceState::Edited {
            let problem = format!("{} was edited after the build; build and run again", file.name);
            return Err(Error::ChangedSince(problem));
        }
        keep(file, &changes[&file.path]);
    }
    report.files.retain(|file| file.sides().next().is_some());
    report.notes.changed_since = Some(revision.into());
    Ok(())
}

/// `changed` is in order.
fn keep(file: &mut File, changed: &[Range<u32>]) {
    let touches = |first: u32, last: u32| {
        changed
            .get(changed.partition_point(|it| it.end <= first))
            .is_some_and(|it| it.start <= last)
    };
    let keeps = |line| touches(line, line);
    file.excluded.retain(|it| keeps(it.line));
    for coverage in [&mut file.device, &mut file.host] {
        coverage.retain_lines(keeps, keeps);
        coverage.decisions.retain(|it| touches(it.place.start.line, it.place.end.line));
        coverage.regions.retain(|region| keeps(region.place.start.line));
        coverage.functions.retain(|function| touches(function.start.line, function.last_line));
    }
}

fn changes(branch: &Branch) -> Result<Changes, Error> {
    let mut changes = Changes::new();
    for FileChange { new_name, mut new_lines, .. } in branch.changes()? {
        new_lines.retain(|lines| !lines.is_empty());
        if let Some(name) = new_name.filter(|_| !new_lines.is_empty()) {
            changes.insert(branch.path(&name), new_lines);
        }
    }
    let whole = |path| (path, Vec::from_iter(Some(1..u32::MAX)));
    changes.extend(branch.untracked()?.into_iter().map(whole));
    Ok(changes)
}
