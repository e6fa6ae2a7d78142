//! What is written is read back.

use lanecount_profile::{Flags, Format, Profile, Record};

use crate::generate::{Features, Generator};
use crate::support::{BINARY_FORMATS, V10, V11};

fn sorted(mut profile: Profile) -> Profile {
    profile.records.sort_by(|a, b| (&a.name, a.hash).cmp(&(&b.name, b.hash)));
    profile
}

#[test]
fn every_binary_format_keeps_everything() {
    for seed in 0..200 {
        let mut generator = Generator::new(seed, Features::ALL);
        let mut profile = generator.runs(1, 30).remove(0);
        if seed % 3 == 0 {
            let record = &mut profile.records[0];
            record.verdicts = record.counts.iter().map(|_| generator.rng.bool()).collect();
        }
        for format in BINARY_FORMATS {
            let read = Profile::parse(&profile.to_bytes(format)).unwrap();
            assert_eq!(sorted(read), sorted(profile.clone()), "seed {seed}, {format:?}");
        }
    }
}

#[test]
fn text_keeps_the_flags_and_records_of_a_host_profile() {
    for seed in 0..200 {
        let profile = Generator::new(seed, Features::HOST).runs(1, 30).remove(0);
        let read = Profile::parse(&profile.to_bytes(Format::Text)).unwrap();
        assert_eq!((read.flags, read.records), (profile.flags, profile.records), "seed {seed}");
    }
}

#[test]
fn concatenated_raw_profiles_are_read_one_after_another() {
    for seed in 0..50 {
        let runs = Generator::new(seed, Features::ALL).runs(2, 10);
        let file = [runs[0].to_bytes(V10), vec![0; 16], runs[1].to_bytes(V11)].concat();
        let read = Profile::parse(&file).unwrap();
        assert_eq!(read.records, [&runs[0].records[..], &runs[1].records].concat(), "seed {seed}");
        assert_eq!(read.binary_ids, &runs[0].binary_ids | &runs[1].binary_ids);
        assert_eq!(read.device.programs, &runs[0].device.programs | &runs[1].device.programs);
    }
}

#[test]
fn single_byte_counters_leave_the_block_aligned() {
    let record = Record { name: "f".into(), counts: vec![1, 0, 1], ..Record::default() };
    let mut profile =
        Profile { flags: Flags::SINGLE_BYTE, records: vec![record], ..Profile::default() };
    profile.device.programs.insert("app".into());
    let bytes = profile.to_bytes(V10);
    assert_eq!(bytes[192..208], *b"\0\xff\0\0\0\0\0\0LANECNT\0");
    assert_eq!(Profile::parse(&bytes).unwrap(), profile);
}

#[test]
fn version_11_is_laid_out_as_llvm_23_expects() {
    let record = Record {
        name: "kern".into(),
        hash: 5,
        counts: vec![100, 90],
        uniform: vec![64, 0],
        wave_size: 64,
        ..Record::default()
    };
    let bytes = Profile { records: vec![record], ..Profile::default() }.to_bytes(V11);
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let header = [0xff6c_7072_6f66_7281, 11, 0, 1, 0, 2, 0, 0, 0, 2, 0, 88, 6, 72, 88, 0, 0, 0, 2];
    assert_eq!(words[..19], header);
    assert_eq!(words[19..28], [0x0aaf_42c1_343b_e6cd, 5, 72, 88, 88, 0, 0, 2, 64 << 16]);
    assert_eq!(words[28..], [100, 90, 64, 0, u64::from_le_bytes(*b"\x04\0kern\0\0")]);
}

#[test]
fn text_may_be_written_by_hand() {
    let text = "# A comment\r\n:IR\r\n:entry_first\r\n\r\nf\r\n0x10\r\n2\r\n7\r\n8\r\n$1\r\n0b11";
    let profile = Profile::parse(text.as_bytes()).unwrap();
    assert_eq!(profile.flags, Flags::IR | Flags::ENTRY_FIRST);
    let expected = Record {
        name: "f".into(),
        hash: 16,
        counts: vec![7, 8],
        bitmap: vec![3],
        ..Record::default()
    };
    assert_eq!(profile.records, [expected]);
}
