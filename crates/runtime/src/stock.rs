//! Counters that clang lowered itself. They bring no manifest, so one is made from their records.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::ops::Range;

use lanecount_profile::coverage::decode_function_names;
use lanecount_profile::device::{
    Bank, Detail, Manifest, Measure, Mode, NotMeasured, Reading, RecordLayout, SlotUse, SourceMap,
};
use lanecount_profile::{Flags, name_hash};

use crate::code_objects::Symbols;
use crate::gpu::{Error, Result, Session};
use crate::reading::{Located, words};

/// Every device runtime defines this table of bounds.
pub const TABLE: &CStr = c"__llvm_profile_sections";
/// Only ours defines this, and it counts every workgroup.
pub const EXACT: &CStr = c"__lanecount_counts_all";

const VERSION: u32 = 11;
const RECORD_WORDS: usize = 9;
const NO_MAP: &str =
    "its counts are in the profile, but its lines need its code object as --object";
const MAY_BE_SAMPLED: &str = "; clang counts only 1 workgroup in 8 unless it is told otherwise";

struct Record {
    name_hash: u64,
    hash: u64,
    /// The addresses of its counters and of its uniform counters.
    arrays: [u64; 2],
    length: u32,
    /// 0 if the function never ran.
    wave_size: u16,
}

/// The image whose table of bounds is at `table`, but for the units that are our `own`.
pub fn locate(
    session: &dyn Session,
    table: u64,
    symbols: Option<&Symbols>,
    own: &[Located],
    is_exact: bool,
) -> Result<Option<Located>> {
    let mut bounds = [0; 9];
    session.read(table, &mut bounds)?;
    let [names, counters, records, uniform] = [0, 2, 4, 6].map(|at| bounds[at]..bounds[at + 1]);
    let taken: BTreeSet<u64> = own.iter().flat_map(|unit| &unit.arrays).map(|a| a.0).collect();
    let mut records = read_records(session, records)?;
    records.retain(|record| !taken.contains(&record.arrays[0]));
    if records.is_empty() {
        return Ok(None);
    }

    let version_word = match (words(session, bounds[8], 1), symbols.and_then(|it| it.version_word))
    {
        (Err(Error::NoSymbol), Some(in_image)) => in_image,
        (read, _) => read?[0],
    };
    if version_word as u32 != VERSION {
        return Err(Error::WrongVersion { found: version_word as u32, expected: VERSION });
    }
    if Flags::from_version_word(version_word).contains(Flags::SINGLE_BYTE) {
        return Err(Error::SingleByte);
    }
    let names = read_names(session, names)?;
    let mut manifest = describe(session, &records, version_word, is_exact)?;
    let mut arrays = Vec::new();
    let sections = [(counters, Measure::Lanes), (uniform, Measure::FullLanes)];
    for (index, (section, measure)) in sections.into_iter().enumerate() {
        let bank = bank(&section, measure, records.iter().map(|r| (r.arrays[index], r.length)))?;
        arrays.push((section.start, bank.words()));
        manifest.arrays.push(vec![bank]);
    }
    for record in records {
        manifest.records.push(RecordLayout {
            name: names.get(&record.name_hash).ok_or(Error::UnknownCode)?.clone(),
            hash: record.hash,
            detail: Detail::Lanes,
            has_uniform: true,
            first_site: manifest.sites,
            counters: record.length,
        });
        manifest.sites += record.length;
    }
    let manifest_id = name_hash(&manifest.encode());
    Ok(Some(Located { manifest_id, manifest, arrays, mailbox: None, shadow: 0 }))
}

fn length_in_words(section: &Range<u64>) -> u64 {
    section.end.wrapping_sub(section.start) / 8
}

fn read_records(session: &dyn Session, section: Range<u64>) -> Result<Vec<Record>> {
    let words = words(session, section.start, length_in_words(&section))?;
    let record = |(fields, address): (&[u64; RECORD_WORDS], u64)| Record {
        name_hash: fields[0],
        hash: fields[1],
        arrays: [fields[2], fields[3]].map(|offset| address.wrapping_add(offset)),
        length: fields[7] as u32,
        wave_size: (fields[8] >> 16) as u16,
    };
    Ok(words.as_chunks().0.iter().zip(section.step_by(RECORD_WORDS * 8)).map(record).collect())
}

fn read_names(session: &dyn Session, section: Range<u64>) -> Result<BTreeMap<u64, Vec<u8>>> {
    let before = section.start % 8;
    let length = section.end.saturating_sub(section.start);
    let padded = words(session, section.start - before, before.saturating_add(length).div_ceil(8))?;
    let bytes = padded.into_iter().flat_map(u64::to_le_bytes);
    let bytes: Vec<u8> = bytes.skip(before as usize).take(length as usize).collect();
    let mut names = BTreeMap::new();
    decode_function_names(&bytes, |name| drop(names.insert(name_hash(name), name.to_vec())))
        .or(Err(Error::UnknownCode))?;
    Ok(names)
}

/// `arrays` are the address and the length of each record's share of `section`.
fn bank(
    section: &Range<u64>,
    measure: Measure,
    arrays: impl Iterator<Item = (u64, u32)>,
) -> Result<Bank> {
    let slots = u32::try_from(length_in_words(section)).or(Err(Error::UnknownCode))?;
    let mut uses = Vec::new();
    for (address, length) in arrays {
        let first = address.wrapping_sub(section.start) / 8;
        if first + u64::from(length) > slots.into() {
            return Err(Error::UnknownCode);
        }
        let slots_and_sites = (first as u32..first as u32 + length).zip(uses.len() as u32..);
        let usage = |(slot, site)| SlotUse { slot, reading: Reading::Times(1), site, measure };
        uses.extend(slots_and_sites.map(usage));
    }
    Ok(Bank { slots, copies: 1, uses })
}

/// A manifest without counters yet, which tells a report why it has no lines for this code.
fn describe(
    session: &dyn Session,
    records: &[Record],
    version_word: u64,
    is_exact: bool,
) -> Result<Manifest> {
    let (target, usual_wave_size) = session.architecture()?;
    let noted = records.iter().map(|record| record.wave_size).find(|&size| size > 0);
    let is_ir = Flags::from_version_word(version_word).contains(Flags::IR);
    let map = SourceMap {
        target,
        wave_size: noted.map_or(usual_wave_size, u32::from),
        mode: if is_ir { Mode::Profile } else { Mode::Coverage },
        sample_bits: 0,
        files: Vec::new(),
        functions: Vec::new(),
        build: None,
        not_measured: vec![NotMeasured {
            what: "device code that was instrumented without `lanecount cc`".into(),
            reason: [NO_MAP, if is_exact { "" } else { MAY_BE_SAMPLED }].concat(),
        }],
    };
    Ok(Manifest { version_word, ..Manifest::of_map(&map, VERSION) })
}
