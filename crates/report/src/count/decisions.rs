//! The vectors that lanes took through a function's decisions.

use lanecount_profile::device::{self, FunctionMap, Term, Terms};

use super::{BadMap, Dangling, UnitCounter};
use crate::model::{Condition, Decision, Place};

impl UnitCounter<'_> {
    /// Says that the unit was built for MC/DC, though it may have no decision.
    pub fn expect_decisions(&mut self) {
        self.facts.iter_mut().for_each(|facts| facts.coverage.has_mcdc = true);
    }

    /// `decisions` are all of the function's, and `lanes` the unit's.
    pub fn add_decisions(
        &mut self,
        function: &FunctionMap,
        decisions: &[device::Decision],
        lanes: &[u64],
    ) -> Result<(), BadMap> {
        let mut add = || {
            let terms = Terms::of(function, lanes)?;
            for (index, decision) in decisions.iter().enumerate() {
                let paths = decision.paths().ok_or(Dangling("a condition"))?;
                let taken = decision.taken(&paths, &terms, lanes).ok_or(Dangling("a vector"))?;
                // One use of a macro can hold several.
                let twins = decisions[..index]
                    .iter()
                    .rev()
                    .take_while(|it| it.span.start.line == decision.span.start.line);
                let ordinal = twins.filter(|it| it.span == decision.span).count() as u32;
                let device::Span { file, start, end } = decision.span;
                self.file(file)?.coverage.decisions.push(Decision {
                    place: Place { start, end, inner: [ordinal, 0, 0] },
                    conditions: decision.conditions.iter().map(condition).collect(),
                    vectors: taken.into_iter().map(|number| paths.vector(number)).collect(),
                });
            }
            Ok(())
        };
        add().map_err(|Dangling(what)| BadMap { function: function.name.clone(), what })
    }
}

fn condition(stored: &device::Condition) -> Condition {
    let device::Condition { ref text, next, arms, is_constant } = *stored;
    let is_known = is_constant && arms != [Term::Zero; 2];
    let is_possible = arms.map(|arm| !is_known || arm != Term::Zero);
    Condition { text: text.clone(), next, is_possible, is_constant, pair: None }
}
