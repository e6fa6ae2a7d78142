//! Writes a plan into a function.

use std::collections::HashMap;

use lanecount_cfg::Node;
use lanecount_counting::{Code, Format, Leaving, Place, Plan, Register, Step, fill};

use super::summary::Summed;
use super::{Counter, clears};
use crate::snippets::Snippets;
use crate::syntax::{Edits, Statement};

/// Reading the special register is slow, and ptxas would do so in each iteration.
const EARLIER: &str = "%lanecount_earlier";

impl Counter<'_> {
    pub(super) fn emit(&self, plan: &Plan, summed: &Summed, edits: &mut Edits) {
        let (body, blocks) = (&summed.function.body, &summed.blocks);
        let mut insert =
            |index: usize, code: String| edits.insert(index, Statement::verbatim(code));
        let start = blocks[Node::ENTRY].start;
        for register in plan.registers.indices() {
            insert(0, format!(".reg .b{} {};", bits(plan, register), name(register)));
        }
        insert(
            0,
            format!(".reg .b32 {EARLIER}, %lanecount_known<{}>;", plan.registers.len().max(1)),
        );
        for (index, register) in clears::of(plan, summed) {
            insert(index, format!("mov.b{} {}, 0;", bits(plan, register), name(register)));
        }
        insert(start, format!("mov.u32 {EARLIER}, %lanemask_lt;"));

        let snippets = Snippets {
            has_redux: self.target.has_redux,
            sample_bits: self.options.sample_bits,
            bank: plan.bank,
            address: &self.address(plan.bank.first_word),
            earlier: EARLIER,
            name: &name,
        };
        // A block's start may be the index of its first marker, and a departure that of its start.
        let mut at_markers = Vec::new();
        let mut at_departures = HashMap::<usize, String>::new();
        for (place, step) in &plan.steps {
            match *place {
                Place::Start(node) => insert(blocks[node].start, spell(plan, &snippets, step, "")),
                Place::Marker(id) => {
                    let index = summed.indices[id];
                    at_markers.push((index, spell(plan, &snippets, step, body[index].text.trim())));
                }
                Place::Departure(index) => {
                    *at_departures.entry(index).or_default() += &spell(plan, &snippets, step, "");
                }
            }
        }
        at_markers.into_iter().for_each(|(index, code)| insert(index, code));
        for (index, code) in at_departures {
            let departure = summed.summary().departures[index];
            let at = blocks[departure.node].departure.expect("it is one");
            let leave = body.get(at).filter(|_| departure.leaving == Leaving::Early);
            insert(at, leave.map_or(code.clone(), |leave| for_leavers(leave, code)));
        }
    }
}

/// Only the lanes that leave flush, if the instruction that they leave by has a guard.
fn for_leavers(leave: &Statement, flushes: String) -> String {
    let Some(guard) = leave.guard() else { return flushes };
    fill(
        include_str!("../../templates/leave.ptx"),
        &[("stays", &guard.opposite()), ("flushes", &flushes), ("leave", &leave.opcode())],
    )
}

/// `guard` is the marker's, or empty.
fn spell(plan: &Plan, snippets: &Snippets, step: &Step, guard: &str) -> String {
    match *step {
        Step::Set { register, bit } => {
            format!("{guard} or.b32 {0}, {0}, {1};", name(register), 1_u32 << bit)
        }
        // Under a guard, ptxas would select both halves of the sum.
        Step::Add { register, amount } if !guard.is_empty() && bits(plan, register) == 64 => fill(
            include_str!("../../templates/add_wide.ptx"),
            &[("guard", &guard), ("amount", &amount), ("register", &name(register))],
        ),
        Step::Add { register, amount } => {
            format!("{guard} add.u{} {1}, {1}, {amount};", bits(plan, register), name(register))
        }
        Step::AddWeight { register, weight, times } => {
            format!("{guard} mad.lo.u32 {0}, {1}, {times}, {0};", name(register), name(weight))
        }
        Step::Vote { weight, by_condition } => {
            snippets.vote(weight, if by_condition { guard } else { "" })
        }
        Step::AddBits { register, bits } => snippets.add_bits(register, bits),
        Step::Guard { ref tested, ref spilled, planes } => snippets.guard(tested, spilled, planes),
        Step::Reconverge => "bar.warp.sync -1;".into(),
        Step::Flush(ref flush) => snippets.flush(flush),
        Step::LookAtHits => {
            let load = |it: Register| {
                format!(
                    "\tld.global.ca.u32 %lanecount_known{}, [%slot+{}];\n",
                    it.raw(),
                    8 * it.raw()
                )
            };
            let loads: String = plan.registers.indices().map(load).collect();
            fill(
                include_str!("../../templates/look.ptx"),
                &[("find_copy", &snippets.find_copy()), ("loads", &loads)],
            )
        }
        Step::FlushHits => plan.registers.indices().map(|it| flush_hits(snippets, it)).collect(),
        Step::AddTrips { register, count: Some(count), trips, planes } => {
            snippets.add_trips(register, trips, planes, &name(count))
                + &format!("mov.b64 {}, 0;", name(count))
        }
        Step::AddOperand { .. } | Step::AddTrips { .. } => {
            unreachable!("no marker in PTX has trips")
        }
    }
}

fn flush_hits(snippets: &Snippets, register: Register) -> String {
    fill(
        include_str!("../../templates/flush_hits.ptx"),
        &[
            ("known", &format!("%lanecount_known{}", register.raw())),
            ("register", &name(register)),
            ("find_copy", &snippets.find_copy()),
            ("offset", &(8 * register.raw())),
        ],
    )
}

fn bits(plan: &Plan, register: Register) -> u32 {
    if plan.registers[register] == Format::Wide { 64 } else { 32 }
}

fn name(register: Register) -> String {
    format!("%lanecount_{register}")
}
