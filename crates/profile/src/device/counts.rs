//! Device counts, kept by unit so that functions of one name are never summed into each other.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Build, SourceMap, TestCounts};

/// Far above the largest translation units, whose maps take a few megabytes.
const MAX_MAP_BYTES: u64 = 256 << 20;
/// At the default level of compression.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x9c];

/// All that a report on device code needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceCounts {
    /// The executables and shared libraries that wrote these counts.
    pub programs: BTreeSet<String>,
    /// One sentence for each time that counts could not be collected.
    pub missing: BTreeSet<String>,
    pub units: Vec<Unit>,
    /// By the kernel's symbol. Stored last.
    #[serde(skip)]
    pub launches: BTreeMap<String, Launches>,
}

/// Those of a kernel that the host made by calls. They are all, if the kernel counted as many lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launches {
    pub count: u64,
    pub lanes: u64,
}

impl Launches {
    /// Adds `weight` times `other`, saturating.
    pub fn add(&mut self, other: Self, weight: u64) {
        self.count = self.count.saturating_add(other.count.saturating_mul(weight));
        self.lanes = self.lanes.saturating_add(other.lanes.saturating_mul(weight));
    }
}

impl DeviceCounts {
    pub fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.missing.is_empty() && self.units.is_empty()
    }

    /// Adds `weight` times `other`, saturating. The result is the same in any order: units come
    /// out sorted by their maps, each map once.
    pub fn add(&mut self, other: &Self, weight: u64) {
        self.programs.extend(other.programs.iter().cloned());
        self.missing.extend(other.missing.iter().cloned());
        if !self.units.is_sorted_by(|a, b| a.map < b.map) {
            std::mem::take(&mut self.units).iter().for_each(|unit| self.add_unit(unit, 1));
        }
        other.units.iter().for_each(|unit| self.add_unit(unit, weight));
        for (kernel, &launches) in &other.launches {
            self.launches.entry(kernel.clone()).or_default().add(launches, weight);
        }
    }

    /// The largest [`SourceMap::sample_bits`] of any unit. 0 if all counts are exact.
    pub fn sample_bits(&self) -> Result<u32, MapError> {
        self.units.iter().try_fold(0, |bits, unit| Ok(unit.map.unpack()?.sample_bits.max(bits)))
    }

    fn add_unit(&mut self, unit: &Unit, weight: u64) {
        let position = self.units.partition_point(|earlier| earlier.map < unit.map);
        if self.units.get(position).is_none_or(|found| found.map != unit.map) {
            self.units.insert(position, Unit::new(unit.map.clone(), SiteCounts::default()));
        }
        let Unit { counts, history, tests, .. } = &mut self.units[position];
        counts.add(&unit.counts, weight);
        for (test, counts) in &unit.tests {
            tests.entry(test.clone()).or_default().add(counts, weight);
        }
        history.last_run = history.last_run.max(unit.history.last_run);
        history.is_emulated |= unit.history.is_emulated;
        history.has_losses |= unit.history.has_losses;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Also the unit's identity: counts add up exactly when their maps are equal.
    pub map: PackedMap,
    pub counts: SiteCounts,
    /// Stored after the block's other fields.
    #[serde(skip)]
    pub history: History,
    /// The parts of `counts` that are known to be a test's. Stored last.
    #[serde(skip)]
    pub tests: TestCounts,
}

impl Unit {
    pub fn new(map: PackedMap, counts: SiteCounts) -> Self {
        Self { map, counts, history: History::default(), tests: TestCounts::new() }
    }
}

/// What is known of the processes that held a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// When the last of them started, in microseconds since 1970. 0 if that is not known.
    pub last_run: u64,
    /// Some of its counts are missing, so a count of 0 says nothing.
    pub has_losses: bool,
    /// Some of its counts come from the emulator.
    pub is_emulated: bool,
}

/// One entry a site. Past its end a vector reads as 0, so a unit that never ran takes no room.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteCounts {
    pub lanes: Vec<u64>,
    pub waves: Vec<u64>,
    pub full_waves: Vec<u64>,
}

