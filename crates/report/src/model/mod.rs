//! Counts on source lines: what every input becomes, and what every renderer reads.

mod coverage;
mod decision;
mod function;
mod idle;
mod names;
mod tally;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use coverage::*;
pub use decision::{Condition, Decision, Need, consolidate_decisions};
pub use function::{Function, Instance};
pub use idle::{Cause, DivergenceSite, Idle, Loss, Scope, Work, consolidate_scopes};
use lanecount_profile::device::{Launches, NotMeasured, Test};
pub use names::{demangle, shortened, symbol_of};
pub use tally::{Occupancy, Ratio, Tally, Waves};

use crate::source::SourceState;

/// Past this, a name is shown without its arguments. Some of PyTorch's fill a screen.
const LONGEST_NAME: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Device,
    Host,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Device, Self::Host];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Device => "device",
            Self::Host => "host",
        }
    }
}

/// Everything that a set of profiles says about the source.
#[derive(Debug)]
pub struct Report {
    /// Sorted by path.
    pub(crate) files: Vec<File>,
    pub(crate) notes: Notes,
    /// The folder that names are relative to.
    pub(crate) root: PathBuf,
}

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    /// Relative, if the file is under the report's root.
    pub name: String,
    /// Of the text that was compiled, where the profile recorded it.
    pub digest: Option<u64>,
    pub source: SourceState,
    /// How many lines it has on disk.
    pub length: u32,
    pub device: Coverage,
    pub host: Coverage,
    pub excluded: Vec<Exclusion>,
}

/// A marker that takes code out of the report.
#[derive(Debug, serde::Serialize)]
pub struct Exclusion {
    pub line: u32,
    pub reason: Option<String>,
}

impl Exclusion {
    pub fn describe(&self) -> &str {
        self.reason.as_deref().unwrap_or("no reason given")
    }
}

/// What a reader must know to trust the counts.
#[derive(Debug, Default)]
pub struct Notes {
    pub targets: BTreeSet<String>,
    /// The sparsest sampling of any unit. 0 is exact.
    pub sample_bits: u32,
    /// Whether any unit was counted after optimisation.
    pub optimised: bool,
    /// Whether any counts come from the emulator.
    pub emulated: bool,
    /// Whether any unit whose waves ran has no weights, as those of older builds have not.
    pub lacks_weights: bool,
    /// Whether any unit's weights are not of machine code.
    pub guesses_weights: bool,
    /// By the kernel's symbol.
    pub launches: BTreeMap<String, Launches>,
    /// The revision whose unchanged lines are left out.
    pub changed_since: Option<String>,
    pub not_measured: BTreeSet<NotMeasured>,
    /// Those of them that are the project's own, and that the report's options select.
    pub own_gaps: BTreeSet<NotMeasured>,
    /// Decisions that are not measured, each with its file and line.
    pub decision_gaps: BTreeMap<(PathBuf, u32), NotMeasured>,
    pub missing: BTreeSet<String>,
    /// All that the profiles know, sorted, if each test's lines were asked for.
    pub tests: Vec<Test>,
    /// The patterns that chose the tests whose counts are shown.
    pub test_patterns: Vec<String>,
    /// The same for kernels.
    pub kernel_patterns: Vec<String>,
    /// The libraries that the default scope left out, if any unit was built with it.
    pub left_out: Option<BTreeSet<String>>,
    /// Whether any unit says how it was built, as those of the first format do not.
    pub knows_builds: bool,
    pub warnings: Vec<String>,
}

impl File {
    pub fn side(&self, side: Side) -> &Coverage {
        match side {
            Side::Device => &self.device,
            Side::Host => &self.host,
        }
    }

    /// The last line that has a count.
    pub fn last_line(&self) -> u32 {
        let last_lines = self.sides().filter_map(|(_, coverage)| coverage.lines.last());
        last_lines.map(|line| line.number).max().unwrap_or(0)
    }

    /// The sides that have code in this file.
    pub fn sides(&self) -> impl Iterator<Item = (Side, &Coverage)> {
        let both = Side::BOTH.into_iter().map(|side| (side, self.side(side)));
        both.filter(|(_, coverage)| !coverage.is_empty())
    }

