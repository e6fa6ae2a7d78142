//! The wording that the text and HTML reports share.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::diff::{Change, Diff};
use crate::model::{
    Arm, Cause, Coverage, DivergenceSite, File, Line, Loss, Notes, Place, Ratio, Report, Side,
    Tally, shortened,
};
use crate::source;

pub const EMULATED_NOTE: &str = "Device counts come from the emulator, not from a GPU.";
const OPTIMISED_NOTE: &str =
    "Profile mode: lines and branches that the optimiser removed are not listed.";

pub fn legend(report: &Report) -> String {
    let measure = match report.instructions() {
        0 => "Each lane that idles while its wave runs a line is one lost slot.",
        _ => "Each of its instructions is wasted by the share of its lanes that idle.",
    };
    report.notes.say(&format!("A wave is a group of lanes that the GPU runs in step. {measure}"))
}

/// Such as `wastes 1.2M instructions, 31.0% of all`. `all` is 0 in a report without weights.
pub fn cost(loss: Loss, all: u64) -> String {
    if all == 0 {
        return format!("costs {}", counted(loss.slots, "slot"));
    }
    let part = share(loss.instructions as f64 / all as f64);
    format!("wastes {} instructions, {part} of all", super::work::rounded(loss.instructions))
}

/// Why a report is empty.
pub fn no_files(notes: &Notes) -> &'static str {
    match notes.changed_since {
        Some(_) => "No measured line has changed.",
        None => "No measured source file to show. Check --include, --exclude and --side.",
    }
}

/// Makes control characters visible, so that no source or path can steer a terminal or break XML.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |it: char| (it.is_control() && it != '\t') || it == '\u{fffe}' || it == '\u{ffff}';
    text.replace(is_unsafe, "\u{fffd}")
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut digits = number.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub fn count(tally: &Tally) -> String {
    tally.lanes().map_or_else(|| if tally.ran() { "ran" } else { "?" }.to_owned(), grouped)
}

pub fn percent(ratio: &Ratio) -> String {
    ratio.percent().map_or_else(|| "-".to_owned(), |percent| format!("{percent:.1}%"))
}

/// Rounded down, so that 100% means all.
pub fn share(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}

/// Such as `7.5 of 32`.
pub fn lanes_per_wave(tally: &Tally) -> String {
    let describe =
        |it: crate::model::Occupancy| format!("{:.1} of {:.0}", it.lanes_per_wave, it.wave_size);
    tally.occupancy().map(describe).unwrap_or_default()
}

pub fn full_waves(tally: &Tally) -> String {
    tally.occupancy().map(|occupancy| share(occupancy.full_share)).unwrap_or_default()
}

pub fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Launch => "launch shape",
        Cause::Caller => "idle on entry",
        Cause::Branch => "branch",
    }
}

/// What usually helps. `text` is that of the site's line.
pub fn advice(notes: &Notes, site: &DivergenceSite, text: &str) -> String {
    let has = |wanted: &str| {
        text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == wanted)
    };
    notes.say(match site.cause {
        Cause::Launch => "Make the workgroup's size a multiple of the wave's.",
        Cause::Caller => "Look at the branches around its calls.",
        _ if has("for") || has("while") || has("break") => "Put lanes that loop equally long into one wave, or share the rounds out among its lanes.",
        _ if has("return") => "Leave out the items that return early, or move them together, before the launch.",
        Cause::Branch => "Put lanes that go the same way into one wave, or do less under the branch.",
    })
}

/// Such as `also in trace → hit`: the calls under the site in which it loses most.
pub fn call_path(site: &DivergenceSite) -> String {
    let names: Vec<String> = site.through.iter().map(|name| shortened(name)).collect();
    if names.is_empty() { String::new() } else { format!("also in {}", names.join(" → ")) }
}

/// A branch, by the text of its condition or its case.
pub struct BranchWords<'a> {
    pub condition: String,
    pub arms: Vec<(Cow<'static, str>, &'a Tally)>,
}

