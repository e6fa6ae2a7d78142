//! The least coverage with which a report passes.

use crate::Error;
use crate::assemble::some_of;
use crate::model::{Ratio, Report, Totals, describe_gap};
use crate::render::{all_unshown, places_never_run, printable};

/// Each is a percentage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gates {
    pub lines: Option<f64>,
    pub branches: Option<f64>,
    pub functions: Option<f64>,
    /// Of the conditions of decisions.
    pub mcdc: Option<f64>,
    /// Of each file's lines.
    pub file: Option<f64>,
    /// Pass although counts were lost, or code of the project's has no counters.
    pub allow_missing: bool,
}

/// Dividing last keeps 57 of 100 from coming out just under 57%.
fn is_under(ratio: Ratio, percent: f64) -> bool {
    ratio.total > 0 && ((ratio.covered * 100) as f64 / ratio.total as f64) < percent
}

impl Report {
    /// Fails with every gate that is missed.
    pub fn judge(&self, gates: &Gates) -> Result<(), Error> {
        if [gates.lines, gates.branches, gates.functions, gates.mcdc, gates.file] == [None; 5] {
            return Ok(());
        }
        if let Some(rate) = self.notes.sampled_one_in() {
            return Err(Error::SampledGate { rate });
        }
        let is_narrowed = self.notes.changed_since.is_some();
        let totals = self.totals();
        if totals.lines.total == 0 && !is_narrowed {
            return Err(Error::EmptyGate);
        }
        if gates.mcdc.is_some() && totals.mcdc.is_none() && totals.lines.total > 0 {
            return Err(Error::NoMcdc);
        }
        let mut misses = self.misses(totals, gates);
        if misses.is_empty() {
            return if gates.allow_missing { Ok(()) } else { self.require_completeness(gates) };
        }
        let places = if is_narrowed { places_never_run(self) } else { Vec::new() };
        misses.extend((!places.is_empty()).then(|| format!("never run: {}", some_of(places))));
        let unshown = all_unshown(self).into_iter().filter(|_| is_narrowed && gates.mcdc.is_some());
        let unshown =
            Vec::from_iter(unshown.map(|it| format!("`{}` at {}", it.text(), it.place())));
        misses
            .extend((!unshown.is_empty()).then(|| format!("no MC/DC pair: {}", some_of(unshown))));
        Err(Error::UnderThreshold(printable(&misses.join("; "))))
    }

    fn misses(&self, totals: Totals, gates: &Gates) -> Vec<String> {
        let mut misses = Vec::new();
        for (measure, suffix, ratio, floor) in [
            ("line", "", totals.lines, gates.lines),
            ("branch", "-branches", totals.branches, gates.branches),
            ("function", "-functions", totals.functions, gates.functions),
            ("MC/DC", "-mcdc", totals.mcdc.unwrap_or_default(), gates.mcdc),
        ] {
            if let Some(floor) = floor.filter(|&floor| is_under(ratio, floor)) {
                let actual = ratio.percent().unwrap_or_default();
                misses.push(format!(
                    "{measure} coverage is {actual:.1}%, under the {floor}% that --fail-under{suffix} asks for"
                ));
            }
        }
        if let Some(floor) = gates.file {
            let lines = self.files.iter().map(|file| (&file.name, file.combined().totals().lines));
            let under = lines.filter(|it| is_under(it.1, floor)).map(|(name, ratio)| {
                format!("{name} ({:.1}%)", ratio.percent().unwrap_or_default())
            });
            let under = some_of(under.collect());
            misses.extend((!under.is_empty()).then(|| {
                format!(
                    "line coverage is under the {floor}% that --fail-under-file asks for in {under}"
                )
            }));
        }
        misses
    }

    fn mcdc_gaps(&self) -> impl Iterator<Item = String> {
        let sides = self.files.iter().flat_map(|file| file.sides().map(move |it| (file, it)));
        let lacking =
            sides.filter(|(_, (_, coverage))| !coverage.has_mcdc && !coverage.arms.is_empty());
        lacking
            .map(|(file, (side, _))| {
                format!("the {} code of {} was built without --mcdc", side.name(), file.name)
            })
            .chain(self.notes.decision_gaps.values().map(describe_gap))
    }

    fn require_completeness(&self, gates: &Gates) -> Result<(), Error> {
        let unmeasured = self.notes.own_gaps.iter().map(describe_gap);
        let mut gaps = self
            .notes
            .missing
            .iter()
            .cloned()
            .chain(unmeasured)
            .chain(self.mcdc_gaps().filter(|_| gates.mcdc.is_some()));
        match gaps.next() {
            Some(first) => Err(Error::Incomplete { first: printable(&first), more: gaps.count() }),
            None => Ok(()),
        }
    }
}
