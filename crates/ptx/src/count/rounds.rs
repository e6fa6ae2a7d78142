//! Wave counts with no vote inside the loop, for sites whose lanes only ever dwindle.
//!
//! A lane that is in one visit to such a site was in every earlier one, so the lanes' own counts
//! tell the wave's.

use std::cmp::Reverse;

use lanecount_cfg::Loops;
use lanecount_counting::WIDE_SUM_LIMIT;
use lanecount_counting::{BankPlace, Slots, fill};

use super::Counter;
use super::tallies::{Group, Tallies};
use super::uniformity::uniformity;
use crate::blocks::Blocks;
use crate::syntax::{Edits, Function, Statement};

/// Takes the groups that suit out of `tallies`, those in the deepest loops first. The whole wave
/// must reach the function's end together.
pub fn take(tallies: &mut Tallies, kernel: &Function, blocks: &Blocks) -> Vec<Group> {
    let loops = Loops::of(&blocks.graph);
    let depth = |group: &Group| loops.around(group.node).count();
    let is_wanted = |group: &Group| {
        !group.wave_sites.is_empty()
            && depth(group) > 0
            && kernel.body[group.index].guard().is_none()
    };
    if !tallies.0.iter().any(is_wanted) {
        return Vec::new();
    }
    let dwindling = blocks.graph.dwindling(uniformity(kernel, blocks).as_ref());
    tallies.0.sort_by_key(|group| Reverse(depth(group)));
    let suits = |group: &mut Group| is_wanted(group) && dwindling[group.node].is_some();
    let mut groups: Vec<Group> = tallies.0.extract_if(.., suits).take(Slots::MOST_ROUNDS).collect();
    tallies.0.sort_by_key(|group| group.index);
    groups.iter_mut().for_each(|group| group.lane_sites.append(&mut group.wave_sites));
    groups
}

impl Counter<'_> {
    pub(super) fn count_rounds(
        &self,
        groups: &[Group],
        bank: BankPlace,
        blocks: &Blocks,
        edits: &mut Edits,
    ) {
        let end = blocks.list.iter().find_map(|block| block.departure);
        let Some(end) = end.filter(|_| !groups.is_empty()) else { return };

        let mut insert =
            |index: usize, code: String| edits.insert(index, Statement::verbatim(code));
        let sum_most_least = if self.target.has_redux {
            include_str!("../../templates/rounds_redux.ptx")
        } else {
            include_str!("../../templates/rounds_portable.ptx")
        };
        let (mut comparisons, mut flushes) = (String::new(), String::new());
        for (group, index) in groups.iter().zip(0..) {
            let register = format!("%lanecount_rounds{index}");
            insert(0, format!(".reg .b64 {register};"));
            insert(blocks.list[0].start, format!("mov.b64 {register}, 0;"));
            insert(group.index, format!("add.u64 {register}, {register}, 1;"));
            comparisons += &fill(
                include_str!("../../templates/rounds_compare.ptx"),
                &[("register", &register), ("index", &index)],
            );
            flushes += &fill(
                include_str!("../../templates/rounds_unlike.ptx"),
                &[
                    ("register", &register),
                    ("largest_part", &(WIDE_SUM_LIMIT - 1)),
                    ("sum_most_least", &sum_most_least),
                    ("offset", &(8 * Slots::FOR_ROUNDS * index)),
                ],
            );
        }
        let flush = fill(
            include_str!("../../templates/rounds.ptx"),
            &[
                ("find_copy", &self.find_copy(bank)),
                ("comparisons", &comparisons),
                ("flushes", &flushes),
            ],
        );
        insert(end, flush);
    }
}
