//! What one side, host or device, ran of one file.

use std::collections::BTreeSet;
use std::iter::Sum;

use lanecount_profile::device::Position;

use super::{
    Decision, DivergenceSite, Function, Ratio, Scope, Tally, consolidate_decisions,
    consolidate_scopes,
};

/// After [`Coverage::consolidate`], every list is in source order and holds each place once.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub lines: Vec<Line>,
    /// The elements of masks, as lanes of waves. They count towards how busy the lanes are.
    pub masks: Vec<Line>,
    /// The arms of one branch are neighbours.
    pub arms: Vec<Arm>,
    pub regions: Vec<Region>,
    pub functions: Vec<Function>,
    /// Each line for which waves executed instructions, and how many.
    pub instructions: Vec<(u32, u64)>,
    /// Each line of optimised code, with the hash of each symbol that holds it, inlined or not.
    pub holders: Vec<(u32, u64)>,
    pub sites: Vec<DivergenceSite>,
    /// The same as they were before callers were charged for their callees.
    pub own_sites: Vec<DivergenceSite>,
    /// Those whose waves were measured.
    pub scopes: Vec<Scope>,
    /// Whether some unit with this code was built for MC/DC.
    pub has_mcdc: bool,
    pub decisions: Vec<Decision>,
    /// Each line with the index of each test that ran it.
    pub tests: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: u32,
    pub tally: Tally,
}

/// What makes a region or a branch the same in every instance of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Inside a macro, this is where the macro is used. Column 0 is unknown.
    pub start: Position,
    pub end: Position,
    /// Tells apart those that share a range.
    pub inner: [u32; 3],
}

impl Place {
    /// For sources of counts that know lines only.
    pub fn on_line(line: u32, inner: [u32; 3]) -> Self {
        let start = Position { line, column: 0 };
        Self { start, end: start, inner }
    }
}

/// One way out of a branch. For a condition, 0 is true and 1 is false.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub place: Place,
    pub index: u32,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub place: Place,
    pub in_macro: bool,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Totals {
    pub lines: Ratio,
    pub branches: Ratio,
    pub regions: Ratio,
    pub functions: Ratio,
    /// The conditions that have an independence pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcdc: Option<Ratio>,
}