/// `line` is the source line on which the branch starts.
pub fn branch<'a>(arms: &'a [Arm], line: &str) -> BranchWords<'a> {
    const LONGEST: usize = 32;
    let Place { start, end, .. } = arms[0].place;
    let offset = |column: u32| line.floor_char_boundary(column.saturating_sub(1) as usize);
    let rest = if end.line == start.line { &line[..offset(end.column)] } else { line };
    let text = rest
        .get(offset(start.column)..)
        .filter(|_| start.column > 0)
        .unwrap_or_default()
        .trim_end_matches([':', ' ']);
    let is_case = text.starts_with("case ") || text == "default";
    let name = |arm: &'a Arm| {
        let name = match (arm.index, is_case) {
            (index, _) if start.column == 0 || index > 1 => {
                format!("arm {}:", u64::from(index) + 1).into()
            }
            (index, true) => ["taken", "not taken"][index as usize].into(),
            (index, false) => ["true", "false"][index as usize].into(),
        };
        (name, &arm.tally)
    };
    BranchWords { condition: cut(text, LONGEST), arms: arms.iter().map(name).collect() }
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}...", &text[..end]))
}

/// Neighbouring lines of code.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub first: u32,
    pub last: u32,
    pub lines: u64,
    pub compiled: bool,
}

impl Stretch {
    pub fn why(&self) -> &'static str {
        if self.compiled { "not reached" } else { "never compiled" }
    }
}

impl std::fmt::Display for Stretch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&range(self.first, self.last))
    }
}

pub fn range(first: u32, last: u32) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// Device code comes first.
pub fn all_never_run(report: &Report) -> Vec<(Side, &File, Stretch)> {
    let mut all = Vec::new();
    for side in Side::BOTH {
        for file in &report.files {
            all.extend(never_run(file.side(side)).into_iter().map(|stretch| (side, file, stretch)));
        }
    }
    all
}

/// As `FILE:LINES`.
pub fn places_never_run(report: &Report) -> Vec<String> {
    let in_file = |file: &File| {
        Vec::from_iter(never_run(&file.combined()).iter().map(|it| format!("{}:{it}", file.name)))
    };
    report.files.iter().flat_map(in_file).collect()
}

/// The names of the tests that ran a line on either side.
pub fn tests_on<'a>(notes: &'a Notes, file: &File, line: u32) -> BTreeSet<&'a str> {
    let tests = Side::BOTH.into_iter().flat_map(|side| file.side(side).tests_on(line));
    tests.map(|test| notes.tests[test as usize].name()).collect()
}

/// Each marker's place, and its reason.
pub fn exclusions(report: &Report) -> Vec<String> {
    let all = report.files.iter().flat_map(|file| file.excluded.iter().map(move |it| (file, it)));
    all.map(|(file, it)| format!("{}:{}: {}", file.name, it.line, it.describe())).collect()
}

pub fn function_at(coverage: &Coverage, line: u32) -> String {
    coverage.function_at(line).map(|function| function.label()).unwrap_or_default()
}

/// The stretches that never ran. One ends where another function starts.
fn never_run(coverage: &Coverage) -> Vec<Stretch> {
    let state = |line: &Line| (line.tally.ran(), line.tally.is_compiled(), line.tally.is_unknown());
    let belong_together = |above: &Line, line: &Line| {
        state(above) == state(line) && coverage.functions_from(line.number).is_empty()
    };
    let runs = coverage
        .lines
        .chunk_by(belong_together)
        .filter(|run| !run[0].tally.ran() && !run[0].tally.is_unknown());
    runs.map(|run| Stretch {
        first: run[0].number,
        last: run[run.len() - 1].number,
        lines: run.len() as u64,
        compiled: run[0].tally.is_compiled(),
    })
    .collect()
}

/// One line of a file without its indentation, or nothing if the source is not at hand.
pub fn excerpt(file: &File, line: u32) -> String {
    const MAX_CHARACTERS: usize = 72;
    let text = file.text().unwrap_or_default();
    let found =
        source::lines(&text).nth((line as usize).wrapping_sub(1)).unwrap_or_default().trim();
    cut(found, MAX_CHARACTERS)
}

/// A divergence site, described.
pub struct RankedSite<'a> {
    pub file: &'a File,
    pub site: &'a DivergenceSite,
    /// Its part of what all sites lose.
    pub share: f64,
    pub function: String,
    pub excerpt: String,
}

pub fn worst_sites(report: &Report, limit: usize) -> Vec<RankedSite<'_>> {
    let sites = report.ranked_sites();
    let is_weighed = report.instructions() > 0;
    let cost = |it: &DivergenceSite| if is_weighed { it.lost.instructions } else { it.lost.slots };
    let total = sites.iter().map(|(_, site)| cost(site) as f64).sum::<f64>().max(1.0);
    let worst = sites.into_iter().filter(|(_, site)| cost(site) > 0).take(limit);
    worst
        .map(|(file, site)| RankedSite {
            file,
            site,
            share: cost(site) as f64 / total,
            function: function_at(&file.device, site.line),
            excerpt: excerpt(file, site.line),
        })
        .collect()
}

