//! Turns one optimised function's markers into counters.

use lanecount_lowering::{Banks, place};
use lanecount_profile::device::{Detail, Manifest};

use super::calls::Calls;
use super::emit::Emitter;
use super::exits;
use super::rounds::Rounds;
use super::segments::Segments;
use super::tallies::Tallies;
use crate::syntax::{Function, Place};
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
        let (segments, common_end) = self.segments(function)?;
        // A function that could not be mapped for hits needs lanes wherever it is inlined.
        let details = segments.markers.iter().map(|found| self.detail_of(found.marker.site));
        let detail = details.max().unwrap_or(self.options.detail);
        let common_end = common_end.filter(|_| detail == Detail::Waves);

        let mut tallies = Tallies::of(&segments, detail, common_end.is_some());
        let rounds = common_end.map_or_else(Vec::new, |_| Rounds::take(&mut tallies, &segments));
        let counted = tallies.counted();
        let placement = place(&segments.graph, &counted, detail);
        let bank = match common_end {
            Some(_) => {
                banks.add_sorting_waves(&counted, &placement, &tallies.are_one_wave(), wave_size)
            }
            None => banks.add(&counted, &placement, detail),
        };
        let sorts_waves = common_end.is_some();
        let emitter = Emitter { number, family, detail, placement: &placement, bank, sorts_waves };
        let mut edits = emitter.edits(function, &segments, &tallies);
        if let Some(end) = common_end.filter(|_| !rounds.is_empty()) {
            Rounds::emit(&rounds, function, end, family, banks, &mut edits);
        }
        edits.apply(function);
        Ok(emitter.helpers())
    }

    /// Also returns the function's one `ret`, if whole waves can be there together. An AMD wave
    /// always is, and an NVIDIA warp has to be gathered.
    fn segments(&self, function: &mut Function) -> Result<(Segments, Option<Place>)> {
        let segments = Segments::of(function, self.calls)?;
        match self.family {
            Family::Nvptx if !function.is_kernel() => return Ok((segments, None)),
            Family::Nvptx if segments.can_be_awaited() => {
                exits::separate(function)?;
                return Ok((Segments::of(function, self.calls)?, None));
            }
            Family::Nvptx | Family::Amdgpu => {}
        }
        let returns =
            |at: &Place| function.blocks[at.block].instructions[at.index].opcode() == "ret";
        let end = match segments.departures[..] {
            [(only, _)] => Some(only).filter(returns),
            _ => None,
        };
        Ok((segments, end))
    }

    fn detail_of(&self, site: u32) -> Detail {
        let records = &self.manifest.records;
        records[records.partition_point(|record| record.first_site <= site) - 1].detail
    }
}
