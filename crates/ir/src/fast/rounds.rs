//! Wave counts for the rounds of an outermost loop, with no vote inside it.
//!
//! A lane that reaches such a site in one round has reached it in every earlier one, so the lanes'
//! own counts tell the wave's. The loop then holds nothing convergent, and can be unrolled.

use std::collections::BTreeMap;

use lanecount_lowering::Banks;

use super::segments::Segments;
use super::tallies::Tallies;
use crate::syntax::{Edits, Function, Place};
use crate::target::Family;

/// Each takes two registers until the function ends.
const MOST_COUNTERS: usize = 4;

/// One counter, for a loop's groups that have the same sites.
pub struct Rounds {
    sites: BTreeMap<u32, u32>,
    header: usize,
    places: Vec<Place>,
}

impl Rounds {
    /// Takes their groups out of `tallies`. The whole wave must reach the function's end together.
    pub fn take(tallies: &mut Tallies, segments: &Segments) -> Vec<Self> {
        let headers = segments.graph.in_every_round();
        let mut all: Vec<Self> = Vec::new();
        tallies.groups.retain(|group| {
            let is_certain = group.first.marker.condition == "true";
            let Some(header) = headers[group.first.node].filter(|_| is_certain) else {
                return true;
            };
            let place = group.first.place;
            match all.iter().position(|it| it.header == header && it.sites == group.sites) {
                Some(index) => all[index].places.push(place),
                None if all.len() == MOST_COUNTERS => return true,
                None => all.push(Self { sites: group.sites.clone(), header, places: vec![place] }),
            }
            false
        });
        all
    }

    /// `end` is the function's one departure.
    pub fn emit(
        all: &[Self],
        function: &Function,
        end: Place,
        family: Family,
        banks: &mut Banks,
        edits: &mut Edits,
    ) {
        let bank = banks.add_rounds(all.iter().map(|rounds| &rounds.sites));
        for (rounds, number) in all.iter().zip(0..) {
            let name = format!("%lanecount.rounds{number}");
            let register = format!("{} {name}", family.private_pointer());
            edits.insert(
                Place { block: 0, index: 0 },
                format!("{name} = alloca i64, addrspace({})", family.private_space()),
            );
            edits.insert(function.body_start(0), format!("store i64 0, {register}"));
            for &place in &rounds.places {
                edits.insert(
                    place,
                    format!("call void @lanecount.count.i64({register}, i64 1, i1 true)"),
                );
            }
            let (first, copies, slots) =
                (bank.first_word + Banks::ROUND_SLOTS * number, bank.copies, bank.slots);
            edits.insert(end, format!("call void @lanecount.flush_rounds({register}, i32 {first}, i32 {copies}, i32 {slots})"));
        }
    }
}
