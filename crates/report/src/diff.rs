//! What changed between two reports.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::model::{Coverage, File, Function, Report, Side, Tally};
use crate::{Error, Options};

/// A smaller drop in the share of busy lanes is noise from scheduling.
const NOTICEABLE_DROP: f64 = 0.01;

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    /// If the baseline was sampled, one workgroup in how many it counted.
    pub(crate) baseline_sampled_one_in: Option<u64>,
    pub(crate) newly_covered: Vec<Change>,
    pub(crate) lost: Vec<Change>,
    pub(crate) more_divergent: Vec<Thinning>,
    /// Lines that have no counterpart in the baseline: their function is new, or was edited.
    pub(crate) lines_not_compared: u64,
}

#[derive(Debug, Serialize)]
pub struct Change {
    /// Index into the newer report's files.
    #[serde(skip)]
    pub file: usize,
    pub path: String,
    pub side: Side,
    pub line: u32,
}

/// Device lines whose waves are less full than they were.
#[derive(Debug, Serialize)]
pub struct Thinning {
    #[serde(flatten)]
    pub at: Change,
    pub last_line: u32,
    pub lanes_per_wave_before: f64,
    pub lanes_per_wave: f64,
}

impl Diff {
    /// Compares `report` with the profiles at `baseline`, read with the report's own options.
    pub fn load(baseline: PathBuf, options: &Options, report: &Report) -> Result<Self, Error> {
        let profiles = vec![baseline];
        let options = Options { profiles, gcov: Vec::new(), lcov: Vec::new(), ..options.clone() };
        Ok(Self::new(&Report::load(&options)?, report))
    }

    fn new(baseline: &Report, report: &Report) -> Self {
        let mut diff =
            Self { baseline_sampled_one_in: baseline.notes.sampled_one_in(), ..Self::default() };
        let nothing = Coverage::default();
        for (index, file) in report.files.iter().enumerate() {
            let found = baseline.files.binary_search_by_key(&&file.path, |old| &old.path);
            let old_file = found.ok().map(|index| &baseline.files[index]);
            let is_same_text = old_file.is_some_and(|old| is_same_text(old, file));
            for (side, new) in file.sides() {
                let old = old_file.map_or(&nothing, |old| old.side(side));
                let path = file.path.to_string_lossy();
                let at = |line| Change { file: index, path: path.to_string(), side, line };
                diff.compare(old, new, is_same_text, &at);
            }
        }
        diff
    }

    fn compare(
        &mut self,
        old: &Coverage,
        new: &Coverage,
        is_same_text: bool,
        at: &impl Fn(u32) -> Change,
    ) {
        let instances = old
            .functions
            .iter()
            .flat_map(|it| it.instances.iter().map(move |instance| (instance, it)));
        let by_symbol: HashMap<&str, &Function> =
            instances.map(|(instance, it)| (instance.symbol.as_str(), it)).collect();
        let counterpart = |function: &Function| {
            function.instances.iter().find_map(|it| by_symbol.get(it.symbol.as_str()).copied())
        };
        // After an edit, lines are found again through their function, if it kept its length.
        let old_line = |line: u32| {
            if is_same_text {
                return Some(line);
            }
            let function = new.function_at(line)?;
            let before = counterpart(function).filter(|it| length(it) == length(function))?;
            before.start.line.checked_add(line - function.start.line)
        };

        let mut previous = None;
        for line in &new.lines {
            match old_line(line.number).and_then(|number| old.line(number)) {
                None => self.lines_not_compared += 1,
                Some(before) if before.ran() && !line.tally.ran() => {
                    self.lost.push(at(line.number))
                }
                Some(before) if !before.ran() && line.tally.ran() => {
                    self.newly_covered.push(at(line.number))
                }
                Some(before) => self.compare_waves(before, &line.tally, previous, line.number, at),
            }
            previous = Some(line.number);
        }
        // A function whose lines cannot be matched is still compared as a whole.
        for function in new.functions.iter().filter(|it| old_line(it.start.line).is_none()) {
            let work = |it: &Function| it.instances.iter().map(|it| it.work).sum::<Tally>();
            let lanes = counterpart(function).and_then(|it| thinning(&work(it), &work(function)));
            self.more_divergent.extend(lanes.map(|(before, now)| Thinning {
                at: at(function.start.line),
                last_line: function.last_line,
                lanes_per_wave_before: before,
                lanes_per_wave: now,
            }));
        }
    }

    /// Extends the last entry if it ends on the line of code above and has the same figures.
    fn compare_waves(
        &mut self,
        before: &Tally,
        now: &Tally,
        line_above: Option<u32>,
        line: u32,
        at: &impl Fn(u32) -> Change,
    ) {
        let Some((lanes_per_wave_before, lanes_per_wave)) = thinning(before, now) else { return };
        let new = Thinning { at: at(line), last_line: line, lanes_per_wave_before, lanes_per_wave };
        let key = |it: &Thinning| (it.at.file, it.lanes_per_wave_before, it.lanes_per_wave);
        match self.more_divergent.last_mut() {
            Some(last) if Some(last.last_line) == line_above && key(last) == key(&new) => {
                last.last_line = line;
            }
            _ => self.more_divergent.push(new),
        }
    }
}

/// Lanes a wave before and now, if they became fewer.
fn thinning(before: &Tally, now: &Tally) -> Option<(f64, f64)> {
    let (before, now) = before.occupancy().zip(now.occupancy())?;
    let is_worse = before.share() - now.share() >= NOTICEABLE_DROP;
    is_worse.then_some((before.lanes_per_wave, now.lanes_per_wave))
}

fn is_same_text(old: &File, new: &File) -> bool {
    match old.digest.zip(new.digest) {
        Some((old, new)) => old == new,
        None => Side::BOTH.into_iter().all(|side| {
            let numbers = |file| File::side(file, side).lines.iter().map(|line| line.number);
            numbers(old).eq(numbers(new))
        }),
    }
}

fn length(function: &Function) -> u32 {
    function.last_line.saturating_sub(function.start.line)
}
