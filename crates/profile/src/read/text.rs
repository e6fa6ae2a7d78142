//! Reading a text profile: one field a line, between blank lines and `#` comments.

use bstr::ByteSlice;

use super::FormatError;
use crate::bytes::NAME_SEPARATOR;
use crate::text::{HEADER_LINES, UNKNOWN_TARGET};
use crate::{Flags, Profile, Record, ValueCount, ValueKind, name_hash};

/// The format has no magic number. Like LLVM, this goes by as many bytes as one would take.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().take(8).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// Whether these first bytes of a file have a header, or a function's name and its first numbers.
pub(crate) fn starts_as_text(file: &[u8]) -> bool {
    let mut lines = Lines { file, last: 0, next: 0 };
    let has_record = |lines: &mut Lines| {
        lines.next_if(Some).is_some() && (0..3).all(|_| lines.next_if(decimal).is_some())
    };
    read_header(&mut lines).is_ok_and(|flags| flags != Flags::default() || has_record(&mut lines))
}

pub(super) fn read(file: &[u8]) -> Result<Profile, FormatError> {
    let mut lines = Lines { file, last: 0, next: 0 };
    let mut profile = Profile { flags: read_header(&mut lines)?, ..Profile::default() };
    while let Some(name) = lines.next_if(Some) {
        let mut record = read_counts(name, &mut lines)?;
        if let Some(kinds) = lines.next_if(decimal) {
            read_values(kinds, &mut lines, &mut record, &mut profile)?;
        }
        profile.records.push(record);
    }
    Ok(profile)
}

fn read_header(lines: &mut Lines) -> Result<Flags, FormatError> {
    let mut flags = Flags::default();
    while let Some(keyword) = lines.next_if(|line| line.strip_prefix(b":")) {
        flags = match keyword.to_ascii_lowercase().as_slice() {
            b"fe" => flags.with(Flags::DECLARED_FRONT_END),
            b"not_entry_first" => flags.without(Flags::ENTRY_FIRST),
            b"temporal_prof_traces" => return Err(FormatError::Unsupported("temporal profiles")),
            keyword => {
                let line = HEADER_LINES.iter().find(|line| line.keyword.as_bytes() == keyword);
                flags.with(line.ok_or_else(|| lines.expected("a known header"))?.flags)
            }
        };
    }
    Ok(flags)
}

fn read_counts(name: &[u8], lines: &mut Lines) -> Result<Record, FormatError> {
    let mut record = Record { name: name.into(), ..Record::default() };
    record.hash = lines.require("a function's hash", any_radix)?;
    let counters =
        lines.require("a number of counters", |line| decimal(line).filter(|&count| count > 0))?;
    for _ in 0..counters {
        record.counts.push(lines.require("a count", decimal)?);
    }
    let bitmap_bytes = lines.next_if(|line| any_radix(line.strip_prefix(b"$")?.trim_ascii()));
    for _ in 0..bitmap_bytes.unwrap_or(0) {
        record
            .bitmap
            .push(lines.require("a bitmap byte", |line| any_radix(line)?.try_into().ok())?);
    }
    Ok(record)
}

fn read_values(
    kinds: u64,
    lines: &mut Lines,
    record: &mut Record,
    profile: &mut Profile,
) -> Result<(), FormatError> {
    if !(1..=ValueKind::ALL.len() as u64).contains(&kinds) {
        return Err(lines.expected("a function's name or a number of value kinds"));
    }
    for _ in 0..kinds {
        let &kind =
            lines.require("a value kind", |line| ValueKind::ALL.get(decimal(line)? as usize))?;
        for _ in 0..lines.require("a number of value sites", decimal)? {
            let mut site = Vec::new();
            for _ in 0..lines.require("a number of values", decimal)? {
                site.push(lines.require("VALUE:COUNT", |line| read_value(line, kind, profile))?);
            }
            record.values.push(kind, site);
        }
    }
    Ok(())
}

fn read_value(line: &[u8], kind: ValueKind, profile: &mut Profile) -> Option<ValueCount> {
    let (target, count) = line.rsplit_once_str(":")?;
    let value = match kind {
        ValueKind::MemorySize => decimal(target)?,
        _ if target == UNKNOWN_TARGET.as_bytes() => 0,
        _ if target.is_empty() => return None,
        ValueKind::CallTarget => name_hash(target),
        // The binary formats would store this as two names.
        ValueKind::VTable if target.contains(&NAME_SEPARATOR) => return None,
        ValueKind::VTable => {
            profile.vtable_names.insert(target.into());
            name_hash(target)
        }
    };
    Some(ValueCount { value, count: decimal(count)? })
}

fn decimal(text: &[u8]) -> Option<u64> {
    text.to_str().ok()?.parse().ok()
}

/// A number as C writes it.
fn any_radix(text: &[u8]) -> Option<u64> {
    let (digits, radix) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits.to_str().ok()?, radix).ok()
}

#[derive(Clone, Copy)]
struct Lines<'a> {
    file: &'a [u8],
    /// The offsets of the line that was taken last, and of the one after it.
    last: usize,
    next: usize,
}

impl<'a> Lines<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            self.last = self.next;
            let whole = self.file[self.next..].lines_with_terminator().next()?;
            self.next += whole.len();
            let line = whole.lines().next()?;
            if !line.is_empty() && !line.starts_with(b"#") {
                return Some(line);
            }
        }
    }

    /// Takes the next line only if `parse` accepts it.
    fn next_if<T>(&mut self, parse: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(ahead.next()?)?;
        *self = ahead;
        Some(parsed)
    }

    fn require<T>(
        &mut self,
        what: &str,
        parse: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<T, FormatError> {
        self.next().and_then(parse).ok_or_else(|| self.expected(what))
    }

    fn expected(&self, what: &str) -> FormatError {
        let line = self.file[..self.last].find_iter("\n").count() + 1;
        FormatError::damaged(self.last, format!("a text profile needs {what} on line {line}"))
    }
}
