//! Writes a placement as IR.
//!
//! Whatever needs control flow is a helper that is always inlined, so no block is split here.

use std::collections::HashSet;

use lanecount_lowering::{BankPlace, fill};
use lanecount_plan::{Field, Guard, Packing, Placement, Register};
use lanecount_profile::device::{Detail, Measure};

use super::markers::{Kind, Marker};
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
    /// The last flush tells full waves from partial ones by their flags.
    pub sorts_waves: bool,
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
            let active = format!("%lanecount.active{}", group.first.stretch);
            if group.measures != [Measure::Lanes] && has_mask.insert(group.first.stretch) {
                code.push(format!("{active} = call i64 @lanecount.active()"));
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
            for &flush in &placement.on_leaving[node] {
                edits.insert(place, self.call("flush", flush));
            }
        }
        edits
    }

    pub fn helpers(&self) -> String {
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
            Packing::Bytes if self.detail == Detail::Waves && condition != "true" => "count_when",
            _ => "count",
        };
        let (kind, register) = (self.type_of(field.register), self.operand(field.register));
        let amount = (1_u32 << field.bit).cast_signed();
        format!("call void @lanecount.{verb}.{kind}({register}, {kind} {amount}, i1 {condition})")
    }

    fn guard(&self, guard: &Guard) -> String {
        fill(
            include_str!("../../templates/guard.ll"),
            &[
                ("name", &self.name("guard", guard.flush)),
                ("flush", &self.name("flush", guard.flush)),
                ("registers", &self.operands(&self.placement.flushes[guard.flush].registers)),
                ("clock", &self.operand(guard.clock.register)),
                ("full_bit", &(1 << guard.full_bit())),
                ("step", &(guard.step << guard.clock.bit)),
            ],
        )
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
    let lanes = if is_certain || marker.kind == Kind::Select {
        active.clone()
    } else {
        define("lanes", format!("call i64 @lanecount.ballot(i64 {active}, i1 {counts})"))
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
