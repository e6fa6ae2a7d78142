//! The files to merge, as llvm-profdata's command line names them.

use std::ffi::OsStr;
use std::io;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use crate::find_profiles;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    /// Every count of the profile is multiplied by this.
    pub weight: NonZeroU64,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("`{0}` is not WEIGHT,PATH with a weight of at least 1")]
    Weight(BString),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Input {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), weight: NonZeroU64::MIN }
    }

    /// Parses `WEIGHT,PATH`.
    pub fn weighted(text: &OsStr) -> Result<Self, InputError> {
        let parse = || {
            let (weight, path) = text.as_encoded_bytes().split_once_str(",")?;
            let weight = weight.to_str().ok()?.parse().ok()?;
            Some(Self { path: path.to_path_lossy().into(), weight })
        };
        parse().ok_or_else(|| InputError::Weight(text.as_encoded_bytes().into()))
    }

    /// Reads a file with one `PATH` or `WEIGHT,PATH` a line, and `#` before comments.
    pub fn listed_in(list: &Path) -> Result<Vec<Self>, InputError> {
        let text =
            std::fs::read(list).map_err(|cause| InputError::Io { path: list.into(), cause })?;
        let lines = text.lines().map(<[u8]>::trim_ascii);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with(b"#"))
            .map(|line| match &*line.to_os_str_lossy() {
                text if line.contains(&b',') => Self::weighted(text),
                path => Ok(Self::new(path)),
            })
            .collect()
    }

    /// This file, or every file under this folder.
    pub fn files(&self) -> Result<Vec<Self>, InputError> {
        let paths = find_profiles(&self.path)
            .map_err(|cause| InputError::Io { path: self.path.clone(), cause })?;
        Ok(paths.into_iter().map(|path| Self { path, weight: self.weight }).collect())
    }
}
