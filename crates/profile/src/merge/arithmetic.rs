//! Adding one function's measurements to another's. No result depends on the order of the sums.

use std::cmp::Reverse;

use crate::model::MAX_COUNT;
use crate::{Record, ValueKind, ValueSite, ValueSites};

/// Whether a count stayed within [`MAX_COUNT`], or was held there.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(super) enum Outcome {
    Exact,
    Saturated,
}

/// The sizes in which two records must agree to be added up whole.
#[derive(PartialEq, Eq)]
pub(super) struct Shape {
    pub counters: usize,
    pub is_pseudo: bool,
    pub bitmap: usize,
    pub sites: [usize; 3],
}

impl Shape {
    pub fn of(record: &Record) -> Self {
        Self {
            counters: record.counts.len(),
            is_pseudo: record.pseudo_count().is_some(),
            bitmap: record.bitmap.len(),
            sites: site_counts(&record.values),
        }
    }
}

pub(super) fn site_counts(values: &ValueSites) -> [usize; 3] {
    ValueKind::ALL.map(|kind| values.of(kind).len())
}

pub(super) fn scale(record: &mut Record, weight: u64) -> Outcome {
    if weight == 1 || record.pseudo_count().is_some() {
        return Outcome::Exact;
    }
    let mut outcome = Outcome::Exact;
    for count in record.counts.iter_mut().chain(&mut record.uniform).chain(&mut record.unmeasured) {
        *count = clamp(count.saturating_mul(weight), &mut outcome);
    }
    scale_values(&mut record.values, weight);
    outcome
}

pub(super) fn scale_values(values: &mut ValueSites, weight: u64) {
    for kind in ValueKind::ALL {
        for entry in values.of_mut(kind).iter_mut().flatten() {
            entry.count = entry.count.saturating_mul(weight);
        }
    }
}

/// The records must have as many counters, and both or neither a pseudo count. As in LLVM, the
/// counts add up even if the bitmaps or the value sites differ in number and cannot.
pub(super) fn add(sum: &mut Record, other: Record) -> Outcome {
    if sum.pseudo_count().is_some() {
        sum.counts = std::mem::take(&mut sum.counts).max(other.counts);
        return Outcome::Exact;
    }
    add_wave_data(sum, &other);
    let outcome = add_counts(&mut sum.counts, &other.counts);
    if sum.bitmap.len() == other.bitmap.len() {
        add_bitmap(&mut sum.bitmap, &other.bitmap);
        add_values(&mut sum.values, other.values);
    }
    outcome
}

/// Must run while `sum.counts` is still without `other`'s.
fn add_wave_data(sum: &mut Record, other: &Record) {
    sum.wave_size = sum.wave_size.max(other.wave_size);
    if sum.verdicts.is_empty() {
        sum.verdicts.clone_from(&other.verdicts);
    }
    sum.verdicts.iter_mut().zip(&other.verdicts).for_each(|(sum, other)| *sum &= other);

    let unmeasured = match (sum.uniform.is_empty(), other.uniform.is_empty()) {
        (true, true) => return,
        (false, true) => &other.counts,
        (false, false) => &other.unmeasured,
        (true, false) => {
            sum.unmeasured.clone_from(&sum.counts);
            &other.unmeasured
        }
    };
    // Both are parts of the counts, which saturate first and report it.
    let _ = add_counts(&mut sum.unmeasured, unmeasured);
    let _ = add_counts(&mut sum.uniform, &other.uniform);
}

fn add_counts(sums: &mut Vec<u64>, counts: &[u64]) -> Outcome {
    let mut outcome = Outcome::Exact;
    sums.resize(sums.len().max(counts.len()), 0);
    for (sum, &count) in sums.iter_mut().zip(counts) {
        *sum = clamp(sum.saturating_add(count), &mut outcome);
    }
    outcome
}

fn clamp(count: u64, outcome: &mut Outcome) -> u64 {
    if count > MAX_COUNT {
        *outcome = Outcome::Saturated;
    }
    count.min(MAX_COUNT)
}

pub(super) fn add_bitmap(sum: &mut [u8], other: &[u8]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum |= other);
}

/// Passes over a kind whose sites differ in number.
pub(super) fn add_values(sum: &mut ValueSites, mut other: ValueSites) {
    for kind in ValueKind::ALL {
        let (sums, others) = (sum.of_mut(kind), other.of_mut(kind));
        if sums.len() == others.len() {
            sums.iter_mut().zip(others).for_each(|(sum, other)| add_site(sum, other));
        }
    }
}

/// Leaves `sum` sorted by value. Targets that have no name all have the value 0. Pooling them
/// would make one hot target of many cold ones, so they are paired off, largest with largest.
fn add_site(sum: &mut ValueSite, other: &mut ValueSite) {
    let sort = |site: &mut ValueSite| site.sort_by_key(|entry| (entry.value, Reverse(entry.count)));
    sort(sum);
    sort(other);
    let known = sum.len();
    let mut next = 0;
    for &entry in other.iter() {
        next += sum[next..known].partition_point(|earlier| earlier.value < entry.value);
        if next < known && sum[next].value == entry.value {
            sum[next].count = sum[next].count.saturating_add(entry.count);
            next += 1;
        } else {
            sum.push(entry);
        }
    }
    if sum.len() > known {
        sort(sum);
    }
}
