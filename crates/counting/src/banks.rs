//! Shares out a unit's device memory among its functions' counters.
//!
//! The cache does atomic adds in slices, each of which owns rows of addresses. Short threads wait for
//! the busiest slice, so workgroups add to copies in as many rows as there is room for.

use lanecount_profile::device::{Bank, RecordLayout, SlotUse};

use crate::Slots;

/// A unit's room is this much for each of its counters, within the two bounds.
const COUNTER_WORDS: u32 = 192 / 8;
const LEAST_UNIT_WORDS: u32 = (512 << 10) / 8;
const MOST_UNIT_WORDS: u32 = (16 << 20) / 8;
const MOST_COPIES: u32 = 512;
const ROW_WORDS: u32 = 32;
/// The unit in which a slice does atomic adds.
pub const SECTOR_WORDS: u32 = 4;

/// Copy `n` of slot `i` is at `first_word + n * stride + i`. The copies are a power of two.
#[derive(Clone, Copy)]
pub struct BankPlace {
    pub first_word: u32,
    pub copies: u32,
    pub stride: u32,
}

impl BankPlace {
    pub fn from_slot(self, slot: u32) -> Self {
        Self { first_word: self.first_word + slot, ..self }
    }
}

pub struct Banks {
    limit: u32,
    functions_left: u32,
    words: u32,
    list: Vec<Bank>,
    /// The free end of a bank's rows. Kernels seldom run at once, so they can share rows.
    gap: Option<Gap>,
}

struct Gap {
    bank: usize,
    first_word: u32,
    first_slot: u32,
}

impl Banks {
    pub fn new(functions: usize, records: &[RecordLayout]) -> Self {
        let counters: u32 = records.iter().map(|record| record.counters).sum();
        let limit = counters.saturating_mul(COUNTER_WORDS).clamp(LEAST_UNIT_WORDS, MOST_UNIT_WORDS);
        Self { limit, functions_left: functions as u32, words: 0, list: Vec::new(), gap: None }
    }

    /// Starts the array with this bank.
    pub fn after(mut self, first: Option<Bank>) -> Self {
        self.limit += first.iter().map(|bank| bank.slots).sum::<u32>();
        first.map(|bank| self.push(bank));
        self
    }

    /// Gives a function its share of copies.
    pub fn add(&mut self, slots: Slots) -> BankPlace {
        let length = slots.count.max(1).next_multiple_of(SECTOR_WORDS);
        let stride = length.next_multiple_of(ROW_WORDS);
        let functions = self.functions_left.max(1);
        self.functions_left = functions - 1;
        // Each later function that could use the same rows gives half of its share to them.
        let halves = 1 + (stride / length).min(functions);
        let share = self.limit.saturating_sub(self.words) * halves / (2 * functions);
        let copies = 1 << (share / stride).clamp(1, MOST_COPIES).ilog2();

        if let Some(gap) = &mut self.gap {
            let bank = &mut self.list[gap.bank];
            if gap.first_slot + length <= bank.slots && 2 * bank.copies >= copies {
                let offset = gap.first_slot;
                gap.first_slot += length;
                bank.uses
                    .extend(slots.uses.iter().map(|it| SlotUse { slot: it.slot + offset, ..*it }));
                let first_word = gap.first_word + offset;
                return BankPlace { first_word, copies: bank.copies, stride: bank.slots };
            }
        }
        let free = self.gap.as_ref().map_or(0, |gap| self.list[gap.bank].slots - gap.first_slot);
        if stride - length >= free {
            self.gap =
                Some(Gap { bank: self.list.len(), first_word: self.words, first_slot: length });
        }
        self.push(Bank { slots: stride, copies, uses: slots.uses })
    }

    /// For what is seldom written.
    pub fn add_single(&mut self, Slots { count, uses }: Slots) -> BankPlace {
        self.push(Bank { slots: count.max(1).next_multiple_of(ROW_WORDS), copies: 1, uses })
    }

    fn push(&mut self, bank: Bank) -> BankPlace {
        let place = BankPlace { first_word: self.words, copies: bank.copies, stride: bank.slots };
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_word_is_given_twice_and_the_limit_holds() {
        for functions in [1, 2, 5, 40] {
            let mut banks = Banks::new(functions as usize, &[]);
            let mut given = HashSet::new();
            for count in (0..functions).map(|function| 1 + function * 13 % 45) {
                let BankPlace { first_word, copies, stride } =
                    banks.add(Slots { count, uses: Vec::new() });
                assert!(copies > 1);
                let words = (0..copies).flat_map(|n| (0..count).map(move |i| n * stride + i));
                assert!(words.map(|word| first_word + word).all(|word| given.insert(word)));
            }
            assert!(given.iter().all(|&word| word < banks.words()));
            assert!(banks.words() <= (512 << 10) / 8);
        }
    }
}
