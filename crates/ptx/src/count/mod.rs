//! Turns a function's markers into counters, as the counting pass plans them.
//!
//! Assumes PTX that only `ptxas` will still optimise. Keeps what the program computes.

mod chains;
mod clears;
mod conditions;
mod emit;
mod exits;
mod naive;
mod summary;
mod values;

use lanecount_counting::{Banks, Hardware, Slots, fill};
use lanecount_profile::device::Measure;

use crate::blocks::Blocks;
use crate::calls::Calls;
use crate::descriptor::{counters_symbol, mailbox_symbol};
use crate::syntax::{Edits, Function, Kind, Marker, Statement, Wanted};
use crate::target::Target;
use crate::{Options, Result};
use summary::Summed;

pub struct Counter<'a> {
    pub options: &'a Options<'a>,
    pub target: &'a Target,
    pub calls: &'a Calls<'a>,
    pub banks: Banks,
}

impl Counter<'_> {
    pub fn lower(&mut self, function: &mut Function) -> Result<()> {
        let mut edits = Edits::default();
        if self.options.naive {
            self.count_naively(&function.body, &mut edits);
        } else {
            let mut blocks = Blocks::of(&function.body, self.calls)?;
            let joins = chains::join(&function.body, &blocks);
            if !joins.is_empty() {
                joins.apply(function);
                blocks = Blocks::of(&function.body, self.calls)?;
            }
            let mut summed = Summed::of(function, blocks, self.calls);
            let hardware = Hardware::Nvidia { has_redux: self.target.has_redux };
            let plan = lanecount_counting::plan(
                &mut summed,
                self.options.detail,
                hardware,
                &mut self.banks,
            )?;
            log::debug!("the plan for {}:\n{plan}", summed.function.name);
            self.emit(&plan, &summed, &mut edits);
        }
        for (index, marker) in markers(&function.body) {
            edits.remove(index);
            match marker.wanted {
                Wanted::Launch => edits.insert(index, self.count_launch(marker.site)),
                Wanted::Reach => {
                    edits.insert(index, self.reach(marker.site, &function.body[index]))
                }
                Wanted::Lanes | Wanted::Waves => {}
            }
        }
        edits.apply(function);
        Ok(())
    }

    fn count_launch(&mut self, site: u32) -> Statement<'static> {
        let measures = [Measure::Lanes, Measure::FullLanes, Measure::Waves];
        let bank = self.banks.add_single(Slots::each(measures.map(|measure| (site, measure))));
        let slots = self.address(bank.first_word);
        Statement::verbatim(fill(include_str!("../../templates/launch.ptx"), &[("slots", &slots)]))
    }

    fn reach(&self, mark: u32, marker: &Statement) -> Statement<'static> {
        let mailbox = mailbox_symbol(self.options.unit_id);
        let template = include_str!("../../templates/reach.ptx");
        Statement::verbatim(fill(
            template,
            &[("mailbox", &mailbox), ("mark", &mark), ("guard", &marker.text.trim())],
        ))
    }

    fn address(&self, word: u32) -> String {
        format!("{}+{}", counters_symbol(self.options.unit_id), 8 * word)
    }
}

pub fn markers<'a>(body: &'a [Statement]) -> impl Iterator<Item = (usize, Marker)> + 'a {
    body.iter().enumerate().filter_map(|(index, statement)| match statement.kind {
        Kind::Marker(marker) => Some((index, marker)),
        _ => None,
    })
}
