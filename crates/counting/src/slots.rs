//! What each slot of a function's counters in device memory stands for.

use lanecount_profile::device::{Measure, Reading, SlotUse};

use crate::Planes;
use crate::banks::SECTOR_WORDS;

#[derive(Default)]
pub struct Slots {
    pub(crate) count: u32,
    pub(crate) uses: Vec<SlotUse>,
}

impl Slots {
    /// One for each site and measure.
    pub fn each(wanted: impl IntoIterator<Item = (u32, Measure)>) -> Self {
        let slot_use =
            |((site, measure), slot)| SlotUse { slot, reading: Reading::Times(1), site, measure };
        let uses: Vec<SlotUse> = wanted.into_iter().zip(0..).map(slot_use).collect();
        Self { count: uses.len() as u32, uses }
    }

    /// The first `alone` of the columns have only a first plane.
    pub(crate) fn add_planes(&mut self, columns: usize, alone: usize) -> Planes {
        let stride = ((columns - alone) as u32).next_multiple_of(SECTOR_WORDS);
        let planes = Planes { first: self.count, stride };
        self.count = (self.count + columns as u32 + 2 * stride).next_multiple_of(SECTOR_WORDS);
        planes
    }
}