impl SiteCounts {
    /// Adds `weight` times `other`, saturating.
    pub fn add(&mut self, other: &Self, weight: u64) {
        for (sums, counts) in [
            (&mut self.lanes, &other.lanes),
            (&mut self.waves, &other.waves),
            (&mut self.full_waves, &other.full_waves),
        ] {
            sums.resize(sums.len().max(counts.len()), 0);
            for (sum, count) in sums.iter_mut().zip(counts) {
                *sum = sum.saturating_add(count.saturating_mul(weight));
            }
        }
    }
}

/// A compressed [`SourceMap`], which the runtime and `merge` carry without opening it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackedMap(Arc<ByteBuf>);

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error("a source map is damaged: {0}")]
    Compression(#[from] std::io::Error),
    #[error("a source map is damaged: {0}")]
    Encoding(#[from] postcard::Error),
    #[error("a source map is larger than the limit of {} MiB", MAX_MAP_BYTES >> 20)]
    TooLarge,
}

impl PackedMap {
    pub fn pack(map: &SourceMap) -> Self {
        let plain = match &map.build {
            Some(build @ Build { weights: Some(weights), decisions, .. }) => {
                let listed = decisions.as_deref().unwrap_or_default();
                postcard::to_stdvec(&(map, build, listed, decisions.is_some(), weights))
            }
            Some(build @ Build { decisions: Some(decisions), .. }) => {
                postcard::to_stdvec(&(map, build, decisions))
            }
            Some(build) => postcard::to_stdvec(&(map, build)),
            None => postcard::to_stdvec(map),
        };
        let plain = plain.expect("every source map has an encoding");
        let mut packed = Vec::new();
        ZlibEncoder::new(&plain[..], Compression::default())
            .read_to_end(&mut packed)
            .expect("reading from memory cannot fail");
        Self(Arc::new(packed.into()))
    }

    /// Those in an object, an archive or a program. Each compiler puts them elsewhere, so they are
    /// known by their stream's header and checksum.
    pub fn find_all(binary: &[u8]) -> Vec<(Self, SourceMap)> {
        let at = |start: usize| {
            // A map opens with its target's name. Other streams are not worth inflating.
            let mut head = [0; 4];
            ZlibDecoder::new(&binary[start..]).read_exact(&mut head).ok()?;
            [b"sm_", b"gfx", b"hos"].iter().find(|name| head.ends_with(&name[..]))?;
            let mut stream = ZlibDecoder::new(&binary[start..]);
            let map = Self::read(&mut stream).ok()?;
            let packed = &binary[start..][..stream.total_in() as usize];
            Some((Self(Arc::new(packed.to_vec().into())), map))
        };
        memchr::memmem::find_iter(binary, &ZLIB_HEADER).filter_map(at).collect()
    }

    pub fn unpack(&self) -> Result<SourceMap, MapError> {
        Self::read(&mut ZlibDecoder::new(&self.0[..]))
    }

    fn read(stream: &mut ZlibDecoder<&[u8]>) -> Result<SourceMap, MapError> {
        let mut plain = Vec::new();
        stream.take(MAX_MAP_BYTES + 1).read_to_end(&mut plain)?;
        if plain.len() as u64 > MAX_MAP_BYTES {
            return Err(MapError::TooLarge);
        }
        let (map, rest) = postcard::take_from_bytes(&plain)?;
        if rest.is_empty() {
            return Ok(map);
        }
        let (build, rest) = postcard::take_from_bytes(rest)?;
        if rest.is_empty() {
            return Ok(SourceMap { build: Some(build), ..map });
        }
        let (decisions, rest) = postcard::take_from_bytes(rest)?;
        let (has_mcdc, weights) = match rest {
            [] => (true, None),
            _ => postcard::from_bytes(rest).map(|(has_mcdc, weights)| (has_mcdc, Some(weights)))?,
        };
        let decisions = has_mcdc.then_some(decisions);
        Ok(SourceMap { build: Some(Build { decisions, weights, ..build }), ..map })
    }
}
