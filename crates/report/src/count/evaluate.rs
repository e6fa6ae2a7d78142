//! From a function's counts to tallies.

use lanecount_profile::device::{
    Count, Detail, FunctionMap, Shape, Term, Terms, UnknownExpression,
};

use super::Dangling;
use crate::model::{Tally, Waves};

/// One entry a site. Past its end a slice reads as 0.
#[derive(Clone, Copy, Default)]
pub struct Counters<'a> {
    pub lanes: &'a [u64],
    pub waves: &'a [u64],
    pub full_waves: &'a [u64],
    pub wave_size: u32,
    /// Some counts are missing, so 0 says nothing.
    pub has_losses: bool,
}

pub(super) struct Evaluator<'a> {
    pub function: &'a FunctionMap,
    counters: Counters<'a>,
    terms: Terms<'a>,
    compiled: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(function: &'a FunctionMap, counters: Counters<'a>) -> Result<Self, Dangling> {
        let never_emitted = function.hash == 0 && function.entry.lanes == Term::Zero;
        let compiled = !never_emitted && !matches!(function.shape, Shape::NeverCompiled { .. });
        Ok(Self { function, counters, terms: Terms::of(function, counters.lanes)?, compiled })
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled
    }

    pub fn has_waves(&self) -> bool {
        self.function.detail == Detail::Waves
    }

    pub fn tally(&self, count: Count) -> Result<Tally, Dangling> {
        let lanes = self.terms.lanes(count.lanes)?;
        let tally = match (self.function.detail, count.waves) {
            _ if lanes == 0 && self.counters.has_losses && self.compiled => Tally::UNKNOWN,
            _ if lanes > 0 && self.function.name.ends_with(FunctionMap::TRIAL) => Tally::of_trial(),
            (Detail::Hits, _) => Tally::of_hit(lanes > 0),
            (Detail::Waves, _) if lanes == 0 => Tally::of_waves(0, Waves::default()),
            (Detail::Waves, Some(site)) => {
                let visits = self.terms.read(self.counters.waves, site);
                let full = self.terms.read(self.counters.full_waves, site);
                let slots = visits.saturating_mul(self.counters.wave_size.into());
                Tally::of_waves(lanes, Waves { visits, full, slots, ..Waves::default() })
            }
            _ => Tally::of_lanes(lanes),
        };
        Ok(if self.compiled { tally } else { tally.never_compiled() })
    }
}

impl From<UnknownExpression> for Dangling {
    fn from(_: UnknownExpression) -> Self {
        Self("an expression")
    }
}
