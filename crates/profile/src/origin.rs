//! Whose counts a profile holds, so that no process is counted twice.
//!
//! Each file that a process writes gets a random number, and a sum lists the numbers of its parts.
//! So a sum may stand beside its parts, as after a `merge` or a fold that was killed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Empty for LLVM's own files, and for those of the block's version 1.
    pub writes: BTreeSet<u64>,
    pub writer: Writer,
}

/// Where two files hold the same writes, the earlier kind has the later counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Writer {
    Fold,
    /// A process that will not touch the file again.
    #[default]
    Ended,
    /// A process that may yet replace it.
    Running,
    Merge,
}

impl Origin {
    /// For a further profile in the same file.
    pub fn add(&mut self, other: &Self) {
        self.writer = if self.writes.is_empty() { other.writer } else { self.writer };
        self.writes.extend(&other.writes);
    }
}
