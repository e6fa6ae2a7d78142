//! Counters as they lie in device memory, and what each of them adds to.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

/// `copies` times `slots` 64-bit counters, one copy after the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bank {
    pub slots: u32,
    pub copies: u32,
    #[serde(with = "table")]
    pub uses: Vec<SlotUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotUse {
    pub slot: u32,
    pub reading: Reading,
    /// Among all the unit's sites.
    pub site: u32,
    pub measure: Measure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    /// The sum over the copies, times this: an unrolled block holds a site several times.
    Times(u32),
    /// The same, to be subtracted. These come after the uses that add to their sites.
    Minus(u32),
    /// 1 if any copy has this bit set.
    Bit(u8),
    /// Every measure at once. The slot has the lanes of partial waves, and the two that lie so far
    /// from it have the lanes of full waves and the number of partial ones.
    Waves { times: u32, to_full: i32, to_partial: i32 },
    /// A byte for each of so many sites, from this slot and this site on: 1 if it is set.
    Flags(u32),
    /// The sum over the copies, divided by this: so many threads have added each event.
    Over(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Measure {
    Lanes,
    /// Lanes in full waves: LLVM's uniform counter.
    FullLanes,
    Waves,
}

/// Each [`Measure`] of each of a unit's sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals(pub(super) Vec<[u64; 3]>);

impl Bank {
    pub fn words(&self) -> usize {
        self.slots as usize * self.copies as usize
    }

    /// `words` are the bank's contents.
    pub fn fold(&self, words: &[u64], wave_size: u64, totals: &mut Totals) {
        let sums = self.over_copies(words, u64::wrapping_add);
        let mut bits = None;
        for usage in &self.uses {
            let sum = sums[usage.slot as usize];
            let mut add = |measure: Measure, count: u64, times: u32| {
                let total = &mut totals.0[usage.site as usize][measure as usize];
                *total = total.saturating_add(count.saturating_mul(times.into()));
            };
            match usage.reading {
                Reading::Times(times) => add(usage.measure, sum, times),
                Reading::Over(threads) => add(usage.measure, sum / u64::from(threads.max(1)), 1),
                Reading::Minus(times) => {
                    let total = &mut totals.0[usage.site as usize][usage.measure as usize];
                    *total = total.saturating_sub(sum.saturating_mul(times.into()));
                }
                Reading::Bit(bit) => {
                    let bits = bits.get_or_insert_with(|| self.over_copies(words, u64::bitor));
                    add(usage.measure, bits[usage.slot as usize] >> bit & 1, 1);
                }
                Reading::Flags(count) => {
                    let flags = sums[usage.slot as usize..].iter().flat_map(|it| it.to_le_bytes());
                    let sites = &mut totals.0[usage.site as usize..][..count as usize];
                    for (site, flag) in sites.iter_mut().zip(flags) {
                        site[usage.measure as usize] += u64::from(flag != 0);
                    }
                }
                Reading::Waves { times, to_full, to_partial } => {
                    let [full_lanes, partial] = [to_full, to_partial]
                        .map(|to| sums[usage.slot.saturating_add_signed(to) as usize]);
                    let full = full_lanes / wave_size.max(1);
                    add(Measure::Lanes, sum.saturating_add(full_lanes), times);
                    add(Measure::FullLanes, full_lanes, times);
                    add(Measure::Waves, full.saturating_add(partial), times);
                }
            }
        }
    }

    fn over_copies(&self, words: &[u64], combine: impl Fn(u64, u64) -> u64) -> Vec<u64> {
        let mut slots = vec![0; self.slots as usize];
        for copy in words.chunks_exact(slots.len().max(1)) {
            slots.iter_mut().zip(copy).for_each(|(slot, &word)| *slot = combine(*slot, word));
        }
        slots
    }
}

impl Totals {
    pub fn zero(sites: u32) -> Self {
        Self(vec![[0; 3]; sites as usize])
    }

    pub fn of(&self, site: u32, measure: Measure) -> u64 {
        self.0[site as usize][measure as usize]
    }

    pub fn subtract(&mut self, other: &Self) {
        for (total, count) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *total = total.saturating_sub(*count);
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (total, count) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *total = total.saturating_add(*count);
        }
    }
}

/// Uses are most of a manifest, and are decoded while the program exits. As rows of a fixed width
/// they take a fifth of the time that postcard's integers would.
mod table {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_bytes::Bytes;

    use super::{Measure, Reading, SlotUse};

    type Kind = (Reading, Measure);

    /// The distinct kinds, then for each use its slot, its site and the index of its kind.
    pub fn serialize<S: Serializer>(uses: &[SlotUse], serializer: S) -> Result<S::Ok, S::Error> {
        let (mut kinds, mut rows) = (Vec::<Kind>::new(), Vec::new());
        for usage in uses {
            let kind = (usage.reading, usage.measure);
            let index = kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
                kinds.push(kind);
                kinds.len() - 1
            });
            rows.extend([usage.slot, usage.site, index as u32].map(u32::to_le_bytes));
        }
        (kinds, Bytes::new(rows.as_flattened())).serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<SlotUse>, D::Error> {
        let (kinds, rows) = <(Vec<Kind>, &[u8])>::deserialize(deserializer)?;
        let rows: &[[[u8; 4]; 3]] = rows.as_chunks().0.as_chunks().0;
        let mut uses = Vec::with_capacity(rows.len());
        for [slot, site, index] in rows.iter().map(|row| row.map(u32::from_le_bytes)) {
            let &(reading, measure) =
                kinds.get(index as usize).ok_or_else(|| Error::custom("no such kind"))?;
            uses.push(SlotUse { slot, reading, site, measure });
        }
        Ok(uses)
    }
}
