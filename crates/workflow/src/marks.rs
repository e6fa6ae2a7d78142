//! Turns the marks that crashed processes left into profiles.

use std::io;
use std::path::Path;

use lanecount_profile::device::Marks;
use lanecount_profile::{Flags, Profile, raw, write_atomically};

/// A process removes its files once its counts are written, so those that are left lack them.
pub fn recover(marks: &Path, profiles: &Path, token: &str) -> io::Result<()> {
    for (number, entry) in fs_err::read_dir(marks)?.enumerate() {
        // A process that was killed while it made the file had launched nothing yet.
        let Ok((manifest, unit)) = Marks::recover(&fs_err::read(entry?.path())?) else { continue };
        let flags = Flags::from_version_word(manifest.version_word);
        let mut profile = Profile { flags, ..Profile::default() };
        profile.device.units.push(unit);
        let bytes = raw::write(&profile, raw::Version::of_word(manifest.version_word));
        let name = format!("{}.{number}.{token}-marks.profraw", manifest.target);
        write_atomically(profiles.join(name), bytes)?;
    }
    Ok(())
}
