//! The sections that raw and indexed profiles encode alike.

use std::collections::BTreeSet;
use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::FormatError;
use super::cursor::Cursor;
use crate::bytes::NAME_SEPARATOR;
use crate::{ValueCount, ValueKind, ValueSites};

/// Names may take this many bytes, plus [`NAME_BYTES_PER_FILE_BYTE`] for each byte of the profile.
const NAME_BYTES: usize = 16 << 20;
/// Heavily templated C++ stays under 10.
const NAME_BYTES_PER_FILE_BYTE: usize = 64;

/// The profiles that share a file also share its fixed allowance.
pub(super) fn name_limit(profile_size: usize, profiles_in_file: usize) -> usize {
    NAME_BYTES / profiles_in_file + NAME_BYTES_PER_FILE_BYTE * profile_size
}

/// Calls `visit` with each name, inflating no more than `limit` bytes in all.
pub(super) fn for_each_name(
    mut section: Cursor,
    limit: usize,
    mut visit: impl FnMut(&[u8]),
) -> Result<(), FormatError> {
    let mut allowed = limit as u64;
    let mut inflated = Vec::new();
    while !section.is_empty() {
        let chunk = section;
        let length = section.uleb128("the length of the names")?;
        let compressed_length = section.uleb128("the length of the names")?;
        allowed = allowed.checked_sub(length).ok_or_else(|| {
            chunk.damaged(format!("the names exceed the limit of {limit} bytes for this file"))
        })?;
        let names = if compressed_length == 0 {
            section.take(length, "the names")?.bytes
        } else {
            let compressed = section.take(compressed_length, "the names")?;
            inflated.clear();
            ZlibDecoder::new(compressed.bytes)
                .take(length + 1)
                .read_to_end(&mut inflated)
                .map_err(|error| chunk.damaged(format!("the names do not inflate: {error}")))?;
            if inflated.len() as u64 != length {
                return Err(chunk.damaged(format!("the names do not inflate to {length} bytes")));
            }
            &inflated
        };
        let names = bstr::ByteSlice::split_str(names, &[NAME_SEPARATOR]);
        names.filter(|name| !name.is_empty()).for_each(&mut visit);
        section.skip_zeros();
    }
    Ok(())
}

pub(super) fn binary_ids(mut section: Cursor) -> Result<BTreeSet<Vec<u8>>, FormatError> {
    let mut ids = BTreeSet::new();
    while !section.is_empty() {
        let length = section.u64("a binary id")?;
        ids.insert(section.take_padded(length, "a binary id")?.bytes.to_vec());
    }
    Ok(ids)
}

/// Splits off one function's value data, which starts with its own size.
pub(super) fn take_value_data<'a>(cursor: &mut Cursor<'a>) -> Result<Cursor<'a>, FormatError> {
    let size = cursor.clone().u32("value data")?;
    if size == 0 || !size.is_multiple_of(8) {
        return Err(cursor.damaged(format!("value data cannot be {size} bytes long")));
    }
    cursor.take(size.into(), "value data")
}

pub(super) fn value_sites(cursor: &mut Cursor) -> Result<ValueSites, FormatError> {
    const WHAT: &str = "value data";
    let mut data = take_value_data(cursor)?;
    data.u32(WHAT)?;
    let mut sites = ValueSites::default();
    for _ in 0..data.u32(WHAT)? {
        let start = data;
        let number = data.u32(WHAT)?;
        let &kind = ValueKind::ALL
            .get(number as usize)
            .ok_or_else(|| start.damaged(format!("there is no value kind {number}")))?;
        let site_count = data.u32(WHAT)?;
        for &length in data.take_padded(site_count.into(), WHAT)?.bytes {
            let entries = data.take_array(length.into(), 16, WHAT)?.bytes.as_chunks().0;
            let site = entries.iter().map(|&entry| {
                let both = u128::from_le_bytes(entry);
                ValueCount { value: both as u64, count: (both >> 64) as u64 }
            });
            sites.push(kind, site.collect());
        }
    }
    Ok(sites)
}
