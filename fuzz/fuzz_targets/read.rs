//! The raw, indexed and text readers. The seeds decide which of them gets the most work.

#![no_main]

use lanecount_profile::Profile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(profile) = Profile::parse(bytes) {
        lanecount_fuzz::exercise(&profile);
    }
});
