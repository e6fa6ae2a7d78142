//! Writes a plan as IR. A register is a variable of the lane's, which the optimiser makes a real one.
//!
//! Whatever needs control flow is assembly or a helper that is always inlined, so no block is split.

use std::collections::BTreeSet;

use lanecount_counting::{self as counting, BankPlace, Format, Plan, Register, Step};

use super::amdgpu::LAST_MASK;
use super::summary::Summed;
use crate::Options;
use crate::syntax::{Edits, Place};
use crate::target::Family;

pub struct Emitter<'a> {
    pub family: Family,
    pub options: &'a Options<'a>,
    pub plan: &'a Plan,
    /// The module's helpers that depend on a plan.
    pub helpers: &'a mut BTreeSet<String>,
    pub(super) shares_flushes: bool,
    /// The instructions of the present step.
    pub(super) code: Vec<String>,
    /// A weight that is 0 already for the lanes whose condition does not hold.
    pub(super) chosen_weight: Option<Register>,
    values: usize,
    /// What the last look at the hits has read, for each register.
    known: Vec<String>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        family: Family,
        options: &'a Options,
        plan: &'a Plan,
        helpers: &'a mut BTreeSet<String>,
        shares_flushes: bool,
    ) -> Self {
        Self {
            family,
            options,
            plan,
            helpers,
            shares_flushes,
            code: Vec::new(),
            chosen_weight: None,
            values: 0,
            known: Vec::new(),
        }
    }

    pub fn edits(mut self, summed: &Summed) -> Edits {
        let (plan, places) = (self.plan, &summed.places);
        let (mut edits, start) = (Edits::default(), Place { block: 0, index: 0 });
        for register in plan.registers.indices() {
            let (kind, space) = (self.type_of(register), self.family.private_space());
            edits.insert(
                start,
                format!("%lanecount.{register} = alloca {kind}, addrspace({space})"),
            );
            edits.insert(start, format!("store {kind} 0, {}", self.pointer(register)));
        }
        if self.family == Family::Amdgpu && plan.registers.iter().any(|&it| it == Format::Weight) {
            edits.insert(start, format!("{LAST_MASK} = call i64 @lanecount.last_mask()"));
        }
        // A node's start may be the place of its first marker, and a departure that of its start.
        let mut steps: Vec<_> = plan.steps.iter().collect();
        steps.sort_by_key(|(place, _)| match place {
            counting::Place::Start(_) => 0,
            counting::Place::Marker(_) => 1,
            counting::Place::Departure(_) => 2,
        });
        for (place, step) in steps {
            let (place, marker) = match *place {
                counting::Place::Start(node) => (places.starts[node], None),
                counting::Place::Marker(id) => (places.markers[id].0, Some(&places.markers[id].1)),
                counting::Place::Departure(index) => (places.departures[index], None),
            };
            // A select's condition may be poison where the program ignores its result.
            let varying = marker.filter(|marker| marker.constant().is_none());
            let operand = varying
                .map(|it| self.define(format!("freeze {} {}", it.operand_type(), it.operand)));
            self.step(step, operand.as_deref());
            self.code.drain(..).for_each(|instruction| edits.insert(place, instruction));
        }
        places.markers.iter().for_each(|&(place, _)| edits.remove(place));
        edits
    }

    fn step(&mut self, step: &Step, operand: Option<&str>) {
        match *step {
            Step::Set { register, bit } => {
                self.change(register, "or", &(1_u32 << bit).cast_signed().to_string(), operand);
            }
            Step::Add { register, amount } => {
                self.change(register, "add", &amount.to_string(), operand)
            }
            Step::AddWeight { register, weight, times } => {
                let condition = operand.filter(|_| self.chosen_weight != Some(weight));
                let weight = self.load(weight);
                let amount = self.define(format!("mul i32 {weight}, {times}"));
                self.change(register, "add", &amount, condition);
            }
            Step::AddOperand { register, times } => {
                let amount =
                    self.define(format!("mul i64 {}, {times}", operand.expect("it has trips")));
                self.change(register, "add", &amount, None);
            }
            Step::Reconverge => self.code.push("call void @lanecount.gather()".into()),
            Step::LookAtHits => {
                let copy = self.find_copy();
                let look = |it: Register| {
                    format!(
                        "call i32 @lanecount.known_hits(ptr addrspace(1) {copy}, i32 {})",
                        it.raw()
                    )
                };
                self.known =
                    self.plan.registers.indices().map(|it| self.define(look(it))).collect();
            }
            Step::FlushHits => {
                for (register, known) in self.plan.registers.indices().zip(&self.known) {
                    let (pointer, index, bank) =
                        (self.pointer(register), register.raw(), self.bank_operands());
                    self.code.push(format!("call void @lanecount.flush_hits({pointer}, i32 {known}, i32 {index}, {bank})"));
                }
            }
            Step::AddTrips { register, count: Some(count), trips, planes } => {
                let operand = self.load(count);
                self.store(count, "0");
                self.step(&Step::AddTrips { register, count: None, trips, planes }, Some(&operand));
            }
            _ if self.family == Family::Nvptx => self.as_assembly(step, operand),
            _ => self.as_helpers(step, operand),
        }
    }

    fn change(
        &mut self,
        register: Register,
        operation: &str,
        amount: &str,
        condition: Option<&str>,
    ) {
        let (kind, old) = (self.type_of(register), self.load(register));
        let new = match condition {
            None => format!("{operation} {kind} {old}, {amount}"),
            Some(condition) if self.plan.registers[register] == Format::Thirds => {
                format!("call i32 @lanecount.add_when(i32 {old}, i32 {amount}, i1 {condition})")
            }
            Some(condition) => {
                let amount =
                    self.define(format!("select i1 {condition}, {kind} {amount}, {kind} 0"));
                format!("{operation} {kind} {old}, {amount}")
            }
        };
        let new = self.define(new);
        self.store(register, &new);
    }

    /// Returns the new value's name.
    pub(super) fn define(&mut self, instruction: String) -> String {
        self.values += 1;
        let name = format!("%lanecount.v{}", self.values);
        self.code.push(format!("{name} = {instruction}"));
        name
    }

    pub(super) fn load(&mut self, register: Register) -> String {
        self.define(format!("load {}, {}", self.type_of(register), self.pointer(register)))
    }

    pub(super) fn store(&mut self, register: Register, value: &str) {
        self.code.push(format!(
            "store {} {value}, {}",
            self.type_of(register),
            self.pointer(register)
        ));
    }

    pub(super) fn type_of(&self, register: Register) -> &'static str {
        if self.plan.registers[register] == Format::Wide { "i64" } else { "i32" }
    }

    pub(super) fn pointer(&self, register: Register) -> String {
        format!("{} %lanecount.{register}", self.family.private_pointer())
    }

    pub(super) fn find_copy(&mut self) -> String {
        self.define(format!("call ptr addrspace(1) @lanecount.copy({})", self.bank_operands()))
    }

    /// What `@lanecount.copy` takes.
    pub(super) fn bank_operands(&self) -> String {
        let BankPlace { first_word, copies, stride } = self.plan.bank;
        format!("i32 {first_word}, i32 {copies}, i32 {stride}")
    }
}
