//! Writing an indexed profile.

use super::hash_table::HashTable;
use crate::bytes::{Put, binary_id_section, name_section};
use crate::extension::{Extension, has_wave_data};
use crate::indexed::{HASH_MD5, MAGIC, Version};
use crate::summary::Summary;
use crate::{Flags, Profile, Record, name_hash};

/// Where the header holds the offsets of the sections.
const TABLE_FIELD: usize = 32;
const BINARY_IDS_FIELD: usize = 48;
const VTABLE_NAMES_FIELD: usize = 64;

pub(super) fn write(profile: &Profile, version: Version) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_words(&[MAGIC, profile.flags.version_word(version as u32), 0, HASH_MD5]);
    let has_vtables = version > Version::V11;
    out.put_words(&[0; 5][..4 + usize::from(has_vtables)]);

    let summary_of = |context_sensitive: bool| {
        let records = profile.records.iter();
        Summary::of(records.filter(|record| record.is_context_sensitive() == context_sensitive))
    };
    write_summary(&mut out, summary_of(false));
    if profile.flags.contains(Flags::CONTEXT_SENSITIVE) {
        write_summary(&mut out, summary_of(true));
    }
    let written = write_table(&mut out, &profile.records, version);

    for (field, section) in [
        (BINARY_IDS_FIELD, binary_id_section(&profile.binary_ids)),
        (VTABLE_NAMES_FIELD, name_section(&profile.vtable_names)),
    ]
    .into_iter()
    .take(1 + usize::from(has_vtables))
    {
        point_here(&mut out, field);
        out.put_u64(section.len() as u64);
        out.put_padded(&section);
    }

    // Spares a walk through a host profile in the file's order.
    let written = if profile.records.iter().any(has_wave_data) { written } else { Vec::new() };
    let fits = |record: &Record| {
        version == Version::V14 && record.uniform.is_empty() && record.wave_size == 0
    };
    out.extend(Extension::new(profile, written, fits).encode());
    out
}

fn write_summary(out: &mut Vec<u8>, summary: Summary) {
    let Summary { functions, counters, max_first, max_other, total, .. } = summary;
    let fields = [functions, counters, max_first, max_first.max(max_other), max_other, total];
    let cutoffs = summary.cutoffs();
    out.put_words(&[fields.len() as u64, cutoffs.len() as u64]);
    out.put_words(&fields);
    for cutoff in cutoffs {
        out.put_words(&[cutoff.share, cutoff.min_count, cutoff.counters]);
    }
}

/// Returns the records in the order in which the file holds them.
///
/// That order jumps about in memory. So each entry is encoded twice, in the order of `records`:
/// once for its size, and once more to be copied to its place.
fn write_table<'a>(out: &mut Vec<u8>, records: &'a [Record], version: Version) -> Vec<&'a Record> {
    let mut sorted: Vec<_> = records.iter().filter(|record| !record.counts.is_empty()).collect();
    sorted.sort_by_key(|record| (&record.name, record.hash));
    let entries: Vec<_> = sorted.chunk_by(|a, b| a.name == b.name).collect();
    let hashes: Vec<_> = entries.iter().map(|records| name_hash(&records[0].name)).collect();
    let mut scratch = Vec::new();
    let size_of = |records: &&[_]| encode_entry(&mut scratch, 0, records, version).len();
    let sizes: Vec<_> = entries.iter().map(size_of).collect();

    let table = HashTable::new(&hashes);
    let mut bucket_offsets = vec![0; table.buckets()];
    let mut entry_offsets = vec![0; entries.len()];
    let mut written = Vec::with_capacity(sorted.len());
    for (bucket, offset) in bucket_offsets.iter_mut().enumerate() {
        let length = table.bucket(bucket).count();
        if length > 0 {
            *offset = out.len() as u64;
            out.put_u16(length as u16);
        }
        for entry in table.bucket(bucket) {
            entry_offsets[entry] = out.len();
            out.resize(out.len() + sizes[entry], 0);
            written.extend(entries[entry]);
        }
    }
    for (entry, offset) in entry_offsets.into_iter().enumerate() {
        let bytes = encode_entry(&mut scratch, hashes[entry], entries[entry], version);
        out[offset..offset + bytes.len()].copy_from_slice(bytes);
    }
    out.pad_since(0);
    point_here(out, TABLE_FIELD);
    out.put_words(&[bucket_offsets.len() as u64, entries.len() as u64]);
    out.put_words(&bucket_offsets);
    written
}

/// Replaces the contents of `out` with the records of one name.
fn encode_entry<'a>(
    out: &'a mut Vec<u8>,
    name_hash: u64,
    records: &[&Record],
    version: Version,
) -> &'a [u8] {
    out.clear();
    let name = &records[0].name;
    out.put_words(&[name_hash, name.len() as u64, 0]);
    let length_field = out.len() - 8;
    out.extend_from_slice(name);
    let start = out.len();
    for record in records {
        out.put_words(&[record.hash, record.counts.len() as u64]);
        out.put_words(&record.counts);
        out.put_u64(record.bitmap.len() as u64);
        match version {
            Version::V11 | Version::V12 | Version::V13 => {
                record.bitmap.iter().for_each(|&byte| out.put_u64(byte.into()))
            }
            Version::V14 => {
                out.put_padded(&record.bitmap);
                let bits: Vec<u8> = record.uniformity().chunks(8).map(uniformity_byte).collect();
                out.put_u64(bits.len() as u64);
                out.put_padded(&bits);
            }
        }
        record.values.write(out);
    }
    let length = out.len() - start;
    fill_in(out, length_field, length);
    out
}

/// The bits past the last counter are ones.
fn uniformity_byte(verdicts: &[bool]) -> u8 {
    verdicts.iter().rev().fold(u8::MAX, |byte, &uniform| byte << 1 | u8::from(uniform))
}

fn point_here(out: &mut [u8], field: usize) {
    fill_in(out, field, out.len());
}

fn fill_in(out: &mut [u8], field: usize, value: usize) {
    out[field..field + 8].copy_from_slice(&(value as u64).to_le_bytes());
}
