//! What the compiler step tells the runtime about one unit's counters.
//!
//! A manifest travels in object files, never in profiles. Objects may outlive an upgrade, so it
//! starts with a version that is raised whenever it or the [`Descriptor`] changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Bank, Detail, Marks, Measure, PackedMap, Reading, SiteCounts, SlotUse, SourceMap, Totals, Unit,
};
use crate::Record;

const VERSION: u8 = 3;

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
    pub map: PackedMap,
    /// The last so many sites are the vectors of decisions, of which only "ran" is known.
    pub vector_flags: u32,
    /// Whether LLVM's records have bitmaps, which the map's decisions fill.
    pub has_bitmaps: bool,
    /// The arrays of counters in device memory, each a run of banks. Encoded after the rest.
    #[serde(skip)]
    pub arrays: Vec<Vec<Bank>>,
}

/// The sites that make up one of LLVM's records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordLayout {
    #[serde(with = "serde_bytes")]
    pub name: Vec<u8>,
    pub hash: u64,
    pub detail: Detail,
    pub has_uniform: bool,
    pub first_site: u32,
    pub counters: u32,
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
            vector_flags: 0,
            has_bitmaps: false,
            records: Vec::new(),
            arrays: Vec::new(),
            map: PackedMap::pack(map),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(VERSION, self, &self.arrays)).expect("every manifest has an encoding")
    }

    /// As host code holds it: after its length in four bytes.
    pub fn with_length(&self) -> Vec<u8> {
        let bytes = self.encode();
        [&(bytes.len() as u32).to_le_bytes(), &bytes[..]].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, ManifestError> {
        let (head, rest) = Self::split(bytes)?;
        Ok(Self { arrays: postcard::from_bytes(rest).or(Err(ManifestError))?, ..head })
    }

    /// Far quicker, and enough for a unit whose counters are not read.
    pub fn decode_without_arrays(bytes: &[u8]) -> Result<Self, ManifestError> {
        Ok(Self::split(bytes)?.0)
    }

    fn split(bytes: &[u8]) -> Result<(Self, &[u8]), ManifestError> {
        let body = bytes.strip_prefix(&[VERSION]).ok_or(ManifestError)?;
        postcard::take_from_bytes(body).or(Err(ManifestError))
    }

    /// Asks an encoded manifest, without decoding it.
    pub fn has_marks(bytes: &[u8]) -> bool {
        bytes.starts_with(&[VERSION, 1])
    }

    /// How many counters the banks of one array take.
    pub fn words(banks: &[Bank]) -> usize {
        banks.iter().map(Bank::words).sum()
    }

    /// Whether some sites say only that they ran. One reading cannot be subtracted from another then.
    pub fn has_flags(&self) -> bool {
        let has_hits = self.records.iter().any(|record| record.detail == Detail::Hits);
        has_hits || self.marks.is_some() || self.vector_flags > 0
    }

    /// The bank for [`Manifest::vector_flags`], which comes first in the unit's counters.
    pub fn vector_bank(&self) -> Option<Bank> {
        // A row of the GPU's cache, in which later banks begin.
        const ROW_WORDS: u32 = 32;
        let (count, site) = (self.vector_flags, self.sites - self.vector_flags);
        let usage =
            SlotUse { slot: 0, reading: Reading::Flags(count), site, measure: Measure::Lanes };
        let slots = count.div_ceil(8).next_multiple_of(ROW_WORDS);
        (count > 0).then(|| Bank { slots, copies: 1, uses: vec![usage] })
    }

    /// By the name of the function.
    fn bitmaps(&self, totals: &Totals) -> Option<BTreeMap<Vec<u8>, Vec<u8>>> {
        let map = self.has_bitmaps.then(|| self.map.unpack().ok())??;
        let (lanes, mut bitmaps) = (self.unit(Some(totals)).counts.lanes, BTreeMap::new());
        for decision in map.build?.decisions? {
            let function = &map.functions[decision.function as usize];
            decision.fill(
                bitmaps.entry(function.name.clone().into()).or_default(),
                function,
                &lanes,
            );
        }
        Some(bitmaps)
    }

    pub fn records(&self, totals: &Totals) -> impl Iterator<Item = Record> {
        let mut bitmaps = self.bitmaps(totals).unwrap_or_default();
        self.records.iter().map(move |layout| {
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
                bitmap: bitmaps.remove(&layout.name).unwrap_or_default(),
                ..Record::default()
            }
        })
    }

    /// The unit as a profile stores it. `totals` is `None` if the unit never ran.
    pub fn unit(&self, totals: Option<&Totals>) -> Unit {
        let column = |measure: Measure| -> Vec<u64> {
            let sites = totals.map_or(&[][..], |totals| &totals.0);
            let counts = sites.iter().map(|site| site[measure as usize]);
            let length = counts.clone().rposition(|count| count != 0).map_or(0, |last| last + 1);
            counts.take(length).collect()
        };
        let mut full_waves = column(Measure::FullLanes);
        // A wave's size is a power of two, and a division would take longer than all the rest.
        full_waves.iter_mut().for_each(|lanes| *lanes >>= self.wave_size.trailing_zeros());
        let counts =
            SiteCounts { lanes: column(Measure::Lanes), waves: column(Measure::Waves), full_waves };
        Unit::new(self.map.clone(), counts)
    }
}
