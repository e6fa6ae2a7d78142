//! Locating the sections of a raw profile.

use crate::Flags;
use crate::raw::{MAGIC, VTABLE_RECORD_SIZE, Version};
use crate::read::cursor::Cursor;
use crate::read::sections::{name_limit, take_value_data};
use crate::read::{FormatError, supported_flags};

/// The profile of one executable or shared library. A file may hold several, one after another.
pub(crate) struct Module<'a> {
    pub version: Version,
    /// Version 9, of clang 18, is version 10 without them.
    knows_vtables: bool,
    pub flags: Flags,
    /// The bytes that the module takes in the file.
    pub size: usize,
    /// The bytes that its names may take in memory.
    pub name_limit: usize,
    pub binary_ids: Cursor<'a>,
    pub records: Cursor<'a>,
    pub counters: Section<'a>,
    pub after_counters: Cursor<'a>,
    pub bitmap: Section<'a>,
    pub uniform: Section<'a>,
    pub names: Cursor<'a>,
    pub vtables: Cursor<'a>,
    pub vtable_names: Cursor<'a>,
    pub values: Cursor<'a>,
}

/// A section that records point into.
pub(crate) struct Section<'a> {
    pub data: Cursor<'a>,
    /// How far it was from the first record, in the program's memory.
    pub delta: u64,
}

impl Section<'_> {
    /// On Windows, LLVM's counters start after a marker of one byte, and so before their padding.
    fn aligned(mut self, flags: Flags) -> Self {
        const PADDING: usize = 7;
        if flags.counter_size() == 8 && self.delta % 8 == 1 && !self.data.is_empty() {
            self.data.bytes = &self.data.bytes[PADDING..self.data.bytes.len() - 1];
            self.data.offset += PADDING;
            self.delta = self.delta.wrapping_add(PADDING as u64);
        }
        self
    }
}

/// The fields of a function's record that are the same in every run of a binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FixedFields {
    pub name_hash: u64,
    pub hash: u64,
    /// These three are offsets in bytes into their sections.
    pub counters_at: u64,
    pub uniform_at: u64,
    pub bitmap_at: u64,
    pub counters: u32,
    pub bitmap_bytes: u32,
    pub has_values: bool,
}

pub(super) struct RawRecord {
    pub fixed: FixedFields,
    pub address: u64,
    pub wave_size: u16,
}

pub(crate) fn modules(file: &[u8]) -> Result<Vec<Module<'_>>, FormatError> {
    let mut cursor = Cursor::new(file);
    let mut modules = Vec::new();
    while !cursor.is_empty() {
        modules.push(Module::read(&mut cursor)?);
        cursor.skip_zeros();
    }
    let count = modules.len();
    modules.iter_mut().for_each(|module| module.name_limit = name_limit(module.size, count));
    Ok(modules)
}

