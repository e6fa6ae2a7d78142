//! Asks git which lines have changed.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::real_path;

use crate::Error;

/// These fix what a user's settings could change, and keep a source's lines from reading as headers.
const DIFF: &str = "-c core.quotePath=false diff --unified=0 --inter-hunk-context=0 --find-renames \
    --text --no-color --no-ext-diff --no-textconv --no-prefix --no-relative --ignore-submodules \
    --output-indicator-new=> --output-indicator-old=<";

/// From where the branch left a revision to the work tree, as a pull request shows it.
pub struct Branch {
    pub top: PathBuf,
    base: String,
}

#[derive(Default)]
pub struct FileChange {
    /// From the top of the work tree. `None` for a file that was added, or that was removed.
    pub old_name: Option<String>,
    pub new_name: Option<String>,
    /// In order. An empty range starts at the line before the place of the change.
    pub old_lines: Vec<Range<u32>>,
    pub new_lines: Vec<Range<u32>>,
}

impl Branch {
    pub fn since(revision: &str, folder: &Path) -> Result<Self, Error> {
        let top = real_path(git(folder, ["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        let base = git(&top, ["merge-base", "--end-of-options", revision, "HEAD"])?;
        Ok(Self { top, base: base.trim_end().into() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        real_path(self.top.join(name))
    }

    /// Those of the files that git tracks.
    pub fn changes(&self) -> Result<Vec<FileChange>, Error> {
        let mut changes: Vec<FileChange> = Vec::new();
        for line in git(&self.top, DIFF.split(' ').chain([&self.base, "--"]))?.split('\n') {
            if let Some(name) = line.strip_prefix("--- ") {
                changes.push(FileChange { old_name: file_name(name), ..FileChange::default() });
            }
            let Some(change) = changes.last_mut() else { continue };
            if let Some(name) = line.strip_prefix("+++ ") {
                change.new_name = file_name(name);
            } else if let Some(header) = line.strip_prefix("@@ ") {
                let mut ranges = header.split(' ').map(range);
                change.old_lines.extend(ranges.next().flatten());
                change.new_lines.extend(ranges.next().flatten());
            }
        }
        Ok(changes)
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked(&self) -> Result<Vec<PathBuf>, Error> {
        let names = git(&self.top, ["ls-files", "--others", "--exclude-standard", "-z"])?;
        Ok(names.split_terminator('\0').map(|name| self.top.join(name)).collect())
    }

    /// As a checkout of the base would have it.
    pub fn old_text(&self, name: &str) -> Result<Vec<u8>, Error> {
        run(&self.top, ["cat-file", "--filters", &format!("{}:{name}", self.base)])
    }
}

/// Such as `-3` or `+4,2`.
fn range(text: &str) -> Option<Range<u32>> {
    let text = text.get(1..)?;
    let (first, count) = text.split_once(',').unwrap_or((text, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..first + count.parse::<u32>().ok()?)
}

/// Git quotes a name that holds a quote, a backslash or a tab, with the escapes that JSON has too.
fn file_name(text: &str) -> Option<String> {
    let name = Some(text.trim_end_matches('\t')).filter(|&name| name != "/dev/null")?;
    Some(serde_json::from_str(name).unwrap_or_else(|_| name.into()))
}

fn git<'a>(folder: &Path, words: impl IntoIterator<Item = &'a str>) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&run(folder, words)?).into())
}

fn run<'a>(folder: &Path, words: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>, Error> {
    let output = Command::new("git").current_dir(folder).args(words).output();
    let output = output.map_err(|error| Error::ChangedSince(format!("cannot run git: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().next().unwrap_or("it shares no commit with HEAD");
    Err(Error::ChangedSince(format!(
        "{said}; it needs a git clone with the history of both branches"
    )))
}
