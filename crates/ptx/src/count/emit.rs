//! Writes a placement into a function.

use std::collections::HashSet;

use lanecount_counting::{BankPlace, fill};
use lanecount_counting::{Field, Guard, Packing, Placement, Register};
use lanecount_profile::device::Detail;

use super::Counter;
use super::tallies::Tallies;
use crate::blocks::{Block, Blocks};
use crate::syntax::{Edits, Statement};

pub struct Emitter<'a> {
    pub counter: &'a Counter<'a>,
    pub placement: &'a Placement,
    pub bank: BankPlace,
    /// If the last flush tells full waves from partial ones by their flags, the way to their slots.
    pub wave_slots: Option<(u32, u32)>,
    pub is_kernel: bool,
}

impl Emitter<'_> {
    pub fn edit(&self, body: &[Statement], blocks: &Blocks, tallies: &Tallies, edits: &mut Edits) {
        let placement = self.placement;
        let mut insert =
            |index: usize, code: String| edits.insert(index, Statement::verbatim(code));
        for register in (0..placement.registers.len()).map(Register) {
            insert(0, format!(".reg .b{} {};", self.bits(register), name(register)));
            insert(blocks.list[0].start, self.clear(register));
        }
        insert(0, ".reg .b32 %lanecount_earlier;".into());
        insert(blocks.list[0].start, "mov.u32 %lanecount_earlier, %lanemask_lt;".into());
        if self.counter.options.detail == Detail::Hits {
            insert(0, self.declare_known_hits());
            if self.looks_early() {
                insert(blocks.list[0].start, self.look_at_hits());
            }
        }

        let reachable: HashSet<usize> = blocks.graph.reverse_postorder().into_iter().collect();
        for &(node, flush) in &placement.after_loops {
            insert(blocks.list[node].start, self.flush(flush));
        }
        for guard in &placement.guards {
            insert(blocks.list[guard.node].start, self.guard(guard));
        }
        let mut fields = placement.fields.iter();
        let mut count = || self.count(*fields.next().expect("each measure has a field"));
        for group in &tallies.0 {
            if !group.lane_sites.is_empty() {
                insert(group.index, format!("{} {}", body[group.index].text.trim(), count()));
            }
            if !group.wave_sites.is_empty() {
                let guard = body[group.index].text.trim();
                let template = match guard {
                    "" => include_str!("../../templates/wave.ptx"),
                    _ => include_str!("../../templates/wave_guarded.ptx"),
                };
                let (predicate, full, first) = (guard.trim_start_matches('@'), count(), count());
                let values: [(_, &dyn std::fmt::Display); 4] = [
                    ("guard", &guard),
                    ("predicate", &predicate),
                    ("full", &full),
                    ("first", &first),
                ];
                insert(group.index, fill(template, &values));
            }
        }
        for (node, block) in blocks.list.iter().enumerate() {
            if let Some(departure) = block.departure.filter(|_| reachable.contains(&node)) {
                if self.wave_slots.is_some() {
                    insert(departure, "bar.warp.sync -1;".into());
                }
                insert(departure, self.depart(body, block, &placement.on_leaving[node]));
            }
        }
    }

    pub(super) fn bits(&self, register: Register) -> u32 {
        if self.placement.registers[register.0] == Packing::Wide { 64 } else { 32 }
    }

    pub(super) fn clear(&self, register: Register) -> String {
        format!("mov.b{} {}, 0;", self.bits(register), name(register))
    }

    fn count(&self, Field { register, bit, .. }: Field) -> String {
        let operation = if self.counter.options.detail == Detail::Hits { "or.b" } else { "add.u" };
        format!("{operation}{} {1}, {1}, {2};", self.bits(register), name(register), 1_u32 << bit)
    }

    fn guard(&self, guard: &Guard) -> String {
        let (skip, flush) = if guard.is_solitary {
            (include_str!("../../templates/guard_solitary.ptx"), self.flush_solitary(guard))
        } else {
            (include_str!("../../templates/guard_vote.ptx"), self.flush(guard.flush))
        };
        let or = |&it: &Register| format!("\tor.b32 %bits, %bits, {};\n", name(it));
        let ors: String = self.placement.flushes[guard.flush].registers.iter().map(or).collect();
        fill(
            include_str!("../../templates/guard.ptx"),
            &[("ors", &ors), ("full_bits", &guard.full_bits()), ("skip", &skip), ("flush", &flush)],
        )
    }

    /// Only the lanes that leave flush, if the instruction that they leave by has a guard.
    fn depart(&self, body: &[Statement], block: &Block, flushes: &[usize]) -> String {
        let flushes: String = flushes.iter().map(|&flush| self.flush(flush)).collect();
        let leaving = block.end.filter(|&end| block.departure == Some(end)).map(|end| &body[end]);
        match leaving
            .filter(|it| it.callee().is_none())
            .and_then(|it| Some((it.guard()?, it.opcode())))
        {
            Some((guard, leave)) => fill(
                include_str!("../../templates/leave.ptx"),
                &[("stays", &guard.opposite()), ("flushes", &flushes), ("leave", &leave)],
            ),
            None => flushes,
        }
    }
}

pub fn name(register: Register) -> String {
    format!("%lanecount_r{}", register.0)
}