/// One finding of a comparison.
pub struct Finding<'a> {
    pub file: &'a File,
    pub line: u32,
    pub last_line: u32,
    pub lines: String,
    pub what: String,
    pub is_worse: bool,
}

pub fn findings<'a>(report: &'a Report, diff: &Diff) -> Vec<Finding<'a>> {
    let finding = |at: &Change, last_line, what, is_worse| Finding {
        file: &report.files[at.file],
        line: at.line,
        last_line,
        lines: range(at.line, last_line),
        what,
        is_worse,
    };
    let mut findings = Vec::new();
    let follows = |above: &Change, next: &Change| {
        (above.file, above.side, above.line.checked_add(1))
            == (next.file, next.side, Some(next.line))
    };
    for (changes, what, is_worse) in
        [(&diff.lost, "no longer run", true), (&diff.newly_covered, "newly run", false)]
    {
        for run in changes.chunk_by(follows) {
            let what = format!("{what} on the {}", run[0].side.name());
            findings.push(finding(&run[0], run[run.len() - 1].line, what, is_worse));
        }
    }
    for thinning in &diff.more_divergent {
        let (before, now) = (thinning.lanes_per_wave_before, thinning.lanes_per_wave);
        let what =
            report.notes.say(&format!("more divergent: {before:.1} lanes a wave became {now:.1}"));
        findings.push(finding(&thinning.at, thinning.last_line, what, true));
    }
    findings.sort_by_key(|finding| !finding.is_worse);
    findings
}

/// What a comparison found, in figures, and what limits it.
pub fn diff_remarks(diff: &Diff) -> Vec<String> {
    let mut remarks = vec![format!(
        "{} newly run, {} no longer run, {} more divergent.",
        counted(diff.newly_covered.len() as u64, "line"),
        diff.lost.len(),
        counted(diff.more_divergent.len() as u64, "place"),
    )];
    if diff.lines_not_compared > 0 {
        let lines = counted(diff.lines_not_compared, "line");
        remarks.push(format!("{lines} not compared: new, edited, or not in the baseline."));
    }
    if let Some(rate) = diff.baseline_sampled_one_in {
        remarks.push(format!("The baseline is sampled: it counted 1 workgroup in {rate}."));
    }
    remarks
}

/// What a reader needs beside the totals.
pub fn remarks(report: &Report) -> Vec<String> {
    const MOST_NAMED: usize = 3;
    let compiled = report.compiled_lines().filter(|lines| lines.total > 0).map(|lines| {
        let (percent, Ratio { covered, total }) = (percent(&lines), lines);
        format!(
            "Much was never compiled. Of the lines that were, {percent} ran ({covered}/{total})."
        )
    });
    let left_out = report.notes.left_out.as_ref().map(|libraries| {
        let mut names: Vec<String> = libraries.iter().take(MOST_NAMED).cloned().collect();
        names.extend(
            (libraries.len() > MOST_NAMED)
                .then(|| format!("{} more", libraries.len() - MOST_NAMED)),
        );
        names.push("system headers".into());
        format!("Left out: {}. To choose the files, build with --include GLOB.", names.join(", "))
    });
    let optimised = report.notes.optimised.then(|| OPTIMISED_NOTE.into());
    let weights = match (report.instructions(), report.notes.guesses_weights) {
        (1.., true) => Some(super::work::GUESSED_NOTE.into()),
        _ => None,
    };
    let emulated = report.notes.emulated.then(|| EMULATED_NOTE.into());
    let narrowed = report.notes.changed_since.as_ref();
    let narrowed = narrowed.map(|it| format!("Only lines that changed since {it} are counted."));
    let patterns = &report.notes.test_patterns;
    let tests = (!patterns.is_empty())
        .then(|| format!("Only these tests are counted: {}", patterns.join(", ")));
    let patterns = &report.notes.kernel_patterns;
    let kernels = (!patterns.is_empty()).then(|| format!("Only these kernels are shown: {}. Templates have the counts of all their instances, and functions those of all their callers.", patterns.join(", ")));
    [narrowed, kernels, tests, emulated, optimised, weights, compiled, left_out]
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_from_the_right() {
        let found = [0, 999, 1000, 123_456, 1_234_567].map(grouped);
        assert_eq!(found, ["0", "999", "1,000", "123,456", "1,234,567"]);
    }
}
