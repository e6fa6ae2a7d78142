//! The counters in device memory: one bank for each function, in several copies.
//!
//! Adds to one address wait for each other, so multiprocessors add to different copies. A function
//! with few counters is short and flushes most often, and the same room gives it the most copies.

use std::collections::{BTreeMap, HashSet};

use lanecount_plan::{Packing, Placement};
use lanecount_profile::device::{Bank, Detail, Measure, Reading, RecordLayout, SlotUse};

use crate::Counted;

const FUNCTION_WORDS: u32 = (32 << 10) / 8;
/// A unit's room is this much for each of its counters, within the two bounds.
const COUNTER_WORDS: u32 = 192 / 8;
const LEAST_UNIT_WORDS: u32 = (48 << 10) / 8;
const MOST_UNIT_WORDS: u32 = (16 << 20) / 8;
const MOST_COPIES: u32 = 128;
/// Each copy has cache lines of its own, since adds to one line wait for each other too.
const LINE_WORDS: u32 = 16;
/// The unit in which the cache does atomics.
const SECTOR_WORDS: u32 = 4;

#[derive(Clone, Copy)]
pub struct BankPlace {
    pub first_word: u32,
    pub copies: u32,
    pub slots: u32,
}

pub struct Banks {
    room_for_each: u32,
    words: u32,
    list: Vec<Bank>,
}

impl Banks {
    pub fn new(functions: usize, records: &[RecordLayout]) -> Self {
        let counters: u32 = records.iter().map(|record| record.counters).sum();
        let room = counters.saturating_mul(COUNTER_WORDS).clamp(LEAST_UNIT_WORDS, MOST_UNIT_WORDS);
        let room_for_each = FUNCTION_WORDS.min(room / functions.max(1) as u32);
        Self { room_for_each, words: 0, list: Vec::new() }
    }

    pub fn add(&mut self, counted: &[Counted], placement: &Placement, detail: Detail) -> BankPlace {
        let uses = each_use(counted, placement).map(|(index, usage)| match detail {
            Detail::Hits => {
                SlotUse { reading: Reading::Bit(placement.fields[index].bit as u8), ..usage }
            }
            Detail::Lanes | Detail::Waves => usage,
        });
        self.add_copies(placement.slots, uses.collect(), self.room_for_each)
    }

    /// For a flush that adds each flag's sum as one full wave, or as one partial wave and its lanes.
    /// `is_one_wave` says for which of `counted` those are the site's own waves.
    pub fn add_sorting_waves(
        &mut self,
        counted: &[Counted],
        placement: &Placement,
        is_one_wave: &[bool],
        wave_size: u32,
    ) -> BankPlace {
        let (to_full, to_partial) = wave_slot_offsets(placement);
        let mut uses = Vec::new();
        for (index, usage) in each_use(counted, placement) {
            let times = counted[index].sites[&usage.site];
            if is_one_wave[index] {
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
        self.add_copies(2 * to_partial - to_full, uses, self.room_for_each)
    }

    /// The full rounds, the partial ones, and the lanes in those.
    pub const ROUND_SLOTS: u32 = 3;

    /// For counters of loops' rounds, each given by its sites.
    pub fn add_rounds<'a>(
        &mut self,
        counters: impl Iterator<Item = &'a BTreeMap<u32, u32>>,
    ) -> BankPlace {
        let (mut uses, mut slot) = (Vec::new(), 0);
        for sites in counters {
            uses.extend(sites.iter().map(|(&site, &times)| {
                let reading = Reading::Waves { times, to_full: -2, to_partial: -1 };
                SlotUse { slot: slot + 2, reading, site, measure: Measure::Lanes }
            }));
            slot += Self::ROUND_SLOTS;
        }
        self.add_copies(slot, uses, self.room_for_each / 4)
    }

    fn add_copies(&mut self, slots: u32, uses: Vec<SlotUse>, room: u32) -> BankPlace {
        let slots = slots.max(1).next_multiple_of(LINE_WORDS);
        let copies = 1 << (room / slots).clamp(1, MOST_COPIES).ilog2();
        self.push(Bank { slots, copies, uses })
    }

    /// A bank in one copy, with a slot for each site and measure.
    pub fn add_single(&mut self, wanted: impl IntoIterator<Item = (u32, Measure)>) -> BankPlace {
        let slot_use =
            |((site, measure), slot)| SlotUse { slot, reading: Reading::Times(1), site, measure };
        let uses: Vec<SlotUse> = wanted.into_iter().zip(0..).map(slot_use).collect();
        self.push(Bank {
            slots: (uses.len() as u32).next_multiple_of(SECTOR_WORDS),
            copies: 1,
            uses,
        })
    }

    fn push(&mut self, bank: Bank) -> BankPlace {
        let place = BankPlace { first_word: self.words, copies: bank.copies, slots: bank.slots };
        self.words += bank.slots * bank.copies;
        self.list.push(bank);
        place
    }

    /// The length of the array that holds them all. Never 0, since PTX has no empty arrays.
    pub fn words(&self) -> u32 {
        self.words.max(1)
    }

    pub fn into_list(self) -> Vec<Bank> {
        self.list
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
