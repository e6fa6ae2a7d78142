//! The block that holds what LLVM's formats have no field for. `docs/formats.md` specifies it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::bytes::Put;
use crate::device::{DeviceCounts, History};
use crate::{Origin, Profile, Record};

pub(crate) const MAGIC: [u8; 8] = *b"LANECNT\0";
pub(crate) const VERSION: u32 = 3;
const HEADER_BYTES: usize = 24;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Extension<'a> {
    pub device: Cow<'a, DeviceCounts>,
    pub records: Vec<RecordExtension<'a>>,
    /// Since version 2. It follows the rest, and each unit's history and tests follow it.
    #[serde(skip)]
    pub origin: Origin,
}

/// Replaces these fields of one [`Record`].
#[derive(Serialize, Deserialize)]
pub(crate) struct RecordExtension<'a> {
    /// The record's position in the file.
    pub index: usize,
    pub wave_size: u16,
    pub uniform: Cow<'a, [u64]>,
    pub unmeasured: Cow<'a, [u64]>,
    pub verdicts: Cow<'a, [bool]>,
}

impl<'a> Extension<'a> {
    /// `fits` says whether the file's own fields hold all of a record that has wave data.
    pub fn new(
        profile: &'a Profile,
        records: impl IntoIterator<Item = &'a Record>,
        fits: impl Fn(&Record) -> bool,
    ) -> Self {
        let records = records
            .into_iter()
            .enumerate()
            .filter(|(_, record)| has_wave_data(record) && !fits(record))
            .map(|(index, record)| RecordExtension {
                index,
                wave_size: record.wave_size,
                uniform: Cow::Borrowed(&record.uniform),
                unmeasured: Cow::Borrowed(&record.unmeasured),
                verdicts: Cow::Borrowed(&record.verdicts),
            })
            .collect();
        Self { device: Cow::Borrowed(&profile.device), records, origin: profile.origin.clone() }
    }

    /// A multiple of eight bytes, and none at all for a plain host profile.
    pub fn encode(&self) -> Vec<u8> {
        if self.records.is_empty() && self.device.is_empty() && self.origin.writes.is_empty() {
            return Vec::new();
        }
        let histories: Vec<History> = self.device.units.iter().map(|unit| unit.history).collect();
        let tests: Vec<_> = self.device.units.iter().map(|unit| &unit.tests).collect();
        // The header is filled in afterwards, which saves a copy of the payload.
        let all = ([0_u8; HEADER_BYTES], self, &self.origin, histories, tests);
        let mut block = postcard::to_stdvec(&all).expect("every extension has an encoding");
        if !self.device.launches.is_empty() {
            block =
                postcard::to_extend(&self.device.launches, block).expect("they have an encoding");
        }
        let (room, payload) = block.split_at_mut(HEADER_BYTES);
        let mut header = MAGIC.to_vec();
        header.put_u32(VERSION);
        header.put_u32(checksum(payload));
        header.put_u64(payload.len() as u64);
        room.copy_from_slice(&header);
        block.pad_since(0);
        block
    }
}

#[cfg(feature = "read")]
impl Extension<'static> {
    pub fn decode(payload: &[u8], version: u32) -> postcard::Result<Self> {
        let (mut extension, mut rest) = postcard::take_from_bytes::<Self>(payload)?;
        if version > 1 {
            let histories: Vec<History>;
            ((extension.origin, histories), rest) = postcard::take_from_bytes(rest)?;
            let units = extension.device.to_mut().units.iter_mut();
            units.zip(histories).for_each(|(unit, history)| unit.history = history);
        }
        if version > 2 {
            let units = extension.device.to_mut().units.iter_mut();
            let tests: Vec<_>;
            (tests, rest) = postcard::take_from_bytes(rest)?;
            units.zip(tests).for_each(|(unit, tests)| unit.tests = tests);
            if !rest.is_empty() {
                (extension.device.to_mut().launches, rest) = postcard::take_from_bytes(rest)?;
            }
        }
        // The checksum does not cover the version, which may be what is damaged.
        if rest.is_empty() { Ok(extension) } else { Err(postcard::Error::DeserializeBadEncoding) }
    }
}

pub(crate) fn has_wave_data(record: &Record) -> bool {
    record.wave_size != 0 || !record.uniform.is_empty() || !record.verdicts.is_empty()
}

pub(crate) fn checksum(payload: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(payload);
    crc.sum()
}
