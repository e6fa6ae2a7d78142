//! What every profile that a reader accepts must allow.

use lanecount_profile::device::DeviceCounts;
use lanecount_profile::show::{Functions, Options, show};
use lanecount_profile::{Format, Profile, ValueKind, indexed, raw};

pub const V13: Format = Format::Indexed(indexed::Version::V13);

pub fn exercise(profile: &Profile) {
    let options = Options {
        functions: Functions::All,
        counts: true,
        values: ValueKind::ALL.into(),
        top: 2,
        detailed_summary: true,
        ..Options::default()
    };
    show(&mut std::io::sink(), profile, &options).unwrap();
    profile.to_bytes(Format::Text);
    let _ = profile.device.sample_bits();

    for format in [V13, Format::Indexed(indexed::Version::V14)] {
        let bytes = profile.to_bytes(format);
        assert!(Profile::parse(&bytes).unwrap().to_bytes(format) == bytes);
    }
    let mut sorted_units = DeviceCounts::default();
    sorted_units.add(&profile.device, 1);
    for version in [raw::Version::V10, raw::Version::V11] {
        // The raw format cannot hold every name, but must not give another one for it.
        if let Ok(read) = Profile::parse(&raw::write(profile, version)) {
            let names = [&read, profile].map(|side| side.records.iter().map(|record| &record.name));
            let [read_names, names] = names;
            assert!(read_names.eq(names));
            assert_eq!(read.device, sorted_units);
        }
    }
}
