//! Damaged files are refused with their offset, and never cause a panic.

use std::io::{self, Read};

use fastrand::Rng;
use flate2::Compression;
use flate2::read::ZlibEncoder;
use lanecount_profile::show::{Functions, Options, show};
use lanecount_profile::{Flags, Format, FormatError, Profile, Record, ValueKind};

use crate::generate::{Features, Generator};
use crate::support::{BINARY_FORMATS, Folder, V10, V13, merge_on};

/// Offsets in a raw profile of version 10 with one record.
const RECORD_COUNT_FIELD: usize = 24;
const NAMES_SIZE_FIELD: usize = 72;
const RECORD: usize = 128;
const COUNTERS: usize = 192;

fn small_profile(counters: usize) -> Profile {
    let record = Record { name: "f".into(), counts: vec![1; counters], ..Record::default() };
    Profile { records: vec![record], ..Profile::default() }
}

fn set_word(bytes: &mut [u8], offset: usize, value: u64) {
    bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
}

#[track_caller]
fn refusal(bytes: &[u8]) -> String {
    Profile::parse(bytes).unwrap_err().to_string()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..bytes.len() - 8);
    match rng.u8(..4) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => set_word(bytes, at / 8 * 8, [0, 1, 1 << 32, 1 << 61, u64::MAX][rng.usize(..5)]),
        2 => drop(bytes.remove(at)),
        _ => {
            let from = rng.usize(..bytes.len() - 8);
            bytes.copy_within(from..from + 8, at);
        }
    }
}

#[test]
fn a_mutated_file_is_refused_or_can_be_used() {
    let options = Options {
        functions: Functions::All,
        counts: true,
        values: ValueKind::ALL.into(),
        top: 2,
        detailed_summary: true,
        ..Options::default()
    };
    let mut refused = 0;
    for seed in 0..250 {
        let (mut generator, mut folder) = (Generator::new(seed, Features::ALL), Folder::new());
        let format = [&BINARY_FORMATS[..], &[Format::Text]].concat()[seed as usize % 5];
        let whole = generator.runs(1, 4)[0].to_bytes(format);
        let original = folder.put_bytes(&whole);
        for _ in 0..20 {
            let mut bytes = whole.clone();
            (0..generator.rng.u8(1..4)).for_each(|_| mutate(&mut bytes, &mut generator.rng));
            // After the original, so that a raw file is tried against a known layout.
            let merged = merge_on(1, &[original.clone(), folder.put_bytes(&bytes)]);
            Profile::parse(&merged.profile.to_bytes(V13)).unwrap();
            match Profile::parse(&bytes) {
                Ok(profile) => show(&mut io::sink(), &profile, &options).unwrap(),
                Err(error) => {
                    assert_eq!(merged.failures.len(), 1, "seed {seed}: {error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 2500, "only {refused} of 5000 were refused");
}

#[test]
fn a_binary_file_is_refused_wherever_it_is_cut() {
    for seed in 0..8 {
        let profile = Generator::new(seed, Features::HOST).runs(1, 5).remove(0);
        for format in BINARY_FORMATS {
            let bytes = profile.to_bytes(format);
            for length in 8..bytes.len() {
                let error = Profile::parse(&bytes[..length]).unwrap_err();
                assert!(matches!(error, FormatError::Damaged { offset, .. } if offset <= length));
            }
        }
    }
}

#[test]
fn no_flipped_bit_in_the_extension_block_changes_what_is_read() {
    let mut profile = small_profile(1);
    profile.device = Generator::new(0, Features::ALL).runs(1, 1).remove(0).device;
    let whole = profile.to_bytes(V13);
    let block = small_profile(1).to_bytes(V13).len();
    for bit in 8 * block..8 * whole.len() {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        // Only the padding at the end is outside the checksum.
        if let Ok(read) = Profile::parse(&bytes) {
            assert!(read == profile && bit / 8 > whole.len() - 8, "bit {bit}");
        }
    }
}

#[test]
fn a_size_past_the_end_is_named() {
    let mut bytes = small_profile(1).to_bytes(V10);
    set_word(&mut bytes, RECORD_COUNT_FIELD, 1 << 40);
    let expected = "damaged at offset 128: 70368744177664 bytes are needed for the function \
                    records, but 80 are left";
    assert_eq!(refusal(&bytes), expected);
}

#[test]
fn names_that_inflate_without_end_are_refused() {
    let mut bomb = Vec::new();
    let endless = io::repeat(b'x').take(4 << 20);
    ZlibEncoder::new(endless, Compression::fast()).read_to_end(&mut bomb).unwrap();
    for (declared, problem) in [(1_u64, "do not inflate to 1 bytes"), (1 << 40, "exceed the limit")]
    {
        let mut names = postcard::to_stdvec(&(declared, bomb.len())).unwrap();
        names.extend(&bomb);
        let mut bytes = small_profile(1).to_bytes(V10);
        bytes.truncate(COUNTERS + 8);
        set_word(&mut bytes, NAMES_SIZE_FIELD, names.len() as u64);
        bytes.extend(names);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        assert!(
            refusal(&bytes).starts_with(&format!("damaged at offset 200: the names {problem}"))
        );
    }
}

#[test]
fn records_cannot_multiply_their_counters() {
    const RECORDS: usize = 2000;
    let one = small_profile(10_000).to_bytes(V10);
    let mut bytes = one[..RECORD].to_vec();
    set_word(&mut bytes, RECORD_COUNT_FIELD, RECORDS as u64);
    for index in 0..RECORDS {
        bytes.extend(&one[RECORD..COUNTERS]);
        let pointer_to_first_counter = 64_u64.wrapping_sub(64 * index as u64);
        set_word(&mut bytes, RECORD + 64 * index + 16, pointer_to_first_counter);
    }
    bytes.extend(&one[COUNTERS..]);
    assert!(refusal(&bytes).ends_with("shares its counters with too many others"));
}

#[test]
fn newer_versions_are_refused_by_name() {
    let mut profile = small_profile(1);
    profile.device.programs.insert("app".into());
    let newer = |format, offset: usize, value| {
        let mut bytes = profile.to_bytes(format);
        bytes[offset] = value;
        refusal(&bytes)
    };
    let too_new = "is newer than this lanecount reads";
    assert_eq!(newer(V10, 8, 12), format!("raw profile version 12 {too_new} (up to 11)"));
    assert_eq!(newer(V13, 8, 15), format!("indexed profile version 15 {too_new} (up to 14)"));
    assert_eq!(
        newer(V10, COUNTERS + 16, 4),
        format!("extension block version 4 {too_new} (up to 3)")
    );
    assert_eq!(newer(V10, 14, 0x40), format!("flag bit 54 of the version word {too_new}"));
}

#[test]
fn kinds_that_would_lose_data_are_refused_by_name() {
    let temporal = Profile { flags: Flags::TEMPORAL, ..small_profile(1) }.to_bytes(V10);
    assert_eq!(refusal(&temporal), "lanecount does not read temporal profiles; llvm-profdata does");
}

#[test]
fn damaged_text_is_refused_with_its_line() {
    let expected = "damaged at offset 14: a text profile needs a count on line 6";
    assert_eq!(refusal(b"f\n# hash\n1\n1\n\nmany\n"), expected);
}

#[test]
fn a_vtable_name_that_would_split_in_two_is_refused() {
    let text = |name: &str| format!("f\n1\n1\n5\n1\n2\n1\n1\n{name}:5\n");
    assert!(Profile::parse(text("ab").as_bytes()).is_ok());
    assert!(refusal(text("a\x01b").as_bytes()).ends_with("VALUE:COUNT on line 9"));
}
