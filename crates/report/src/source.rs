//! Source files as they are on disk today, and lcov's and gcovr's exclusion markers in them.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use memchr::memmem;

use crate::model::{Coverage, Exclusion, File};

const MARKER: &str = "_EXCL_";
const TOOLS: [&str; 3] = ["LCOV", "GCOVR", "GCOV"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceState {
    /// Nothing says that it differs from what was compiled.
    Current,
    /// Its lines are no longer those that were counted.
    Edited,
    Missing,
}

impl File {
    /// The file's text, if the counts belong to it.
    pub fn text(&self) -> Option<String> {
        let bytes =
            std::fs::read(&self.path).ok().filter(|_| self.source == SourceState::Current)?;
        Some(decode(&bytes).into_owned())
    }
}

/// The check alone is far quicker than the lossy conversion.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Compilers take LF, CRLF and CR alone for the end of a line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim_start_matches('\u{feff}');
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
        let (line, ending) = rest.split_at(end.or((!rest.is_empty()).then_some(rest.len()))?);
        rest = ending.strip_prefix("\r\n").or(ending.get(1..)).unwrap_or_default();
        Some(line)
    })
}

/// Of the text with LF, and with CRLF. A checkout on another system has the same lines and columns.
pub fn digests_with_other_line_ends(text: &[u8]) -> [u64; 2] {
    let lines = text.split(|&byte| byte == b'\n');
    let lines: Vec<&[u8]> = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect();
    [&b"\n"[..], b"\r\n"].map(|end| lanecount_profile::name_hash(&lines.join(end)))
}

/// The lines that markers take out of the report.
#[derive(Default)]
pub struct Exclusions {
    lines: Vec<RangeInclusive<u32>>,
    branches: Vec<RangeInclusive<u32>>,
    /// A line of each function that goes as a whole.
    functions: Vec<u32>,
    /// The line of a `START` that has no `STOP`, and so excludes nothing.
    pub unclosed: Option<u32>,
    pub markers: Vec<Exclusion>,
}

impl Exclusions {
    pub fn find(text: &str) -> Self {
        let mut found = Self::default();
        if memmem::find(text.as_bytes(), MARKER.as_bytes()).is_none() {
            return found;
        }
        let (mut open_lines, mut open_branches) = (None, None);
        for (number, line) in (1..).zip(lines(text)) {
            for (at, _) in line.match_indices(MARKER) {
                if !TOOLS.iter().any(|tool| line[..at].ends_with(tool)) {
                    continue;
                }
                let marker = &line[at + MARKER.len()..];
                let (marker, open, ranges) = match marker.strip_prefix("BR_") {
                    Some(rest) => (rest, &mut open_branches, &mut found.branches),
                    None => (marker, &mut open_lines, &mut found.lines),
                };
                if ["LINE", "FUNCTION", "START"].iter().any(|word| marker.starts_with(word)) {
                    found.markers.push(Exclusion { line: number, reason: reason(marker) });
                }
                if marker.starts_with("LINE") {
                    ranges.push(number..=number);
                } else if marker.starts_with("FUNCTION") {
                    found.functions.push(number);
                } else if marker.starts_with("START") {
                    open.get_or_insert(number);
                } else if marker.starts_with("STOP") {
                    ranges.extend(open.take().map(|start| start..=number));
                }
            }
        }
        found.unclosed = open_lines.or(open_branches);
        found.markers.retain(|it| ![open_lines, open_branches].contains(&Some(it.line)));
        found
    }

    pub fn apply(&self, coverage: &mut Coverage) {
        let is_in =
            |ranges: &[RangeInclusive<u32>], line| ranges.iter().any(|it| it.contains(&line));
        // The marker may stand in the function's head, which is before its body.
        let around = |&line: &u32| {
            let next = || coverage.functions.iter().find(|it| it.start.line > line);
            let function = coverage.function_at(line).or_else(next)?;
            Some(function.start.line.min(line)..=function.last_line)
        };
        let lines: Vec<_> =
            self.functions.iter().filter_map(around).chain(self.lines.clone()).collect();
        let keeps = |line| !is_in(&lines, line);
        let keeps_branch = |line| keeps(line) && !is_in(&self.branches, line);
        coverage.retain_lines(keeps, keeps_branch);
        coverage.decisions.retain(|decision| keeps_branch(decision.line()));
        coverage.functions.retain(|function| keeps(function.start.line));
        // A block opens on the line of its `if`, but is gone once all its statements are.
        coverage.regions.retain(|region| {
            let (first, last) = (region.place.start.line, region.place.end.line);
            keeps(first) && (last <= first + 1 || (first + 1..last).any(keeps))
        });
    }
}

/// What follows a marker's last word in its comment.
fn reason(marker: &str) -> Option<String> {
    let rest = marker.trim_start_matches(|it: char| it.is_ascii_uppercase());
    let rest = rest.split("*/").next()?.trim_start_matches([' ', '\t', ':', '-', ',']).trim_end();
    (!rest.is_empty()).then(|| rest.into())
}

#[test]
fn each_kind_of_ending_ends_one_line() {
    assert_eq!(Vec::from_iter(lines("\u{feff}a\r\n\nb\rc\n\rd")), ["a", "", "b", "c", "", "d"]);
    assert_eq!(lines("a\n").count(), 1);
}
