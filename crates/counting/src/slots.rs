//! What each slot of a function's counters in device memory stands for.

use std::collections::{BTreeMap, HashSet};

use lanecount_profile::device::{Detail, Measure, Reading, SlotUse};

use crate::Counted;
use crate::banks::SECTOR_WORDS;
use crate::{Packing, Placement};

#[derive(Default)]
pub struct Slots {
    pub(crate) count: u32,
    pub(crate) uses: Vec<SlotUse>,
}

impl Slots {
    /// The full rounds, the partial ones, and the lanes in those.
    pub const FOR_ROUNDS: u32 = 3;
    /// A function's most counters of rounds. Each holds two registers.
    pub const MOST_ROUNDS: usize = 5;

    /// One for each site and measure.
    pub fn each(wanted: impl IntoIterator<Item = (u32, Measure)>) -> Self {
        let slot_use =
            |((site, measure), slot)| SlotUse { slot, reading: Reading::Times(1), site, measure };
        let uses: Vec<SlotUse> = wanted.into_iter().zip(0..).map(slot_use).collect();
        Self { count: uses.len() as u32, uses }
    }

    pub fn of(counted: &[Counted], placement: &Placement, detail: Detail) -> Self {
        let uses = each_use(counted, placement).map(|(index, usage)| match detail {
            Detail::Hits => {
                SlotUse { reading: Reading::Bit(placement.fields[index].bit as u8), ..usage }
            }
            Detail::Lanes | Detail::Waves => usage,
        });
        Self { count: placement.slots, uses: uses.collect() }
    }

    /// For a flush that adds each flag's sum as one full wave, or as one partial wave and its lanes.
    pub fn sorting_waves(counted: &[Counted], placement: &Placement, wave_size: u32) -> Self {
        let (to_full, to_partial) = wave_slot_offsets(placement);
        let mut uses = Vec::new();
        for (index, usage) in each_use(counted, placement) {
            let times = counted[index].sites[&usage.site];
            if counted[index].is_one_wave {
                uses.push(SlotUse {
                    reading: Reading::Waves {
                        times,
                        to_full: to_full as i32,
                        to_partial: to_partial as i32,
                    },
                    ..usage
                });
                continue;
            }
            uses.push(usage);
            if placement.registers[placement.fields[index].register.0] == Packing::Flags {
                let (slot, reading) = (usage.slot + to_full, Reading::Times(times * wave_size));
                uses.push(SlotUse { slot, reading, ..usage });
            }
        }
        Self { count: 2 * to_partial - to_full, uses }
    }

    /// Appends counters of loops' rounds, each given by its sites. Returns their first slot.
    pub fn add_rounds<'a>(
        &mut self,
        counters: impl Iterator<Item = &'a BTreeMap<u32, u32>>,
    ) -> u32 {
        let first = self.count.next_multiple_of(SECTOR_WORDS);
        self.count = first;
        for sites in counters {
            self.uses.extend(sites.iter().map(|(&site, &times)| {
                let reading = Reading::Waves { times, to_full: -2, to_partial: -1 };
                SlotUse { slot: self.count + 2, reading, site, measure: Measure::Lanes }
            }));
            self.count += Self::FOR_ROUNDS;
        }
        first
    }
}

/// From a flag's slot to those that count its full waves and its partial ones. Flags have a
/// placement's first slots, and these come after its last.
pub fn wave_slot_offsets(placement: &Placement) -> (u32, u32) {
    let flags =
        placement.fields.iter().filter(|it| placement.registers[it.register.0] == Packing::Flags);
    let flag_slots = flags.map(|field| field.slot.0 + 1).max().unwrap_or(0);
    let to_full = placement.slots.next_multiple_of(SECTOR_WORDS);
    (to_full, to_full + flag_slots.next_multiple_of(SECTOR_WORDS))
}

/// What each field adds to, with its index. Fields that share their bits appear once.
fn each_use<'a>(
    counted: &'a [Counted],
    placement: &'a Placement,
) -> impl Iterator<Item = (usize, SlotUse)> {
    let mut seen = HashSet::new();
    let fields = placement.fields.iter().enumerate();
    fields.filter(move |(_, field)| seen.insert((field.slot, field.bit))).flat_map(
        |(index, field)| {
            let Counted { sites, measure, .. } = counted[index];
            sites.iter().map(move |(&site, &times)| {
                (
                    index,
                    SlotUse { slot: field.slot.0, reading: Reading::Times(times), site, measure },
                )
            })
        },
    )
}
