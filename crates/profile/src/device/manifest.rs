//! What the compiler step tells the runtime about one unit's counters.
//!
//! A manifest travels in object files, never in profiles. Objects may outlive an upgrade, so it
//! starts with a version that is raised whenever it or the [`Descriptor`] changes.

use serde::{Deserialize, Serialize};

use super::{Detail, Marks, PackedMap, SiteCounts, SourceMap, Unit};
use crate::Record;

const VERSION: u8 = 1;

/// Hit marks are not counts. Under this change of hash, stock tools call them mismatched instead
/// of subtracting one from another.
const HITS_HASH_SALT: u64 = u64::from_le_bytes(*b"hits\0\0\0\0");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// First, for [`Manifest::has_marks`].
    pub marks: Option<Marks>,
    pub target: String,
    pub wave_size: u32,
    /// The raw version that the unit's compiler reads, with the unit's layout flags.
    pub version_word: u64,
    pub sites: u32,
    pub records: Vec<RecordLayout>,
    /// The arrays of counters in device memory, each a run of banks.
    pub arrays: Vec<Vec<Bank>>,
    pub map: PackedMap,
}

/// The sites that make up one of LLVM's records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordLayout {
    pub name: Vec<u8>,
    pub hash: u64,
    pub detail: Detail,
    pub has_uniform: bool,
    pub first_site: u32,
    pub counters: u32,
}

/// `copies` times `slots` 64-bit counters, one copy after the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bank {
    pub slots: u32,
    pub copies: u32,
    pub uses: Vec<SlotUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// 1 if any copy has this bit set.
    Bit(u8),
    /// Every measure at once. The slot has the lanes of partial waves, and the two that lie so far
    /// from it have the full waves and the partial ones.
    Waves { times: u32, to_full: i32, to_partial: i32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Measure {
    Lanes,
    /// Lanes in full waves: LLVM's uniform counter.
    FullLanes,
    Waves,
}

/// A unit's entry point in device memory. All but `manifest_id` and `manifest_bytes` are device
/// addresses.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// Tells which of the unit's targets was loaded: the [`crate::name_hash`] of its manifest.
    pub manifest_id: u64,
    pub version_word: u64,
    /// The address of each of [`Manifest::arrays`].
    pub arrays: u64,
    /// 0 where the host object carries the manifest instead.
    pub manifest: u64,
    pub manifest_bytes: u64,
}

impl Descriptor {
    pub const WORDS: usize = 5;

    pub fn from_words(words: [u64; Self::WORDS]) -> Self {
        let [manifest_id, version_word, arrays, manifest, manifest_bytes] = words;
        Self { manifest_id, version_word, arrays, manifest, manifest_bytes }
    }
}

/// Each [`Measure`] of each of a unit's sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals(Vec<[u64; 3]>);

#[derive(Debug, thiserror::Error)]
#[error("some code was compiled by another version of lanecount; rebuild it")]
pub struct ManifestError;

impl Manifest {
    /// The manifest of a unit that has no counters.
    pub fn of_map(map: &SourceMap, raw_version: u32) -> Self {
        Self {
            marks: None,
            target: map.target.clone(),
            wave_size: map.wave_size,
            version_word: raw_version.into(),
            sites: 0,
            records: Vec::new(),
            arrays: Vec::new(),
            map: PackedMap::pack(map),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![VERSION]).expect("every manifest has an encoding")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, ManifestError> {
        let body = bytes.strip_prefix(&[VERSION]).ok_or(ManifestError)?;
        postcard::from_bytes(body).map_err(|_| ManifestError)
    }

    /// Asks an encoded manifest, without decoding it.
    pub fn has_marks(bytes: &[u8]) -> bool {
        bytes.starts_with(&[VERSION, 1])
    }

    /// How many counters the banks of one array take.
    pub fn words(banks: &[Bank]) -> usize {
        banks.iter().map(Bank::words).sum()
    }

    /// Folds the contents of [`Manifest::arrays`].
    pub fn totals(&self, arrays: &[Vec<u64>]) -> Totals {
        let mut totals = Totals(vec![[0; 3]; self.sites as usize]);
        for (banks, array) in self.arrays.iter().zip(arrays) {
            let mut rest = &array[..];
            for bank in banks {
                let (words, after) = rest.split_at(bank.words());
                bank.fold(words, self.wave_size.into(), &mut totals);
                rest = after;
            }
        }
        totals
    }

    pub fn records(&self, totals: &Totals) -> impl Iterator<Item = Record> {
        self.records.iter().map(|layout| {
            let sites = &totals.0[layout.first_site as usize..][..layout.counters as usize];
            let column = |measure: Measure| sites.iter().map(move |site| site[measure as usize]);
            let (salt, most) = match layout.detail {
                Detail::Hits => (HITS_HASH_SALT, 1),
                Detail::Lanes | Detail::Waves => (0, u64::MAX),
            };
            Record {
                name: layout.name.clone().into(),
                hash: layout.hash ^ salt,
                counts: column(Measure::Lanes).map(|lanes| lanes.min(most)).collect(),
                uniform: column(Measure::FullLanes).filter(|_| layout.has_uniform).collect(),
                wave_size: self.wave_size as u16,
                ..Record::default()
            }
        })
    }

    /// The unit as a profile stores it. `totals` is `None` if the unit never ran.
    pub fn unit(&self, totals: Option<&Totals>) -> Unit {
        let column = |measure: Measure, divisor: u32| {
            let sites = totals.iter().flat_map(|totals| &totals.0);
            let mut column: Vec<u64> =
                sites.map(|site| site[measure as usize] / u64::from(divisor)).collect();
            column
                .truncate(column.iter().rposition(|&count| count != 0).map_or(0, |last| last + 1));
            column
        };
        let counts = SiteCounts {
            lanes: column(Measure::Lanes, 1),
            waves: column(Measure::Waves, 1),
            full_waves: column(Measure::FullLanes, self.wave_size),
        };
        Unit { map: self.map.clone(), counts }
    }
}

impl Bank {
    pub fn words(&self) -> usize {
        self.slots as usize * self.copies as usize
    }

    fn fold(&self, words: &[u64], wave_size: u64, totals: &mut Totals) {
        let mut folded = vec![(0_u64, 0_u64); self.slots as usize];
        for copy in words.chunks_exact(folded.len().max(1)) {
            for ((sum, bits), word) in folded.iter_mut().zip(copy) {
                *sum = sum.wrapping_add(*word);
                *bits |= word;
            }
        }
        for usage in &self.uses {
            let (sum, bits) = folded[usage.slot as usize];
            let mut add = |measure: Measure, count: u64, times: u32| {
                let total = &mut totals.0[usage.site as usize][measure as usize];
                *total = total.saturating_add(count.saturating_mul(times.into()));
            };
            match usage.reading {
                Reading::Times(times) => add(usage.measure, sum, times),
                Reading::Bit(bit) => add(usage.measure, bits >> bit & 1, 1),
                Reading::Waves { times, to_full, to_partial } => {
                    let [full, partial] = [to_full, to_partial]
                        .map(|to| folded[usage.slot.saturating_add_signed(to) as usize].0);
                    let full_lanes = full.saturating_mul(wave_size);
                    add(Measure::Lanes, sum.saturating_add(full_lanes), times);
                    add(Measure::FullLanes, full_lanes, times);
                    add(Measure::Waves, full.saturating_add(partial), times);
                }
            }
        }
    }
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        for (total, count) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *total = total.saturating_add(*count);
        }
    }
}
