//! The block that holds what LLVM's formats have no field for. `docs/formats.md` specifies it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Record;
use crate::bytes::Put;
use crate::device::DeviceCounts;

pub(crate) const MAGIC: [u8; 8] = *b"LANECNT\0";
pub(crate) const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Extension<'a> {
    pub device: Cow<'a, DeviceCounts>,
    pub records: Vec<RecordExtension<'a>>,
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
        device: &'a DeviceCounts,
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
        Self { device: Cow::Borrowed(device), records }
    }

    /// A multiple of eight bytes, and none at all for a plain host profile.
    pub fn encode(&self) -> Vec<u8> {
        if self.records.is_empty() && self.device.is_empty() {
            return Vec::new();
        }
        let payload = postcard::to_stdvec(self).expect("every extension has an encoding");
        let mut block = MAGIC.to_vec();
        block.put_u32(VERSION);
        block.put_u32(checksum(&payload));
        block.put_u64(payload.len() as u64);
        block.put_padded(&payload);
        block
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
