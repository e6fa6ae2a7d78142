//! Reading an indexed profile, front to back: merging and showing have no use for the index.

use super::cursor::Cursor;
use super::sections::{binary_ids, for_each_name, name_limit, value_sites};
use super::{FormatError, extension, supported_flags};
use crate::indexed::{HASH_MD5, MAGIC, Version};
use crate::{Flags, Profile, Record};

pub(super) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes())
}

pub(super) fn read(file: &[u8]) -> Result<Profile, FormatError> {
    let mut cursor = Cursor::new(file);
    let mut field = || cursor.u64("the header");
    let (_magic, word) = (field()?, field()?);
    FormatError::check_version("indexed profile", word as u32, 11..=14)?;
    // The records of versions 11 to 13 are laid out alike.
    let version = if word as u32 == 14 { Version::V14 } else { Version::V13 };
    let flags = supported_flags(word)?;
    let (_unused, hash_type, table_at) = (field()?, field()?, field()?);
    let (_memory_at, binary_ids_at) = (field()?, field()?);
    let (_temporal_at, vtable_names_at) = (field()?, if word as u32 > 11 { field()? } else { 0 });
    if hash_type != HASH_MD5 {
        return Err(FormatError::damaged(24, format!("there is no hash type {hash_type}")));
    }
    skip_summary(&mut cursor)?;
    if flags.contains(Flags::CONTEXT_SENSITIVE) {
        skip_summary(&mut cursor)?;
    }

    let buckets = take_until(&mut cursor, table_at, "the function records")?;
    let (bucket_count, names) = (cursor.u64("the hash table")?, cursor.u64("the hash table")?);
    cursor.take_array(bucket_count, 8, "the hash table")?;
    let records = read_buckets(buckets, names, version)?;
    let mut profile = Profile { flags, records, ..Profile::default() };

    if binary_ids_at != 0 {
        profile.binary_ids = binary_ids(section(&mut cursor, binary_ids_at, "the binary ids")?)?;
    }
    if vtable_names_at != 0 {
        let names = section(&mut cursor, vtable_names_at, "the vtable names")?;
        for_each_name(names, name_limit(file.len(), 1), |name| {
            profile.vtable_names.insert(name.into());
        })?;
    }
    let counters_of = |index: usize| Some(profile.records.get(index)?.counts.len());
    extension::apply(extension::read(cursor, counters_of)?, &mut profile);
    Ok(profile)
}

/// Whoever needs the summary works it out from the records.
fn skip_summary(cursor: &mut Cursor) -> Result<(), FormatError> {
    const WHAT: &str = "the summary";
    let (fields, cutoffs) = (cursor.u64(WHAT)?, cursor.u64(WHAT)?);
    cursor.take_array(fields, 8, WHAT)?;
    cursor.take_array(cutoffs, 24, WHAT)?;
    Ok(())
}

fn take_until<'a>(
    cursor: &mut Cursor<'a>,
    end: u64,
    what: &str,
) -> Result<Cursor<'a>, FormatError> {
    let length = end
        .checked_sub(cursor.offset as u64)
        .ok_or_else(|| cursor.damaged(format!("the header's offset {end} points backwards")))?;
    cursor.take(length, what)
}

/// A section at `offset` that starts with its length.
fn section<'a>(
    cursor: &mut Cursor<'a>,
    offset: u64,
    what: &str,
) -> Result<Cursor<'a>, FormatError> {
    take_until(cursor, offset, what)?;
    let length = cursor.u64(what)?;
    cursor.take_padded(length, what)
}

fn read_buckets(
    mut buckets: Cursor,
    names: u64,
    version: Version,
) -> Result<Vec<Record>, FormatError> {
    const WHAT: &str = "a function record";
    let mut name_bytes_left = name_limit(buckets.bytes.len(), 1);
    let mut records = Vec::new();
    let mut seen = 0;
    while seen < names {
        for _ in 0..u16::from_le_bytes(buckets.array(WHAT)?) {
            let _name_hash = buckets.u64(WHAT)?;
            let (name_length, data_length) = (buckets.u64(WHAT)?, buckets.u64(WHAT)?);
            let name = buckets.take(name_length, "a function's name")?;
            let mut data = buckets.take(data_length, WHAT)?;
            if name.is_empty() {
                return Err(name.damaged("a function has no name"));
            }
            // One record for each hash that the name was seen with.
            while !data.is_empty() {
                name_bytes_left = name_bytes_left
                    .checked_sub(name.bytes.len())
                    .ok_or_else(|| name.damaged("too many records share this name"))?;
                records.push(read_record(name.bytes, &mut data, version)?);
            }
            seen += 1;
        }
    }
    buckets.skip_zeros();
    if seen != names || !buckets.is_empty() {
        return Err(buckets.damaged(format!("there are more than the table's {names} functions")));
    }
    Ok(records)
}

fn read_record(name: &[u8], data: &mut Cursor, version: Version) -> Result<Record, FormatError> {
    let mut record = Record { name: name.into(), ..Record::default() };
    record.hash = data.u64("a function's hash")?;
    let counters = data.u64("the counters")?;
    if counters == 0 {
        return Err(data.damaged("a function has no counters"));
    }
    record.counts = data.take_array(counters, 8, "the counters")?.words().collect();
    let bitmap_bytes = data.u64("a bitmap")?;
    match version {
        Version::V11 | Version::V12 | Version::V13 => {
            let words = data.take_array(bitmap_bytes, 8, "a bitmap")?.words();
            record.bitmap = words.map(|word| word as u8).collect();
        }
        Version::V14 => {
            record.bitmap = data.take_padded(bitmap_bytes, "a bitmap")?.bytes.to_vec();
            record.verdicts = read_verdicts(data, record.counts.len())?;
        }
    }
    record.values = value_sites(data)?;
    Ok(record)
}

fn read_verdicts(data: &mut Cursor, counters: usize) -> Result<Vec<bool>, FormatError> {
    const WHAT: &str = "the uniformity bits";
    let length = data.u64(WHAT)?;
    let bits = data.take_padded(length, WHAT)?;
    if bits.is_empty() {
        return Ok(Vec::new());
    }
    if bits.bytes.len() != counters.div_ceil(8) {
        return Err(bits.damaged(format!("{WHAT} do not fit {counters} counters")));
    }
    Ok((0..counters).map(|index| bits.bytes[index / 8] >> (index % 8) & 1 == 1).collect())
}
