//! Which counters of a raw profile belong to which function.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::BString;
use hashbrown::HashMap;

use super::Measurements;
use super::module::{FixedFields, Module, Section};
use crate::raw::Version;
use crate::read::sections::{binary_ids, for_each_name};
use crate::read::{FormatError, extension};
use crate::{Flags, Profile, Record, name_hash};

/// Records of a weak function may share counters, but sharing must not multiply a file's size.
const MAX_RECORDS_PER_COUNTER: usize = 64;

pub(crate) struct Layout {
    outline: Outline,
    /// The sections that `names`, `vtable_names` and `binary_ids` were decoded from.
    encoded: [Vec<u8>; 3],
    pub(super) functions: Vec<FixedFields>,
    pub(super) functions_with_values: usize,
    names: Vec<BString>,
    vtable_names: BTreeSet<BString>,
    binary_ids: BTreeSet<Vec<u8>>,
}

/// What is quick to compare, and tells most layouts apart.
#[derive(PartialEq, Eq)]
struct Outline {
    version: Version,
    flags: Flags,
    section_sizes: [usize; 5],
}

impl Outline {
    fn of(module: &Module) -> Self {
        let Module { records, counters, bitmap, uniform, names, .. } = module;
        let sections = [records, &counters.data, &bitmap.data, &uniform.data, names];
        let section_sizes = sections.map(|section| section.bytes.len());
        Self { version: module.version, flags: module.flags, section_sizes }
    }
}

fn encoded_sections<'a>(module: &Module<'a>) -> [&'a [u8]; 3] {
    [module.binary_ids.bytes, module.names.bytes, module.vtable_names.bytes]
}

impl Layout {
    pub fn read(module: &Module) -> Result<Self, FormatError> {
        let functions: Vec<_> = module.records().map(|record| record.fixed).collect();
        check_bounds(module, &functions)?;
        let mut vtable_names = BTreeSet::new();
        for_each_name(module.vtable_names, module.name_limit, |name| {
            vtable_names.insert(name.into());
        })?;
        Ok(Self {
            outline: Outline::of(module),
            encoded: encoded_sections(module).map(<[u8]>::to_vec),
            functions_with_values: functions.iter().filter(|function| function.has_values).count(),
            names: function_names(module, &functions)?,
            functions,
            vtable_names,
            binary_ids: binary_ids(module.binary_ids)?,
        })
    }

    pub fn has_sizes_of(&self, module: &Module) -> bool {
        self.outline == Outline::of(module)
    }

    /// Whether [`Layout::read`] would give this layout for `module`. Every field is compared.
    pub fn describes(&self, module: &Module) -> bool {
        self.has_sizes_of(module)
            && self.encoded == encoded_sections(module)
            && module.records().zip(&self.functions).all(|(record, fixed)| record.fixed == *fixed)
    }

    /// Gives each function its share of `measured`, which must have been read with this layout.
    pub fn profile(&self, measured: Measurements) -> Profile {
        let Measurements { counters, uniform, bitmap, wave_sizes, values, extension } = measured;
        let mut values = values.into_iter();
        let record = |(index, (function, name)): (usize, (&FixedFields, &BString))| {
            let counters_at = function.counters_at as usize / self.outline.flags.counter_size();
            let uniform_at = function.uniform_at as usize / 8;
            let length = function.counters;
            Record {
                name: name.clone(),
                hash: function.hash,
                counts: counters[span(counters_at, length)].to_vec(),
                uniform: uniform.get(span(uniform_at, length)).unwrap_or_default().to_vec(),
                wave_size: wave_sizes.get(index).copied().unwrap_or(0),
                bitmap: bitmap[span(function.bitmap_at as usize, function.bitmap_bytes)].to_vec(),
                values: function.has_values.then(|| values.next()).flatten().unwrap_or_default(),
                ..Record::default()
            }
        };
        let mut profile = Profile {
            flags: self.outline.flags,
            records: self.functions.iter().zip(&self.names).enumerate().map(record).collect(),
            binary_ids: self.binary_ids.clone(),
            vtable_names: self.vtable_names.clone(),
            ..Profile::default()
        };
        extension::apply(extension, &mut profile);
        profile
    }
}

fn span(start: usize, length: u32) -> Range<usize> {
    start..start + length as usize
}

fn record_damaged(module: &Module, index: usize, problem: &str) -> FormatError {
    let offset = module.records.offset + index * module.version.record_size();
    FormatError::damaged(offset, format!("function record {index} {problem}"))
}

fn check_bounds(module: &Module, functions: &[FixedFields]) -> Result<(), FormatError> {
    let holds = |section: &Section, offset: u64, count: u32, size: usize| {
        let end = offset.saturating_add(u64::from(count) * size as u64);
        offset.is_multiple_of(size as u64) && end <= section.data.bytes.len() as u64
    };
    let counter_size = module.flags.counter_size();
    let mut bytes_used = 0;
    for (index, function) in functions.iter().enumerate() {
        bytes_used += function.counters as usize * counter_size + function.bitmap_bytes as usize;
        let problem = if function.counters == 0 {
            "has no counters"
        } else if !holds(&module.counters, function.counters_at, function.counters, counter_size) {
            "points outside the counters"
        } else if !holds(&module.bitmap, function.bitmap_at, function.bitmap_bytes, 1) {
            "points outside the bitmaps"
        } else if !module.uniform.data.is_empty()
            && !holds(&module.uniform, function.uniform_at, function.counters, 8)
        {
            "points outside the uniform counters"
        } else if bytes_used > MAX_RECORDS_PER_COUNTER * module.size {
            "shares its counters with too many others"
        } else {
            continue;
        };
        return Err(record_damaged(module, index, problem));
    }
    Ok(())
}

fn function_names(module: &Module, functions: &[FixedFields]) -> Result<Vec<BString>, FormatError> {
    let mut first_record: HashMap<u64, usize> = HashMap::default();
    first_record.reserve(functions.len());
    for (index, function) in functions.iter().enumerate() {
        first_record.entry(function.name_hash).or_insert(index);
    }
    let mut allowed = module.name_limit;
    let mut names = vec![BString::default(); functions.len()];
    for_each_name(module.names, allowed, |name| {
        if let Some(&index) = first_record.get(&name_hash(name)) {
            names[index] = name.into();
        }
    })?;
    for (index, function) in functions.iter().enumerate() {
        if !names[index].is_empty() {
            continue;
        }
        let name = names[first_record[&function.name_hash]].clone();
        if name.is_empty() {
            return Err(record_damaged(module, index, "has a name that is not among the names"));
        }
        allowed = allowed
            .checked_sub(name.len())
            .ok_or_else(|| record_damaged(module, index, "shares its name with too many others"))?;
        names[index] = name;
    }
    Ok(names)
}
