//! Wave counts for the rounds of an outermost loop, with no vote inside it.
//!
//! A lane that reaches such a site in one round has reached it in every earlier one, so the lanes'
//! own counts tell the wave's.

use lanecount_lowering::{Banks, fill};
use lanecount_plan::WIDE_SUM_LIMIT;

use super::Counter;
use super::tallies::{Group, Tallies};
use crate::blocks::Blocks;
use crate::syntax::{Edits, Statement};

/// Each takes two registers until the function ends.
const MOST_COUNTERS: usize = 4;

impl Counter<'_> {
    /// Takes their groups out of `tallies`. The whole wave must reach the function's end together.
    pub(super) fn count_rounds(
        &mut self,
        tallies: &mut Tallies,
        blocks: &Blocks,
        edits: &mut Edits,
    ) {
        let headers = blocks.graph.in_every_round();
        let suits =
            |group: &mut Group| !group.wave_sites.is_empty() && headers[group.node].is_some();
        let mut groups: Vec<Group> = tallies.0.extract_if(.., suits).take(MOST_COUNTERS).collect();
        let end = blocks.list.iter().find_map(|block| block.departure);
        let Some(end) = end.filter(|_| !groups.is_empty()) else { return };
        groups.iter_mut().for_each(|group| group.lane_sites.append(&mut group.wave_sites));
        let bank = self.banks.add_rounds(groups.iter().map(|group| &group.lane_sites));

        let mut insert =
            |index: usize, code: String| edits.insert(index, Statement::verbatim(code));
        for (group, number) in groups.iter().zip(0..) {
            let register = format!("%lanecount_rounds{number}");
            insert(0, format!(".reg .b64 {register};"));
            insert(blocks.list[0].start, format!("mov.b64 {register}, 0;"));
            insert(group.index, format!("add.u64 {register}, {register}, 1;"));
            let quickly = if self.target.has_redux {
                include_str!("../../templates/rounds_redux.ptx")
            } else {
                ""
            };
            let flush = fill(
                include_str!("../../templates/rounds.ptx"),
                &[
                    ("find_copy", &self.find_copy(bank)),
                    (
                        "quickly",
                        &fill(quickly, &[("register", &register), ("limit", &WIDE_SUM_LIMIT)]),
                    ),
                    ("register", &register),
                    ("offset", &(8 * Banks::ROUND_SLOTS * number)),
                ],
            );
            insert(end, flush);
        }
    }
}
