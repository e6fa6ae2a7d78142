//! What lies behind the extension block's checksum and a source map's compression, which random
//! changes to a file never get past.

#![no_main]

use lanecount_profile::device::{PackedMap, SourceMap};
use lanecount_profile::{Profile, Record};

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let record = |name: &str| Record { name: name.into(), counts: vec![5, 0], ..Record::default() };
    let profile = Profile { records: vec![record("f"), record("g")], ..Profile::default() };
    let mut checksum = flate2::Crc::new();
    checksum.update(payload);

    for version in [1_u32, 2, 3] {
        let mut file = profile.to_bytes(lanecount_fuzz::V13);
        file.extend(b"LANECNT\0");
        file.extend(version.to_le_bytes());
        file.extend(checksum.sum().to_le_bytes());
        file.extend((payload.len() as u64).to_le_bytes());
        file.extend(payload);
        file.resize(file.len().next_multiple_of(8), 0);
        if let Ok(profile) = Profile::parse(&file) {
            lanecount_fuzz::exercise(&profile);
        }
    }

    if let Ok(map) = postcard::from_bytes::<SourceMap>(payload) {
        assert_eq!(PackedMap::pack(&map).unpack().unwrap(), map);
    }
});
