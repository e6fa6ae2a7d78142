//! Adding raw profiles as vectors gives what adding them record by record gives.

#![no_main]

use std::num::NonZeroUsize;

use lanecount_profile::Profile;
use lanecount_profile::merge::{Input, Merged, merge};

fn merge_files(files: &[Vec<u8>]) -> Merged {
    let folder = tempfile::tempdir().unwrap();
    let put = |(number, bytes): (usize, _)| {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, bytes).unwrap();
        Input::new(path)
    };
    let inputs: Vec<_> = files.iter().enumerate().map(put).collect();
    merge(&inputs, Some(NonZeroUsize::MIN), || ())
}

// The two halves are the two files, so a seed is one profile twice.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let direct = merge_files(&[first.to_vec(), second.to_vec()]);
    if let (Ok(first), Ok(second)) = (Profile::parse(first), Profile::parse(second))
        && direct.failures.is_empty()
        && direct.warnings.is_empty()
    {
        let indexed = [first, second].map(|profile| profile.to_bytes(lanecount_fuzz::V13));
        let by_record = merge_files(&indexed).profile;
        let totals = |profile: Profile| {
            let records = profile.records.into_iter().map(|record| {
                (record.uniformity(), record.name, record.hash, record.counts, record.bitmap)
            });
            (records.collect::<Vec<_>>(), profile.device)
        };
        assert_eq!(totals(direct.profile), totals(by_record));
    }
});
