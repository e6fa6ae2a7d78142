//! The reference: each lane adds 1 to memory at every marker.

use lanecount_counting::{Slots, fill};
use lanecount_profile::device::Measure;

use super::{Counter, markers};
use crate::snippets::sample_mask;
use crate::syntax::{Edits, Statement, Wanted};

impl Counter<'_> {
    pub(super) fn count_naively(&mut self, body: &[Statement], edits: &mut Edits) {
        for (index, marker) in markers(body) {
            let (template, measures): (_, &[Measure]) = match marker.wanted {
                Wanted::Lanes => {
                    (include_str!("../../templates/naive_lanes.ptx"), &[Measure::Lanes])
                }
                Wanted::Waves => (
                    include_str!("../../templates/naive_waves.ptx"),
                    &[Measure::FullLanes, Measure::Waves],
                ),
                Wanted::Launch | Wanted::Reach => continue,
            };
            let wanted = measures.iter().map(|&measure| (marker.site, measure));
            let bank = self.banks.add_single(Slots::each(wanted));
            let code = fill(
                template,
                &[
                    ("guard", &body[index].text.trim()),
                    ("slots", &self.address(bank.first_word)),
                    ("sample_mask", &sample_mask(self.options.sample_bits)),
                ],
            );
            edits.insert(index, Statement::verbatim(code));
        }
    }
}
