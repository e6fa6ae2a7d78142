//! A profile in memory, whatever format it came from.

use std::collections::BTreeSet;

use bstr::BString;

use crate::device::DeviceCounts;
use crate::{Flags, Origin, ValueSites};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub flags: Flags,
    /// In the order of the file. Before a merge, one function may have several.
    pub records: Vec<Record>,
    /// The build ids of the binaries that were measured.
    pub binary_ids: BTreeSet<Vec<u8>>,
    /// The names that [`crate::ValueKind::VTable`] values refer to.
    pub vtable_names: BTreeSet<BString>,
    pub device: DeviceCounts,
    pub origin: Origin,
}

/// What was measured in one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Bytes, since a local function's name holds its file's, which need not be UTF-8.
    pub name: BString,
    /// The compiler's hash of the function's structure.
    pub hash: u64,
    pub counts: Vec<u64>,
    /// The part of each count that full waves added. Empty if it was not measured.
    pub uniform: Vec<u64>,
    /// The part of each count that was merged in from profiles without `uniform`, and so says
    /// nothing about divergence. Empty if there is none, or if `uniform` is empty.
    pub unmeasured: Vec<u64>,
    /// Whether each counter is uniform, according to profiles that kept only that verdict.
    pub verdicts: Vec<bool>,
    /// 0 on the host, and for a function that never ran. The largest, if merged profiles differ.
    pub wave_size: u16,
    /// The MC/DC test vectors that were seen, one bit each.
    pub bitmap: Vec<u8>,
    pub values: ValueSites,
}

/// Sums stop here, since the two values above are pseudo counts.
pub const MAX_COUNT: u64 = u64::MAX - 2;

/// A first counter that stands for a verdict from a sampling profiler, and for no count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PseudoCount {
    Warm,
    Hot,
}

impl Record {
    pub fn pseudo_count(&self) -> Option<PseudoCount> {
        match *self.counts.first()? {
            ..=MAX_COUNT => None,
            u64::MAX => Some(PseudoCount::Hot),
            _ => Some(PseudoCount::Warm),
        }
    }

    /// Whether `-fcs-profile-generate` made this record, which it marks in the hash.
    pub fn is_context_sensitive(&self) -> bool {
        self.hash >> 60 & 1 == 1
    }

    /// For each counter, whether at least 90% of its lanes came in full waves, which is what LLVM
    /// calls uniform. Empty if nothing is known.
    pub fn uniformity(&self) -> Vec<bool> {
        if self.uniform.is_empty() {
            return self.verdicts.clone();
        }
        let is_uniform = |(index, (&count, &uniform)): (usize, (&u64, &u64))| {
            let measured = count.saturating_sub(self.unmeasured.get(index).copied().unwrap_or(0));
            uniform >= measured - measured / 10 && self.verdicts.get(index) != Some(&false)
        };
        self.counts.iter().zip(&self.uniform).enumerate().map(is_uniform).collect()
    }
}