impl Coverage {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.arms.is_empty() && self.functions.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        self.lines.append(&mut other.lines);
        self.masks.append(&mut other.masks);
        self.arms.append(&mut other.arms);
        self.regions.append(&mut other.regions);
        self.functions.append(&mut other.functions);
        self.instructions.append(&mut other.instructions);
        self.holders.append(&mut other.holders);
        self.sites.append(&mut other.sites);
        self.scopes.append(&mut other.scopes);
        self.has_mcdc |= other.has_mcdc;
        self.decisions.append(&mut other.decisions);
        self.tests.append(&mut other.tests);
    }

    /// Sums what instances, units and targets contributed to the same place.
    pub fn consolidate(&mut self) {
        self.drop_outlines_of_compiled();
        consolidate_lines(&mut self.lines);
        consolidate_arms(&mut self.arms);
        consolidate_decisions(&mut self.decisions);
        consolidate_scopes(&mut self.scopes);
        self.tests.sort_unstable();
        self.tests.dedup();
        coalesce(&mut self.regions, |region| region.place, |sum, next| sum.tally += next.tally);
        coalesce(
            &mut self.sites,
            |site| (site.line, site.cause),
            |sum, next| {
                sum.lost += next.lost;
                sum.tally += next.tally;
            },
        );
        // Rounding can leave instructions to a site that has lost no slot.
        self.sites.retain(|site| site.lost.slots > 0);
        coalesce(
            &mut self.instructions,
            |it| it.0,
            |sum, next| sum.1 = sum.1.saturating_add(next.1),
        );
        self.instructions.retain(|it| it.1 > 0);
        coalesce(
            &mut self.functions,
            |function| (function.start, function.family),
            |sum, next| {
                sum.last_line = sum.last_line.max(next.last_line);
                sum.instances.append(&mut next.instances);
            },
        );
        self.functions.iter_mut().for_each(Function::consolidate);
    }

    /// A unit that does not use a function knows it only from the source, by other lines and
    /// another name than a unit that compiled it. The outline of a Python kernel has the very same
    /// name, and stays to show the lines that no variant holds.
    fn drop_outlines_of_compiled(&mut self) {
        let is_outline = |it: &Function| it.start.column == 0 && !it.entry().is_compiled();
        let lines_of = |it: &Function| {
            it.instances[0].lines.iter().map(|line| line.number).collect::<Vec<_>>()
        };
        let compiled = self.functions.iter().filter(|it| it.entry().is_compiled());
        let starts: BTreeSet<u32> = compiled.clone().map(|function| function.start.line).collect();
        let place = |it: &Function| (it.start.line, it.instances[0].symbol.clone());
        let exact: BTreeSet<_> = compiled.map(place).collect();
        let is_stale = |it: &mut Function| {
            is_outline(it)
                && !exact.contains(&place(it))
                && starts.range(it.start.line..=it.last_line).next().is_some()
        };
        let mut stale: BTreeSet<u32> =
            self.functions.extract_if(.., is_stale).flat_map(|it| lines_of(&it)).collect();
        for line in self.functions.iter().filter(|it| is_outline(it)).flat_map(lines_of) {
            stale.remove(&line);
        }
        self.lines.retain(|line| line.tally.is_compiled() || !stale.contains(&line.number));
    }

    /// Regions, decisions and functions span lines, and are left to the caller.
    pub fn retain_lines(&mut self, keeps: impl Fn(u32) -> bool, keeps_arm: impl Fn(u32) -> bool) {
        self.lines.retain(|line| keeps(line.number));
        self.masks.retain(|line| keeps(line.number));
        self.arms.retain(|arm| keeps_arm(arm.place.start.line));
        self.instructions.retain(|it| keeps(it.0));
        self.sites.retain(|site| keeps(site.line));
        self.own_sites.retain(|site| keeps(site.line));
        for instance in self.functions.iter_mut().flat_map(|it| &mut it.instances) {
            instance.lines.retain(|line| keeps(line.number));
            instance.arms.retain(|arm| keeps_arm(arm.place.start.line));
        }
    }

    pub fn wave_work(&self) -> Tally {
        wave_work(self.lines.iter().chain(&self.masks))
    }

    pub fn totals(&self) -> Totals {
        Totals {
            lines: line_ratio(&self.lines),
            branches: arm_ratio(&self.arms),
            regions: Ratio::of(self.regions.iter().map(|region| region.tally)),
            functions: Ratio::of(self.functions.iter().map(Function::entry)),
            mcdc: self.has_mcdc.then(|| self.decisions.iter().map(Decision::ratio).sum()),
        }
    }

    pub fn line(&self, number: u32) -> Option<&Tally> {
        let index = self.lines.binary_search_by_key(&number, |line| line.number).ok()?;
        Some(&self.lines[index].tally)
    }

    pub fn instructions_on(&self, line: u32) -> Option<u64> {
        on_line(&self.instructions, line, |it| it.0).first().map(|it| it.1)
    }

    pub fn arms_on(&self, line: u32) -> &[Arm] {
        on_line(&self.arms, line, |arm| arm.place.start.line)
    }

    pub fn decisions_from(&self, line: u32) -> &[Decision] {
        on_line(&self.decisions, line, Decision::line)
    }

    /// The indices of the tests that ran it.
    pub fn tests_on(&self, line: u32) -> impl Iterator<Item = u32> {
        on_line(&self.tests, line, |it| it.0).iter().map(|it| it.1)
    }

    pub fn regions_from(&self, line: u32) -> &[Region] {
        on_line(&self.regions, line, |region| region.place.start.line)
    }

    pub fn functions_from(&self, line: u32) -> &[Function] {
        on_line(&self.functions, line, |function| function.start.line)
    }

    pub fn sites_on(&self, line: u32) -> &[DivergenceSite] {
        on_line(&self.sites, line, |site| site.line)
    }

    /// The innermost around `at`, unless that code is known not to have run.
    pub fn scope_at(&self, at: Position) -> Option<&Scope> {
        let first_line = self.function_at(at.line)?.start.line;
        let started = &self.scopes[..self.scopes.partition_point(|scope| scope.start <= at)];
        let mut own = started.iter().rev().take_while(|scope| scope.start.line >= first_line);
        own.find(|scope| at < scope.end).filter(|scope| scope.tally.ran())
    }

    /// The innermost function that holds `line`.
    pub fn function_at(&self, line: u32) -> Option<&Function> {
        let started = self.functions.partition_point(|function| function.start.line <= line);
        self.functions[..started].iter().rfind(|function| line <= function.last_line)
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(totals: I) -> Self {
        let add = |left, right| [left, right].into_iter().sum();
        totals.fold(Self::default(), |sum, next| Self {
            lines: add(sum.lines, next.lines),
            branches: add(sum.branches, next.branches),
            regions: add(sum.regions, next.regions),
            functions: add(sum.functions, next.functions),
            mcdc: sum.mcdc.into_iter().chain(next.mcdc).reduce(add),
        })
    }
}

pub fn branches(arms: &[Arm]) -> impl Iterator<Item = &[Arm]> {
    arms.chunk_by(|left, right| left.place == right.place)
}

pub fn line_ratio(lines: &[Line]) -> Ratio {
    Ratio::of(lines.iter().map(|line| line.tally))
}

pub fn arm_ratio(arms: &[Arm]) -> Ratio {
    Ratio::of(arms.iter().map(|arm| arm.tally))
}

/// The sum over the lines whose waves were measured.
pub fn wave_work<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Tally {
    lines.into_iter().map(|line| line.tally).filter(|tally| tally.occupancy().is_some()).sum()
}

pub fn consolidate_lines(lines: &mut Vec<Line>) {
    coalesce(lines, |line| line.number, |sum, next| sum.tally += next.tally);
}

pub fn consolidate_arms(arms: &mut Vec<Arm>) {
    coalesce(arms, |arm| (arm.place, arm.index), |sum, next| sum.tally += next.tally);
}

/// Sorts by `key`, and folds each run of equal keys into its first item.
pub fn coalesce<T, K: Ord>(
    items: &mut Vec<T>,
    key: impl Fn(&T) -> K,
    mut add: impl FnMut(&mut T, &mut T),
) {
    items.sort_by_key(&key);
    items.dedup_by(|next, sum| {
        let is_same = key(next) == key(sum);
        if is_same {
            add(sum, next);
        }
        is_same
    });
}

pub fn on_line<T>(items: &[T], line: u32, line_of: impl Fn(&T) -> u32) -> &[T] {
    let rest = &items[items.partition_point(|item| line_of(item) < line)..];
    &rest[..rest.iter().take_while(|item| line_of(item) == line).count()]
}
