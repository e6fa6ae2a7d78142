//! Narrows a report to the lines that git shows as changed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::real_path;

use crate::Error;
use crate::model::{File, Report};
use crate::options::Selection;
use crate::source::SourceState;

/// These fix what a user's settings could change, and keep a source's lines from reading as headers.
const DIFF: &str = "-c core.quotePath=false diff --unified=0 --inter-hunk-context=0 --find-renames \
    --text --no-color --no-ext-diff --no-textconv --no-prefix --no-relative --ignore-submodules \
    --output-indicator-new=> --output-indicator-old=<";
const KERNEL_EXTENSIONS: [&str; 2] = ["cu", "hip"];

/// The new and edited lines of each file.
type Changes = BTreeMap<PathBuf, Vec<Range<u32>>>;

pub fn narrow(report: &mut Report, revision: &str, selection: &Selection) -> Result<(), Error> {
    let top = git(&report.root, ["rev-parse", "--show-toplevel"])?;
    let top = real_path(top.trim_end_matches('\n'));
    // Every change would pass.
    if !report.files.iter().any(|file| file.path.starts_with(&top)) {
        let problem =
            "no measured file is in this work tree; check --path-map, --side and --include";
        return Err(Error::ChangedSince(problem.into()));
    }
    let changes = changes_since(revision, &top)?;
    for path in changes.keys() {
        let has_kernels = KERNEL_EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref()));
        if has_kernels
            && selection.shows(path, false, false)
            && report.files.binary_search_by(|file| file.path.cmp(path)).is_err()
        {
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
        coverage.regions.retain(|region| keeps(region.place.start.line));
        coverage.functions.retain(|function| touches(function.start.line, function.last_line));
    }
}

/// From where the branch left `revision` to the work tree, as a pull request shows it.
fn changes_since(revision: &str, top: &Path) -> Result<Changes, Error> {
    let base = git(top, ["merge-base", "--end-of-options", revision, "HEAD"])?;
    let diff = git(top, DIFF.split(' ').chain([base.trim_end(), "--"]))?;
    let (mut changes, mut path) = (Changes::new(), PathBuf::new());
    for line in diff.split('\n') {
        if let Some(name) = line.strip_prefix("+++ ") {
            path = real_path(top.join(unquote(name.trim_end_matches('\t'))));
        } else if let Some(lines) = added_lines(line).filter(|lines| !lines.is_empty()) {
            changes.entry(path.clone()).or_default().push(lines);
        }
    }
    for name in
        git(top, ["ls-files", "--others", "--exclude-standard", "-z"])?.split_terminator('\0')
    {
        changes.insert(top.join(name), Vec::from_iter(Some(1..u32::MAX)));
    }
    Ok(changes)
}

/// From a header such as `@@ -3 +4,2 @@`.
fn added_lines(header: &str) -> Option<Range<u32>> {
    let range = header.strip_prefix("@@ -")?.split(' ').nth(1)?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..first + count.parse::<u32>().ok()?)
}

/// Git quotes a name that holds a quote, a backslash or a tab, with the escapes that JSON has too.
fn unquote(name: &str) -> String {
    serde_json::from_str(name).unwrap_or_else(|_| name.into())
}

fn git<'a>(folder: &Path, words: impl IntoIterator<Item = &'a str>) -> Result<String, Error> {
    let output = Command::new("git").current_dir(folder).args(words).output();
    let output = output.map_err(|error| Error::ChangedSince(format!("cannot run git: {error}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().next().unwrap_or("it shares no commit with HEAD");
    Err(Error::ChangedSince(format!(
        "{said}; it needs a git clone with the history of both branches"
    )))
}
