//! Turns the journals that crashed processes left into profiles.

use std::io;
use std::path::Path;

use lanecount_profile::{Origin, Writer, journal, name_hash, raw, write_atomically};

/// A journal is taken only once its process is known to have ended, which would otherwise write the
/// same counts again.
pub fn recover(folder: &Path, token: &str) -> io::Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(rest) = name.strip_prefix(journal::PREFIX) else { continue };
        let writer = crate::run::writer(rest, token);
        if !writer.is_some_and(|(machine, process)| crate::system::has_ended(machine, process)) {
            continue;
        }
        for (word, mut profile) in journal::recover(&fs_err::read(entry.path())?) {
            let name = rest.replacen('.', &format!(".{word}."), 1);
            profile.origin =
                Origin { writes: [name_hash(name.as_bytes())].into(), writer: Writer::Ended };
            write_atomically(folder.join(name), raw::write(&profile, raw::Version::of_word(word)))?;
        }
        fs_err::remove_file(entry.path())?;
    }
    Ok(())
}