    /// As [`File::combined`], less what lies past the file's end, which other tools refuse.
    pub fn exported(&self) -> Cow<'_, Coverage> {
        let mut coverage = self.combined();
        if self.last_line() > self.length {
            let Coverage { lines, arms, decisions, functions, .. } = coverage.to_mut();
            lines.retain(|line| line.number <= self.length);
            arms.retain(|arm| arm.place.start.line <= self.length);
            decisions.retain(|decision| decision.line() <= self.length);
            functions.retain(|function| function.start.line <= self.length);
        }
        coverage
    }

    /// Both sides as one, for formats that know no sides.
    pub fn combined(&self) -> Cow<'_, Coverage> {
        match (self.device.is_empty(), self.host.is_empty()) {
            (true, _) => Cow::Borrowed(&self.host),
            (_, true) => Cow::Borrowed(&self.device),
            _ => {
                let mut both = self.device.clone();
                both.append(self.host.clone());
                both.consolidate();
                Cow::Owned(both)
            }
        }
    }
}

impl Report {
    pub(crate) fn file_at(&self, path: &Path) -> Option<&File> {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).ok().map(|it| &self.files[it])
    }

    /// Of the decisions that are not measured, keeps and lists those on lines that are shown.
    pub(crate) fn list_decision_gaps(&mut self) {
        let mut gaps = std::mem::take(&mut self.notes.decision_gaps);
        gaps.retain(|(path, line), _| {
            self.file_at(path).is_some_and(|file| file.sides().any(|it| it.1.line(*line).is_some()))
        });
        self.notes.not_measured.extend(gaps.values().cloned());
        self.notes.decision_gaps = gaps;
    }

    /// The sides that have code in any file.
    pub(crate) fn sides(&self) -> Vec<Side> {
        let has_code = |side: &Side| self.files.iter().any(|file| !file.side(*side).is_empty());
        Side::BOTH.into_iter().filter(has_code).collect()
    }

    pub(crate) fn has_mcdc(&self) -> bool {
        self.files.iter().flat_map(File::sides).any(|(_, coverage)| coverage.has_mcdc)
    }

    pub(crate) fn side_totals(&self, side: Side) -> Totals {
        self.files.iter().map(|file| file.side(side).totals()).sum()
    }

    /// A line that both sides hold counts once, and is covered if either ran it.
    pub(crate) fn totals(&self) -> Totals {
        self.files.iter().map(|file| file.combined().totals()).sum()
    }

    /// The lines for which some compiler made code, if they are under nine tenths of all.
    pub(crate) fn compiled_lines(&self) -> Option<Ratio> {
        if !self.notes.knows_builds {
            return None;
        }
        let in_file = |file: &File| {
            Ratio::of(
                file.combined().lines.iter().map(|line| line.tally).filter(Tally::is_compiled),
            )
        };
        let compiled: Ratio = self.files.iter().map(in_file).sum();
        (compiled.total * 10 < self.totals().lines.total * 9).then_some(compiled)
    }

    /// The sum over all device lines with measured waves.
    pub(crate) fn wave_work(&self) -> Tally {
        self.files.iter().map(|file| file.device.wave_work()).sum()
    }

    /// Those that waves executed on all lines. 0 in a report without weights.
    pub(crate) fn instructions(&self) -> u64 {
        let lines = self.files.iter().flat_map(|file| &file.device.instructions);
        lines.fold(0, |sum, line| sum.saturating_add(line.1))
    }

    /// A ranking that left out some units' instructions would mislead.
    pub(crate) fn drop_partial_weights(&mut self) {
        for coverage in
            self.files.iter_mut().map(|it| &mut it.device).filter(|_| self.notes.lacks_weights)
        {
            coverage.instructions.clear();
            coverage.sites.iter_mut().for_each(|site| site.lost.instructions = 0);
            let instances = coverage.functions.iter_mut().flat_map(|it| &mut it.instances);
            instances.for_each(|instance| instance.instructions = 0);
        }
    }

    /// Graphs, modules and the device launch kernels unseen, and then the lanes do not match.
    pub(crate) fn count_launches(&mut self) {
        let functions = self.files.iter_mut().flat_map(|file| &mut file.device.functions);
        for instance in functions.flat_map(|it| &mut it.instances).filter(|it| it.kernel) {
            let seen = self.notes.launches.get(&instance.symbol);
            let are_all = |it: &&Launches| Some(it.lanes) == instance.entry.lanes();
            instance.launches = seen.filter(are_all).map(|it| it.count);
        }
    }

    /// Every divergence site, the worst first.
    pub(crate) fn ranked_sites(&self) -> Vec<(&File, &DivergenceSite)> {
        self.ranked(|coverage| &coverage.sites)
    }

    pub(crate) fn ranked(
        &self,
        list: fn(&Coverage) -> &[DivergenceSite],
    ) -> Vec<(&File, &DivergenceSite)> {
        let mut sites = Vec::new();
        for file in &self.files {
            sites.extend(list(&file.device).iter().map(|site| (file, site)));
        }
        sites.sort_by_key(|(_, site)| std::cmp::Reverse(site.lost));
        sites
    }
}

