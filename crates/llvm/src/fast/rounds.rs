//! Wave counts with no vote inside the loop, for sites whose lanes only ever dwindle.
//!
//! A lane that is in one visit to such a site was in every earlier one, so the lanes' own counts
//! tell the wave's. The loop then holds nothing convergent, and can be unrolled.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lanecount_cfg::{Loops, Uniformity};
use lanecount_counting::{BankPlace, Slots, fill};

use super::meeting::Meeting;
use super::segments::Segments;
use super::tallies::Tallies;
use crate::syntax::{Edits, Function, Place};
use crate::target::Family;

pub struct Rounds {
    counters: Vec<Counter>,
    end: Place,
}

/// For groups that have the same sites, and dwindle together.
struct Counter {
    sites: BTreeMap<u32, u32>,
    kinship: usize,
    places: Vec<Place>,
}

impl Rounds {
    /// Takes their groups out of `tallies`, those in the deepest loops first.
    pub fn take(
        tallies: &mut Tallies,
        segments: &Segments,
        meeting: &Meeting,
        uniformity: Option<&Uniformity>,
    ) -> Self {
        let dwindling = segments.graph.dwindling(uniformity);
        let loops = Loops::of(&segments.graph);
        tallies.groups.sort_by_key(|group| Reverse(loops.around(group.first.node).count()));

        let mut counters: Vec<Counter> = Vec::new();
        tallies.groups.retain(|group| {
            let (node, place) = (group.first.node, group.first.place);
            let suits = group.first.marker.condition == "true" && !meeting.is_missed_from[node];
            let Some(kinship) = dwindling[node].filter(|_| suits) else { return true };
            match counters.iter().position(|it| it.kinship == kinship && it.sites == group.sites) {
                Some(index) => counters[index].places.push(place),
                None if counters.len() == Slots::MOST_ROUNDS => return true,
                None => counters.push(Counter {
                    sites: group.sites.clone(),
                    kinship,
                    places: vec![place],
                }),
            }
            false
        });
        tallies.groups.sort_by_key(|group| group.first.place);
        Self { counters, end: meeting.place }
    }

    pub fn sites(&self) -> impl Iterator<Item = &BTreeMap<u32, u32>> {
        self.counters.iter().map(|counter| &counter.sites)
    }

    /// Returns the helper that the function now calls. `number` keeps those of a module apart.
    pub fn emit(
        &self,
        number: usize,
        function: &Function,
        family: Family,
        bank: BankPlace,
        edits: &mut Edits,
    ) -> String {
        if self.counters.is_empty() {
            return String::new();
        }
        let (mut registers, mut comparisons, mut flushes) = (Vec::new(), String::new(), Vec::new());
        for (counter, index) in self.counters.iter().zip(0..) {
            let name = format!("%lanecount.rounds{index}");
            let register = format!("{} {name}", family.private_pointer());
            edits.insert(
                Place { block: 0, index: 0 },
                format!("{name} = alloca i64, addrspace({})", family.private_space()),
            );
            edits.insert(function.body_start(0), format!("store i64 0, {register}"));
            for &place in &counter.places {
                edits.insert(
                    place,
                    format!("call void @lanecount.count.i64({register}, i64 1, i1 true)"),
                );
            }
            comparisons += &fill(
                include_str!("../../templates/rounds_compare.ll"),
                &[("register", &register), ("index", &index), ("next", &(index + 1))],
            );
            let slot = Slots::FOR_ROUNDS * index;
            flushes.push(format!("call void @lanecount.flush_rounds(i64 %active, i64 %rounds.{index}, ptr addrspace(1) %copy, i32 {slot})"));
            registers.push(register);
        }
        let (name, registers) = (format!("@lanecount.rounds.{number}"), registers.join(", "));
        edits.insert(self.end, format!("call void {name}({registers})"));
        fill(
            include_str!("../../templates/rounds.ll"),
            &[
                ("name", &name),
                ("registers", &registers),
                ("bank", &bank.first_word),
                ("copies", &bank.copies),
                ("stride", &bank.stride),
                ("count", &self.counters.len()),
                ("comparisons", &comparisons),
                ("flushes", &flushes.join("\n  ")),
            ],
        )
    }
}
