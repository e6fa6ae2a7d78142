//! Writing a raw profile.

use super::{MAGIC, VTABLE_RECORD_SIZE, Version};
use crate::bytes::{Put, binary_id_section, name_section, padding};
use crate::extension::Extension;
use crate::{Profile, Record, ValueKind, name_hash};

/// The bytes of a `.profraw` file. Records without counters are left out, since readers refuse them.
pub fn write(profile: &Profile, version: Version) -> Vec<u8> {
    let records: Vec<&Record> =
        profile.records.iter().filter(|record| !record.counts.is_empty()).collect();
    let is_measured = |record: &&Record| record.uniform.len() == record.counts.len();
    // The uniform section covers every record or none.
    let has_uniform = version == Version::V11 && records.iter().all(is_measured);
    let fits = |record: &Record| {
        version == Version::V11
            && (has_uniform || record.uniform.is_empty())
            && record.unmeasured.is_empty()
            && record.verdicts.is_empty()
    };
    let extension = Extension::new(profile, records.iter().copied(), fits).encode();
    let binary_ids = binary_id_section(&profile.binary_ids);
    let names = name_section(records.iter().map(|record| &record.name));
    let vtable_names = name_section(&profile.vtable_names);
    let bitmap: Vec<u8> = records.iter().flat_map(|record| &record.bitmap).copied().collect();

    let counters: usize = records.iter().map(|record| record.counts.len()).sum();
    let counter_size = profile.flags.counter_size();
    let counter_bytes = counters * counter_size;
    let after_counters = padding(counter_bytes) + extension.len();

    // Where the sections start, counted from the first record.
    let counters_start = records.len() * version.record_size();
    let bitmap_start = counters_start + counter_bytes + after_counters;
    let uniform_start = bitmap_start + bitmap.len().next_multiple_of(8);
    let uniform_counters = if has_uniform { counters } else { 0 };
    let mut next = Offsets {
        record: 0,
        counters: counters_start,
        bitmap: bitmap_start,
        uniform: (uniform_counters > 0).then_some(uniform_start),
    };

    let mut header = vec![binary_ids.len(), records.len(), 0, counters, after_counters];
    header.extend([bitmap.len(), padding(bitmap.len())]);
    if version == Version::V11 {
        header.extend([uniform_counters, 0, next.uniform.unwrap_or(0)]);
    }
    header.extend([names.len(), counters_start, bitmap_start, 0]);
    header.extend([profile.vtable_names.len(), vtable_names.len(), ValueKind::VTable as usize]);

    let mut out = Vec::with_capacity(uniform_start + uniform_counters * 8 + names.len() + 1024);
    out.put_words(&[MAGIC, profile.flags.version_word(version as u32)]);
    header.into_iter().for_each(|field| out.put_u64(field as u64));
    out.extend_from_slice(&binary_ids);
    let has_values = records.iter().any(|record| !record.values.is_empty());
    for record in &records {
        write_record(&mut out, record, version, &next, has_values);
        next.advance(record, version, counter_size);
    }
    for record in &records {
        if counter_size == 1 {
            // A byte starts as all ones, and the program clears it.
            out.extend(record.counts.iter().map(|&count| if count == 0 { 0xff } else { 0 }));
        } else {
            out.put_words(&record.counts);
        }
    }
    out.pad_since(0);
    out.extend_from_slice(&extension);
    out.put_padded(&bitmap);
    if has_uniform {
        records.iter().for_each(|record| out.put_words(&record.uniform));
    }
    out.put_padded(&names);
    for name in &profile.vtable_names {
        // The hash serves as the address of a vtable of one byte, so values need no translation.
        let hash = name_hash(name);
        let vtable: [u64; VTABLE_RECORD_SIZE / 8] = [hash, hash, 1];
        out.put_words(&vtable);
    }
    out.put_padded(&vtable_names);
    for record in records.iter().filter(|record| !record.values.is_empty()) {
        record.values.write(&mut out);
    }
    out
}

/// Where a record and its parts are, counted from the first record.
struct Offsets {
    record: usize,
    counters: usize,
    bitmap: usize,
    uniform: Option<usize>,
}

impl Offsets {
    fn advance(&mut self, record: &Record, version: Version, counter_size: usize) {
        self.record += version.record_size();
        self.counters += record.counts.len() * counter_size;
        self.bitmap += record.bitmap.len();
        self.uniform = self.uniform.map(|offset| offset + record.counts.len() * 8);
    }
}

fn write_record(
    out: &mut Vec<u8>,
    record: &Record,
    version: Version,
    at: &Offsets,
    with_address: bool,
) {
    let pointer = |offset: usize| (offset - at.record) as u64;
    let name = name_hash(&record.name);
    out.put_words(&[name, record.hash, pointer(at.counters)]);
    if version == Version::V11 {
        out.put_u64(at.uniform.map_or(0, pointer));
    }
    // As for vtables, the name's hash serves as the address by which calls refer to the function.
    let address = if with_address { name } else { 0 };
    out.put_words(&[pointer(at.bitmap), address, 0]);
    out.put_u32(record.counts.len() as u32);
    for kind in ValueKind::ALL {
        out.put_u16(record.values.of(kind).len().try_into().unwrap_or(u16::MAX));
    }
    out.put_u16(if version == Version::V11 { record.wave_size } else { 0 });
    out.put_u32(record.bitmap.len() as u32);
}
