//! The counters in device memory: one bank for each function, in several copies.
//!
//! Adds to one address wait for each other, so multiprocessors add to different copies. A function
//! with few counters is short and flushes most often, and the same room gives it the most copies.

use std::collections::HashSet;

use lanecount_plan::Placement;
use lanecount_profile::device::{Bank, Detail, Measure, Reading, RecordLayout, SlotUse};

use crate::Counted;

const FUNCTION_WORDS: u32 = (16 << 10) / 8;
/// A unit's room is one function's and this much for each of its counters, up to the most.
const COUNTER_WORDS: u32 = 256 / 8;
const MOST_UNIT_WORDS: u32 = (16 << 20) / 8;
const MOST_COPIES: u32 = 128;
/// A copy starts on a 32-byte sector, the unit in which the cache does atomics.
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
        let room = FUNCTION_WORDS.saturating_add(counters.saturating_mul(COUNTER_WORDS));
        let room_for_each = FUNCTION_WORDS.min(room.min(MOST_UNIT_WORDS) / functions.max(1) as u32);
        Self { room_for_each, words: 0, list: Vec::new() }
    }

    pub fn add(&mut self, counted: &[Counted], placement: &Placement, detail: Detail) -> BankPlace {
        let slots = placement.slots.max(1).next_multiple_of(SECTOR_WORDS);
        let copies = 1 << (self.room_for_each / slots).clamp(1, MOST_COPIES).ilog2();
        let mut seen = HashSet::new();
        let mut uses = Vec::new();
        for (&Counted { sites, measure, .. }, field) in counted.iter().zip(&placement.fields) {
            if seen.insert((field.slot, field.bit)) {
                uses.extend(sites.iter().map(|(&site, &times)| {
                    let reading = if detail == Detail::Hits {
                        Reading::Bit(field.bit as u8)
                    } else {
                        Reading::Times(times)
                    };
                    SlotUse { slot: field.slot.0, reading, site, measure }
                }));
            }
        }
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