impl Notes {
    /// Puts our own text into NVIDIA's words, if all targets are NVIDIA's.
    pub fn say(&self, text: &str) -> String {
        const WORDS: [(&str, &str); 5] = [
            ("lane", "thread"),
            ("Lane", "Thread"),
            ("wave", "warp"),
            ("Wave", "Warp"),
            ("workgroup", "block"),
        ];
        let is_nvidia = self.targets.iter().all(|it| it.starts_with("sm_") || it.contains("ptx"));
        WORDS
            .iter()
            .filter(|_| is_nvidia)
            .fold(text.into(), |text: String, (ours, theirs)| text.replace(ours, theirs))
    }

    /// One workgroup in how many was counted, unless all were.
    pub fn sampled_one_in(&self) -> Option<u64> {
        (self.sample_bits > 0).then(|| 1 << self.sample_bits.min(32))
    }

    pub fn sampling_label(&self) -> Option<String> {
        self.sampled_one_in().map(|rate| {
            format!(
                "Sampled: 1 workgroup in {rate} was counted. Counts are not scaled up, and a line \
                 shown as never run may have run."
            )
        })
    }

    /// One sentence for each piece of code or run that has no counts.
    pub fn gaps(&self) -> Vec<String> {
        self.unmeasured().into_iter().chain(self.missing.iter().cloned()).collect()
    }

    /// One sentence for each piece of code without counters. The rarest reasons come first, since a
    /// library's kernels come by the hundred. Those in machine code share the last.
    pub fn unmeasured(&self) -> Vec<String> {
        let mut by_reason = BTreeMap::<&str, BTreeSet<String>>::new();
        for gap in &self.not_measured {
            by_reason.entry(&gap.reason).or_default().insert(describe_gap(gap));
        }
        let libraries = by_reason.remove(NotMeasured::MACHINE_CODE).unwrap_or_default();
        let others = if libraries.len() > 1 {
            format!("{} kernels, such as ", libraries.len())
        } else {
            String::new()
        };
        let libraries = libraries.into_iter().min_by_key(String::len).map(|it| others + &it);
        let mut groups: Vec<_> = by_reason.into_values().collect();
        groups.sort_by_key(BTreeSet::len);
        groups.into_iter().flatten().chain(libraries).collect()
    }
}

pub fn describe_gap(gap: &NotMeasured) -> String {
    let is_local_symbol = symbol_of(&gap.what).starts_with("_Z");
    let what = if is_local_symbol { symbol_of(&gap.what) } else { &gap.what };
    let mut name = demangle(what, Default::default());
    if is_local_symbol && name.len() > LONGEST_NAME {
        let bare = demangle(what, cpp_demangle::DemangleOptions::new().no_params());
        name = names::without_template_arguments(&bare);
    }
    format!("{name}: {}", gap.reason)
}
