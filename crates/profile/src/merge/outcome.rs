//! What a merge gives back.

use std::path::{Path, PathBuf};

use bstr::BString;

use crate::{Origin, Profile, ReadError};

#[derive(Debug)]
pub struct Merged {
    /// One record for each name and hash, sorted by them.
    pub profile: Profile,
    /// At most one for each input, in their order.
    pub failures: Vec<Failure>,
    pub warnings: Vec<Warning>,
    /// One for each input.
    pub origins: Vec<Origin>,
}

/// When failed inputs make the whole merge fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureMode {
    Any,
    All,
    Never,
}

impl FailureMode {
    pub fn is_met(self, failures: usize, inputs: usize) -> bool {
        match self {
            Self::Any => failures > 0,
            Self::All => failures == inputs,
            Self::Never => false,
        }
    }
}

/// An input that llvm-profdata's `--failure-mode` would count as invalid.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Nothing of it is in the sum.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    /// Nothing of it is in the sum.
    #[error("{}: cannot be merged with the profiles before it: {reason}", path.display())]
    Incompatible { path: PathBuf, reason: &'static str },
    /// It is in the sum all the same, as in LLVM.
    #[error("{}: the count {count} at offset {offset} is too large to be real", path.display())]
    Implausible { path: PathBuf, offset: usize, count: u64 },
}

impl Failure {
    /// The input, unless it is in the sum.
    pub fn left_out(&self) -> Option<&Path> {
        match self {
            Self::Unreadable(ReadError { path, .. }) | Self::Incompatible { path, .. } => {
                Some(path)
            }
            Self::Implausible { .. } => None,
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error(
        "{}: {function} has other counters than in an earlier profile, so its counts here are left \
         out; merge only profiles of one build",
        path.display()
    )]
    CountersDiffer { path: PathBuf, function: BString },
    #[error(
        "{}: {function} has another bitmap or other value sites than in an earlier profile, so \
         those are left out; merge only profiles of one build",
        path.display()
    )]
    SitesDiffer { path: PathBuf, function: BString },
    #[error("{function}: counter overflow; the count stays at its largest value")]
    Saturated { function: BString },
    #[error(
        "{} and {} place their counters differently, and the result can record only one way; \
         merge them apart before giving it to a compiler",
        first.display(),
        second.display()
    )]
    MixedLayouts { first: PathBuf, second: PathBuf },
}
