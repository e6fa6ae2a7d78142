//! The values of a function's sites and expressions.

use lanecount_profile::device::{Count, Detail, Expression, FunctionMap, Shape, Site, Term};

use super::{Dangling, look_up};
use crate::model::{Tally, Waves};

/// One entry a site. Past its end a slice reads as 0.
#[derive(Clone, Copy, Default)]
pub struct Counters<'a> {
    pub lanes: &'a [u64],
    pub waves: &'a [u64],
    pub full_waves: &'a [u64],
    pub wave_size: u32,
}

pub(super) struct Evaluator<'a> {
    pub function: &'a FunctionMap,
    counters: Counters<'a>,
    /// Signed, since a thread that exits inside a callee can make a difference negative.
    expressions: Vec<i128>,
    compiled: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(function: &'a FunctionMap, counters: Counters<'a>) -> Result<Self, Dangling> {
        let never_emitted = function.hash == 0 && function.entry.lanes == Term::Zero;
        let compiled = !never_emitted && !matches!(function.shape, Shape::NeverCompiled { .. });
        let expressions = Vec::with_capacity(function.expressions.len());
        let mut evaluator = Self { function, counters, expressions, compiled };
        for expression in &function.expressions {
            let value = match *expression {
                Expression::Add(a, b) => evaluator.value(a)?.saturating_add(evaluator.value(b)?),
                Expression::Subtract(a, b) => {
                    evaluator.value(a)?.saturating_sub(evaluator.value(b)?)
                }
            };
            evaluator.expressions.push(value);
        }
        Ok(evaluator)
    }

    pub fn has_waves(&self) -> bool {
        self.function.detail == Detail::Waves
    }

    pub fn tally(&self, count: Count) -> Result<Tally, Dangling> {
        let lanes = self.value(count.lanes)?.clamp(0, u64::MAX.into()) as u64;
        let tally = match (self.function.detail, count.waves) {
            (Detail::Hits, _) => Tally::of_hit(lanes > 0),
            (Detail::Waves, _) if lanes == 0 => Tally::of_waves(0, Waves::default()),
            (Detail::Waves, Some(site)) => {
                let visits = self.read(self.counters.waves, site);
                let full = self.read(self.counters.full_waves, site);
                let slots = visits.saturating_mul(self.counters.wave_size.into());
                Tally::of_waves(lanes, Waves { visits, full, slots, ..Waves::default() })
            }
            _ => Tally::of_lanes(lanes),
        };
        Ok(if self.compiled { tally } else { tally.never_compiled() })
    }

    fn value(&self, term: Term) -> Result<i128, Dangling> {
        match term {
            Term::Zero => Ok(0),
            Term::Site(site) => Ok(self.read(self.counters.lanes, site).into()),
            Term::Expression(index) => look_up(&self.expressions, index, "an expression").copied(),
        }
    }

    fn read(&self, counts: &[u64], site: Site) -> u64 {
        counts.get(self.function.first_site as usize + site.0 as usize).copied().unwrap_or(0)
    }
}
