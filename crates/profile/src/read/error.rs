//! Why a profile could not be read.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Format(#[from] FormatError),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("the file is empty: its program may have died before it wrote a profile")]
    Empty,
    #[error("not a profile: no known format starts as it does at offset 0")]
    NotAProfile,
    #[error("damaged at offset {offset}: {problem}")]
    Damaged { offset: usize, problem: String },
    #[error("{format} version {found} is newer than this lanecount reads (up to {newest})")]
    TooNew { format: &'static str, found: u32, newest: u32 },
    #[error("{format} version {found} is older than lanecount reads (from {oldest})")]
    TooOld { format: &'static str, found: u32, oldest: u32 },
    #[error("flag bit {0} of the version word is newer than this lanecount reads")]
    UnknownFlag(u32),
    #[error("lanecount does not read {0}; llvm-profdata does")]
    Unsupported(&'static str),
}

impl FormatError {
    pub(crate) fn damaged(offset: usize, problem: impl Into<String>) -> Self {
        Self::Damaged { offset, problem: problem.into() }
    }

    pub(crate) fn check_version(
        format: &'static str,
        found: u32,
        known: std::ops::RangeInclusive<u32>,
    ) -> Result<(), Self> {
        match known.into_inner() {
            (oldest, _) if found < oldest => Err(Self::TooOld { format, found, oldest }),
            (_, newest) if found > newest => Err(Self::TooNew { format, found, newest }),
            _ => Ok(()),
        }
    }
}
