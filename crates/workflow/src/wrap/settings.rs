//! What `wrap` was asked for, kept for the shims.

use std::path::{Path, PathBuf};
use std::{env, io};

use lanecount_profile::{find_profiles, name_hash};
use serde::{Deserialize, Serialize};

use super::{WrapError, replace};

/// Names the `lanecount.toml` to read. Empty is none.
pub const SETTINGS_VARIABLE: &str = "LANECOUNT_SETTINGS";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// For `lanecount cc`.
    pub options: Vec<String>,
    /// The files and folders that the options name.
    pub inputs: Vec<PathBuf>,
    /// Those that `cc` reads options from. No cache sees them, so shims must not either.
    pub variables: Vec<String>,
    /// The `lanecount.toml` that `wrap` found, since a build may run outside the project.
    pub file: Option<PathBuf>,
}

impl Settings {
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join("lanecount-settings.json")
    }

    pub(super) fn save(&self, folder: &Path) -> io::Result<()> {
        replace(&Self::path(folder), &serde_json::to_vec_pretty(self)?, 0o666)
    }

    pub(super) fn load(folder: &Path) -> Result<Self, WrapError> {
        let path = Self::path(folder);
        serde_json::from_slice(&fs_err::read(&path)?).map_err(|_| WrapError::Settings(path))
    }

    /// Changes with the options, with the contents of what they name, and with lanecount itself.
    pub(super) fn key(&self) -> io::Result<u64> {
        let mut contents = Vec::new();
        for input in &self.inputs {
            // Unlike the search, this names what is missing.
            fs_err::metadata(input)?;
            for file in find_profiles(input)? {
                contents.push(name_hash(&fs_err::read(file)?));
            }
        }
        contents.extend(self.file.as_ref().map(fs_err::read).transpose()?.map(|it| name_hash(&it)));
        let lanecount = (env!("CARGO_PKG_VERSION"), stamp(&env::current_exe()?)?);
        Ok(name_hash(format!("{:?}", (&self.options, contents, lanecount)).as_bytes()))
    }
}

/// Tells builds of a program apart as ccache does, since reading it would take too long.
pub(super) fn stamp(program: &Path) -> io::Result<String> {
    let file = fs_err::metadata(program)?;
    Ok(format!("{} {:?}", file.len(), file.modified()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_follows_the_contents_of_what_an_option_names() {
        let folder = tempfile::tempdir().unwrap();
        let profile = folder.path().join("a.profdata");
        for input in [&profile, folder.path()] {
            let settings = Settings { inputs: vec![input.into()], ..Settings::default() };
            let [first, second, third] = ["one", "two", "one"].map(|text| {
                fs_err::write(&profile, text).unwrap();
                settings.key().unwrap()
            });
            assert_ne!(first, second);
            assert_eq!(first, third);
        }
    }
}
