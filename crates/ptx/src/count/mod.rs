//! Turns a function's markers into counters.

mod emit;
mod exits;
mod flush;
mod hits;
mod naive;
mod rounds;
mod tallies;
mod uniformity;

use lanecount_counting::{BankPlace, Banks, Slots, fill, place, wave_slot_offsets};
use lanecount_profile::device::{Detail, Measure};

use crate::blocks::Blocks;
use crate::calls::Calls;
use crate::descriptor::{counters_symbol, mailbox_symbol};
use crate::syntax::{Edits, Function, Kind, Marker, Statement, Wanted};
use crate::target::{Target, WAVE_SIZE};
use crate::{Options, Result};
use emit::Emitter;
use tallies::Tallies;

pub struct Counter<'a> {
    pub options: &'a Options<'a>,
    pub target: &'a Target,
    pub calls: &'a Calls<'a>,
    pub banks: Banks,
}

impl Counter<'_> {
    pub fn lower(&mut self, function: &mut Function) -> Result<()> {
        let mut blocks = Blocks::of(&function.body, self.calls)?;
        let is_awaited = function.is_kernel && exits::can_be_awaited(function, &blocks);
        if is_awaited {
            exits::separate(&function.body, &blocks.list).apply(function);
            blocks = Blocks::of(&function.body, self.calls)?;
        }
        let mut edits = Edits::default();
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
        if self.options.naive {
            self.count_naively(&function.body, &mut edits);
        } else {
            let ends_together =
                function.is_kernel && !is_awaited && exits::are_one(&function.body, &blocks);
            self.count_in_registers(function, &blocks, ends_together, &mut edits);
        }
        edits.apply(function);
        Ok(())
    }

    fn count_in_registers(
        &mut self,
        function: &Function,
        blocks: &Blocks,
        ends_together: bool,
        edits: &mut Edits,
    ) {
        let (body, is_kernel, detail) = (&function.body, function.is_kernel, self.options.detail);
        let mut tallies = Tallies::of(body, blocks, ends_together);
        let rounds = if ends_together && self.target.has_independent_threads {
            rounds::take(&mut tallies, function, blocks)
        } else {
            Vec::new()
        };
        let counted = tallies.counted();
        if counted.is_empty() && rounds.is_empty() {
            return;
        }
        let placement = &place(&blocks.graph, &counted, detail);
        let sorts_waves = counted.iter().any(|it| it.is_one_wave);
        let mut slots = if sorts_waves {
            Slots::sorting_waves(&counted, placement, WAVE_SIZE)
        } else {
            Slots::of(&counted, placement, detail)
        };
        let rounds_slot = slots.add_rounds(rounds.iter().map(|group| &group.lane_sites));
        let bank = match detail {
            Detail::Hits => self.banks.add_single(slots),
            Detail::Lanes | Detail::Waves => self.banks.add(slots),
        };
        let wave_slots = sorts_waves.then(|| wave_slot_offsets(placement));
        Emitter { counter: self, placement, bank, wave_slots, is_kernel }
            .edit(body, blocks, &tallies, edits);
        self.count_rounds(&rounds, bank.from_slot(rounds_slot), blocks, edits);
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

    fn find_copy(&self, bank: BankPlace) -> String {
        fill(
            include_str!("../../templates/copy.ptx"),
            &[
                ("sample_mask", &self.sample_mask()),
                ("bank", &self.address(bank.first_word)),
                // With one copy, ptxas is to see that nothing needs working out.
                ("scale", &if bank.copies == 1 { 0 } else { bank.copies }),
                ("copy_bytes", &(8 * bank.stride)),
            ],
        )
    }

    fn address(&self, word: u32) -> String {
        format!("{}+{}", counters_symbol(self.options.unit_id), 8 * word)
    }

    /// The bits of its x index that are 0 in a workgroup that is counted.
    fn sample_mask(&self) -> u64 {
        (1 << self.options.sample_bits.min(32)) - 1
    }
}

pub fn markers<'a>(body: &'a [Statement]) -> impl Iterator<Item = (usize, Marker)> + 'a {
    body.iter().enumerate().filter_map(|(index, statement)| match statement.kind {
        Kind::Marker(marker) => Some((index, marker)),
        _ => None,
    })
}

/// What the lanes at a marker add to.
fn measures(wanted: Wanted) -> &'static [Measure] {
    match wanted {
        Wanted::Lanes => &[Measure::Lanes],
        Wanted::Waves => &[Measure::FullLanes, Measure::Waves],
        Wanted::Launch | Wanted::Reach => &[],
    }
}
