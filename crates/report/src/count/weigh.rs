//! Gives a unit's executed instructions to its lines, its kernels and its divergence sites.

use std::collections::HashMap;

use lanecount_profile::device::{FunctionMap, Weights};

use super::executed::Executed;
use super::{BadMap, Dangling, UnitCounter};
use crate::model::{DivergenceSite, Idle, Loss, Tally};

pub(super) struct Weighing {
    executed: Executed,
    /// By file and line.
    slots: HashMap<(u32, u32), Slots>,
}

/// Those of one line, in all instances.
#[derive(Default)]
struct Slots {
    all: f64,
    /// Each with the file of its site.
    idle: Vec<(u32, Idle)>,
}

impl Weighing {
    /// Tells of code on `line` that ran with `tally`.
    pub fn add(&mut self, line: (u32, u32), tally: Tally, idle: Vec<(u32, Idle)>) {
        if let Some(waves) = tally.waves().filter(|_| self.executed.lines.contains_key(&line)) {
            let slots = self.slots.entry(line).or_default();
            slots.all += waves.slots as f64;
            slots.idle.extend(idle);
        }
    }

    /// With those of what it calls. Each is given out once, also where a map has several copies of
    /// a kernel.
    pub fn take_kernel(&mut self, kernel: &FunctionMap) -> u64 {
        let Some(site) = kernel.entry.waves else { return 0 };
        let site = kernel.first_site.saturating_add(site.0);
        let own = self.executed.functions.extract_if(.., |it| it.0.contains(&site));
        own.map(|it| it.1).sum::<f64>().round() as u64
    }
}

impl UnitCounter<'_> {
    /// Must come before the unit's functions are added.
    pub fn expect_weights(&mut self, weights: &Weights, waves: &[u64]) -> Result<(), BadMap> {
        let describe = |Dangling(what)| BadMap { function: "a unit's weights".into(), what };
        let executed = Executed::of(weights, waves).map_err(describe)?;
        self.weighing = Some(Weighing { executed, slots: HashMap::new() });
        Ok(())
    }

    /// A site wastes the share of a line's instructions that it has idled of the line's slots.
    pub(super) fn finish_weighing(&mut self) {
        let Some(Weighing { executed, slots }) = self.weighing.take() else { return };
        for (place @ (file, line), instructions) in executed.lines {
            if let Ok(facts) = self.file(file) {
                facts.coverage.instructions.push((line, instructions.round() as u64));
            }
            let Some(Slots { all, idle }) = slots.get(&place) else { continue };
            for &(file, Idle { line, cause, slots }) in idle {
                let loss =
                    Loss { instructions: (instructions * slots / all).round() as u64, slots: 0 };
                let site = DivergenceSite::new(line, cause, loss, Tally::NEVER_COMPILED);
                self.file(file).into_iter().for_each(|it| it.coverage.sites.push(site.clone()));
            }
        }
    }
}
