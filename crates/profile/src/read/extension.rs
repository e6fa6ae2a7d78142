//! Reading the extension block.

use super::FormatError;
use super::cursor::Cursor;
use crate::Profile;
use crate::extension::{Extension, MAGIC, VERSION, checksum};

/// Finds the block in `padding`, where LLVM's own writers leave nothing but zeros.
/// `counters` gives the number of counters of the record at an index, if there is such a record.
pub(super) fn read(
    mut padding: Cursor,
    counters: impl Fn(usize) -> Option<usize>,
) -> Result<Extension<'static>, FormatError> {
    const WHAT: &str = "the extension block";
    padding.skip_zeros();
    if padding.is_empty() {
        return Ok(Extension::default());
    }
    let block = padding;
    if padding.array(WHAT)? != MAGIC {
        return Err(block.damaged("these bytes are neither padding nor an extension block"));
    }
    let version = padding.u32(WHAT)?;
    FormatError::check_version("extension block", version, 1..=VERSION)?;
    let expected = padding.u32(WHAT)?;
    let length = padding.u64(WHAT)?;
    let payload = padding.take_padded(length, WHAT)?;
    if checksum(payload.bytes) != expected {
        return Err(block.damaged("the extension block does not match its checksum"));
    }
    padding.skip_zeros();
    if !padding.is_empty() {
        return Err(padding.damaged("unknown data follows the extension block"));
    }
    let extension = Extension::decode(payload.bytes, version)
        .map_err(|error| payload.damaged(format!("{WHAT} cannot be decoded: {error}")))?;
    for record in &extension.records {
        let lengths = [record.uniform.len(), record.unmeasured.len(), record.verdicts.len()];
        let fits = |counters| lengths.iter().all(|&length| length == 0 || length == counters);
        if !counters(record.index).is_some_and(fits) {
            return Err(payload.damaged(format!("{WHAT} does not fit record {}", record.index)));
        }
    }
    Ok(extension)
}

/// `extension` must have been read for the records of `profile`.
pub(super) fn apply(extension: Extension, profile: &mut Profile) {
    (profile.device, profile.origin) = (extension.device.into_owned(), extension.origin);
    for extra in extension.records {
        let record = &mut profile.records[extra.index];
        record.wave_size = extra.wave_size;
        record.uniform = extra.uniform.into_owned();
        record.unmeasured = extra.unmeasured.into_owned();
        record.verdicts = extra.verdicts.into_owned();
    }
}
