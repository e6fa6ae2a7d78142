//! Turns one optimised function's markers into counters.

use lanecount_counting::{Banks, Slots, place};
use lanecount_profile::device::{Detail, Manifest};

use super::calls::Calls;
use super::emit::Emitter;
use super::iterations;
use super::meeting::Meeting;
use super::rounds::Rounds;
use super::tallies::Tallies;
use super::uniformity::uniformity;
use crate::syntax::Function;
use crate::target::Family;
use crate::{Options, Result};

pub struct FunctionLowering<'a> {
    /// Keeps the helpers of a module's functions apart.
    pub number: usize,
    pub family: Family,
    pub options: &'a Options<'a>,
    pub manifest: &'a Manifest,
    pub calls: &'a Calls,
}

impl FunctionLowering<'_> {
    /// Returns the helpers that the function now calls.
    pub fn lower(&self, function: &mut Function, banks: &mut Banks) -> Result<String> {
        let Self { number, family, .. } = *self;
        let wave_size = self.options.wave_size;
        iterations::separate(function)?;
        let (segments, meeting) = Meeting::arrange(function, family, self.calls)?;
        // A function that could not be mapped for hits needs lanes wherever it is inlined.
        let details = segments.markers.iter().map(|found| self.detail_of(found.marker.site));
        let detail = details.max().unwrap_or(self.options.detail);
        let meeting = meeting.filter(|_| detail == Detail::Waves);
        let uniformity = (detail == Detail::Waves).then(|| uniformity(function, &segments));
        let uniformity = uniformity.flatten();

        let mut tallies = Tallies::of(&segments, detail, meeting.as_ref());
        let rounds = meeting
            .as_ref()
            .map(|meeting| Rounds::take(&mut tallies, &segments, meeting, uniformity.as_ref()));
        if let Some(uniformity) = &uniformity {
            tallies.hoist_votes(&segments, &uniformity.divergence);
        }
        let counted = tallies.counted();
        let placement = place(&segments.graph, &counted, detail);
        let mut slots = match meeting {
            Some(_) => Slots::sorting_waves(&counted, &placement, wave_size),
            None => Slots::of(&counted, &placement, detail),
        };
        let rounds_slot = slots.add_rounds(rounds.iter().flat_map(Rounds::sites));
        // An AMD wave may not see what others have set until its kernel ends.
        let is_set_once = detail == Detail::Hits && family == Family::Nvptx;
        let bank = if is_set_once { banks.add_single(slots) } else { banks.add(slots) };
        let emitter = Emitter {
            number,
            family,
            detail,
            placement: &placement,
            bank,
            meeting: meeting.map(|meeting| meeting.place),
            is_kernel: function.is_kernel(),
        };
        let mut edits = emitter.edits(function, &segments, &tallies);
        let mut helpers = emitter.helpers();
        if let Some(rounds) = rounds {
            helpers +=
                &rounds.emit(number, function, family, bank.from_slot(rounds_slot), &mut edits);
        }
        edits.apply(function);
        Ok(helpers)
    }

    fn detail_of(&self, site: u32) -> Detail {
        let records = &self.manifest.records;
        records[records.partition_point(|record| record.first_site <= site) - 1].detail
    }
}