impl<'a> Module<'a> {
    fn read(file: &mut Cursor<'a>) -> Result<Self, FormatError> {
        let start = *file;
        let mut field = || file.u64("the header");
        if field()? != MAGIC {
            return Err(start.damaged("what follows a profile here is not another profile"));
        }
        let word = field()?;
        FormatError::check_version("raw profile", word as u32, 9..=11)?;
        let (version, knows_vtables) = (Version::of_word(word), word as u32 > 9);
        let flags = supported_flags(word)?;
        let (binary_ids, records) = (field()?, field()?);
        let (before_counters, counters, after_counters) = (field()?, field()?, field()?);
        let (bitmap, after_bitmap) = (field()?, field()?);
        let (uniform, after_uniform, uniform_delta) = match version {
            Version::V10 => (0, 0, 0),
            Version::V11 => (field()?, field()?, field()?),
        };
        let (names, counters_delta, bitmap_delta) = (field()?, field()?, field()?);
        let _names_address = field()?;
        let (vtables, vtable_names) = if knows_vtables { (field()?, field()?) } else { (0, 0) };
        let _last_value_kind = field()?;

        let binary_ids = file.take(binary_ids, "the binary ids")?;
        let records = file.take_array(records, version.record_size(), "the function records")?;
        if records.is_empty() && counters != 0 {
            return Err(FormatError::Unsupported("profiles that are correlated with a binary"));
        }
        file.take(before_counters, "the padding before the counters")?;
        let counters = file.take_array(counters, flags.counter_size(), "the counters")?;
        let after_counters = file.take(after_counters, "the padding after the counters")?;
        let bitmap = file.take(bitmap, "the bitmaps")?;
        file.take(after_bitmap, "the padding after the bitmaps")?;
        let uniform = file.take_array(uniform, 8, "the uniform counters")?;
        file.take(after_uniform, "the padding after the uniform counters")?;
        let mut module = Self {
            version,
            knows_vtables,
            flags,
            size: 0,
            name_limit: 0,
            binary_ids,
            records,
            counters: Section { data: counters, delta: counters_delta }.aligned(flags),
            after_counters,
            bitmap: Section { data: bitmap, delta: bitmap_delta },
            uniform: Section { data: uniform, delta: uniform_delta },
            names: file.take_padded(names, "the names")?,
            vtables: file.take_array(vtables, VTABLE_RECORD_SIZE, "the vtable records")?,
            vtable_names: file.take_padded(vtable_names, "the vtable names")?,
            values: *file,
        };
        // No field gives the size of the value data, so finding the next module takes a walk.
        if !file.is_empty() {
            for _ in module.records().filter(|record| record.fixed.has_values) {
                take_value_data(file)?;
            }
        }
        module.size = file.offset - start.offset;
        Ok(module)
    }

    /// A single-byte counter starts as all ones, and the program clears it.
    pub fn byte_counters(&self) -> impl ExactSizeIterator<Item = u64> {
        self.counters.data.bytes.iter().map(|&byte| u64::from(byte == 0))
    }

    /// No counter is larger than this, which is quicker to find than the largest.
    pub fn ceiling(&self) -> u64 {
        let all_bits = |section: &Section| section.data.words().fold(0, |bits, word| bits | word);
        let is_single_byte = self.flags.contains(Flags::SINGLE_BYTE);
        all_bits(&self.uniform) | if is_single_byte { 1 } else { all_bits(&self.counters) }
    }

    pub fn wave_sizes(&self) -> impl ExactSizeIterator<Item = u16> {
        self.records().map(|record| record.wave_size)
    }

    pub(super) fn records(&self) -> impl ExactSizeIterator<Item = RawRecord> {
        let size = self.version.record_size();
        let records = self.records.bytes.chunks_exact(size).enumerate();
        records.map(move |(index, bytes)| self.record(bytes, (index * size) as u64))
    }

    /// Pointers are relative to their own record, which is `position` bytes after the first.
    #[inline]
    fn record(&self, bytes: &[u8], position: u64) -> RawRecord {
        let words = bytes.as_chunks().0;
        let word = |index: usize| u64::from_le_bytes(words[index]);
        let offset_in = |section: &Section, pointer: u64| {
            pointer.wrapping_add(position).wrapping_sub(section.delta)
        };
        // Version 11 puts one more pointer before the last five words.
        let tail = words.len() - 5;
        let (counters, first_sites) = (word(tail + 3) as u32, word(tail + 3) >> 32);
        let last = word(tail + 4) << if self.knows_vtables { 0 } else { 32 };
        let (vtable_sites, wave_size) = (last as u16, (last >> 16) as u16);
        let bitmap_bytes = (last >> 32) as u32;
        let has_uniform = !self.uniform.data.is_empty();
        RawRecord {
            fixed: FixedFields {
                name_hash: word(0),
                hash: word(1),
                counters_at: offset_in(&self.counters, word(2)),
                uniform_at: if has_uniform { offset_in(&self.uniform, word(3)) } else { 0 },
                bitmap_at: if bitmap_bytes > 0 { offset_in(&self.bitmap, word(tail)) } else { 0 },
                counters,
                bitmap_bytes,
                has_values: first_sites != 0 || vtable_sites != 0,
            },
            address: word(tail + 1),
            wave_size: if self.version == Version::V11 { wave_size } else { 0 },
        }
    }
}
