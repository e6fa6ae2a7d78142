//! The totals by which a compiler decides what is hot.

use crate::Record;

/// Shares of the total count, in millionths.
const CUTOFFS: [u64; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];
pub(crate) const WHOLE: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Summary {
    pub functions: u64,
    pub counters: u64,
    /// The largest of the functions' first counters.
    pub max_first: u64,
    /// The largest of all other counters.
    pub max_other: u64,
    /// Wraps around, as LLVM's does.
    pub total: u64,
    nonzero_counts: Vec<u64>,
}

/// The `counters` that are at least `min_count` make up `share` of the total.
pub(crate) struct Cutoff {
    pub share: u64,
    pub min_count: u64,
    pub counters: u64,
}

impl Summary {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        let mut summary = Self::default();
        for record in records.into_iter().filter(|record| record.pseudo_count().is_none()) {
            let Some((&first, others)) = record.counts.split_first() else { continue };
            summary.functions += 1;
            summary.counters += record.counts.len() as u64;
            summary.max_first = summary.max_first.max(first);
            summary.max_other = others.iter().copied().fold(summary.max_other, u64::max);
            summary.total = record.counts.iter().copied().fold(summary.total, u64::wrapping_add);
            summary.nonzero_counts.extend(record.counts.iter().filter(|&&count| count != 0));
        }
        summary
    }

    pub fn cutoffs(mut self) -> [Cutoff; CUTOFFS.len()] {
        self.nonzero_counts.sort_unstable();
        let mut groups = self.nonzero_counts.chunk_by(u64::eq).rev();
        let (mut sum, mut min_count, mut counters) = (0_u64, 0, 0);
        CUTOFFS.map(|share| {
            let wanted = u128::from(self.total) * u128::from(share) / u128::from(WHOLE);
            while u128::from(sum) < wanted
                && let Some(equal) = groups.next()
            {
                min_count = equal[0];
                sum = sum.wrapping_add(min_count.wrapping_mul(equal.len() as u64));
                counters += equal.len() as u64;
            }
            Cutoff { share, min_count, counters }
        })
    }
}
