//! Writes a placement as IR.
//!
//! Whatever needs control flow is a helper that is always inlined, so no block is split here.

use std::collections::HashSet;

use lanecount_counting::BankPlace;
use lanecount_counting::{Field, Packing, Placement, Register};
use lanecount_profile::device::{Detail, Measure};

use super::markers::Marker;
use super::segments::Segments;
use super::tallies::Tallies;
use crate::syntax::{Edits, Function, Place};
use crate::target::Family;

pub struct Emitter<'a> {
    /// Keeps the helpers of a module's functions apart.
    pub number: usize,
    pub family: Family,
    pub detail: Detail,
    pub placement: &'a Placement,
    pub bank: BankPlace,
    /// Where the wave gathers, and tells full waves from partial ones by their flags.
    pub meeting: Option<Place>,
    pub is_kernel: bool,
}

impl Emitter<'_> {
    pub fn edits(&self, function: &Function, segments: &Segments, tallies: &Tallies) -> Edits {
        let placement = self.placement;
        let mut edits = Edits::default();
        let start = Place { block: 0, index: 0 };
        for register in (0..placement.registers.len()).map(Register) {
            let (kind, space) = (self.type_of(register), self.family.private_space());
            edits.insert(
                start,
                format!("%lanecount.r{} = alloca {kind}, addrspace({space})", register.0),
            );
            edits.insert(function.body_start(0), self.clear(register));
        }
        if self.detail == Detail::Hits && self.looks_early() {
            self.look_at_hits("")
                .into_iter()
                .for_each(|it| edits.insert(function.body_start(0), it));
        }
        for &(node, flush) in &placement.after_loops {
            edits.insert(segments.starts[node], self.call("flush", flush));
        }
        for guard in &placement.guards {
            edits.insert(segments.starts[guard.node], self.call("guard", guard.flush));
        }

        let mut fields = placement.fields.iter();
        let mut has_mask = HashSet::new();
        for (index, group) in tallies.groups.iter().enumerate() {
            let mut code = Vec::new();
            let (active, place) = match group.votes_after {
                Some(node) => (
                    format!("%lanecount.entering{node}"),
                    function.terminator_place(segments.starts[node].block),
                ),
                None => (format!("%lanecount.active{}", group.first.stretch), group.first.place),
            };
            if group.measures != [Measure::Lanes] && has_mask.insert(active.clone()) {
                edits.insert(place, format!("{active} = call i64 @lanecount.active()"));
            }
            let conditions = conditions(
                &group.first.marker,
                &format!("%lanecount.g{index}"),
                active,
                &group.measures,
                &mut code,
            );
            code.extend(
                conditions
                    .iter()
                    .zip(&mut fields)
                    .map(|(condition, &field)| self.count(field, condition)),
            );
            code.into_iter().for_each(|instruction| edits.insert(group.first.place, instruction));
        }
        segments.markers.iter().for_each(|found| edits.remove(found.place));

        for &(place, node) in &segments.departures {
            if self.meeting == Some(place) {
                edits.insert(place, "call void @lanecount.gather()".into());
            }
            let code = match self.detail {
                Detail::Hits if self.looks_early() => self.flush_hits(""),
                Detail::Hits => {
                    let tag = node.to_string();
                    [self.look_at_hits(&tag), self.flush_hits(&tag)].concat()
                }
                Detail::Lanes | Detail::Waves => {
                    placement.on_leaving[node].iter().map(|&it| self.call("flush", it)).collect()
                }
            };
            code.into_iter().for_each(|instruction| edits.insert(place, instruction));
        }
        edits
    }

    pub fn helpers(&self) -> String {
        if self.detail == Detail::Hits {
            return String::new();
        }
        let flushes = self
            .placement
            .flushes
            .iter()
            .enumerate()
            .map(|(index, flush)| self.flush(index, flush));
        flushes.chain(self.placement.guards.iter().map(|guard| self.guard(guard))).collect()
    }

    fn type_of(&self, register: Register) -> &'static str {
        if self.placement.registers[register.0] == Packing::Wide { "i64" } else { "i32" }
    }

    /// A register has the same name in the function and in its helpers.
    pub(super) fn operand(&self, register: Register) -> String {
        format!("{} %lanecount.r{}", self.family.private_pointer(), register.0)
    }

    pub(super) fn operands(&self, registers: &[Register]) -> String {
        registers.iter().map(|&register| self.operand(register)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn name(&self, kind: &str, flush: usize) -> String {
        format!("@lanecount.{kind}.{}.{flush}", self.number)
    }

    fn call(&self, kind: &str, flush: usize) -> String {
        format!(
            "call void {}({})",
            self.name(kind, flush),
            self.operands(&self.placement.flushes[flush].registers)
        )
    }

    pub(super) fn clear(&self, register: Register) -> String {
        format!("store {} 0, {}", self.type_of(register), self.operand(register))
    }

    fn count(&self, field: Field, condition: &str) -> String {
        let verb = match self.placement.registers[field.register.0] {
            _ if self.detail == Detail::Hits => "set",
            Packing::Bytes | Packing::Halves
                if self.detail == Detail::Waves && condition != "true" =>
            {
                "count_when"
            }
            _ => "count",
        };
        let (kind, register) = (self.type_of(field.register), self.operand(field.register));
        let amount = (1_u32 << field.bit).cast_signed();
        format!("call void @lanecount.{verb}.{kind}({register}, {kind} {amount}, i1 {condition})")
    }

    /// What `@lanecount.copy` takes.
    pub(super) fn bank_operands(&self) -> String {
        let BankPlace { first_word, copies, stride } = self.bank;
        format!("i32 {first_word}, i32 {copies}, i32 {stride}")
    }
}

/// For each measure, the `i1` that says whether this lane adds to it. `code` computes them, in
/// values whose names start with `stem`, from the mask of the `active` lanes.
fn conditions(
    marker: &Marker,
    stem: &str,
    active: String,
    measures: &[Measure],
    code: &mut Vec<String>,
) -> Vec<String> {
    let mut define = |name: &str, value: String| {
        code.push(format!("{stem}.{name} = {value}"));
        format!("{stem}.{name}")
    };
    let is_certain = marker.condition == "true";
    // A select's condition may be poison where the program ignores its result.
    let counts = if is_certain {
        "true".into()
    } else {
        define("counts", format!("freeze i1 {}", marker.condition))
    };
    if measures == [Measure::Lanes] {
        return vec![counts];
    }
    let lanes = if marker.needs_ballot() {
        define("lanes", format!("call i64 @lanecount.ballot(i64 {active}, i1 {counts})"))
    } else {
        active.clone()
    };
    let wave = if marker.is_select() { &active } else { &lanes };
    let condition = |measure: &Measure| match measure {
        Measure::Lanes => counts.clone(),
        Measure::FullLanes => {
            define("full", format!("call i1 @lanecount.is_full(i64 {wave}, i1 {counts})"))
        }
        Measure::Waves => {
            define("first", format!("call i1 @lanecount.is_first(i64 {lanes}, i1 {counts})"))
        }
    };
    measures.iter().map(condition).collect()
}
