//! The parts of `show` that speak of the whole profile.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use crate::Record;
use crate::summary::{Summary, WHOLE};

pub(super) fn write_summary(out: &mut impl Write, records: &[&Record]) -> io::Result<Summary> {
    let summary = Summary::of(records.iter().copied());
    writeln!(out, "Total functions: {}", summary.functions)?;
    writeln!(out, "Maximum function count: {}", summary.max_first)?;
    writeln!(out, "Maximum internal block count: {}", summary.max_other)?;
    writeln!(out, "Total number of blocks: {}", summary.counters)?;
    writeln!(out, "Total count: {}", summary.total)?;
    Ok(summary)
}

pub(super) fn write_cutoffs(out: &mut impl Write, summary: Summary) -> io::Result<()> {
    let all_counters = summary.counters.max(1);
    writeln!(out, "Detailed summary:")?;
    for cutoff in summary.cutoffs() {
        writeln!(
            out,
            "{} blocks ({:.2}%) with count >= {} account for {}% of the total counts.",
            cutoff.counters,
            // In single precision, to round as LLVM does.
            100.0 * cutoff.counters as f32 / all_counters as f32,
            cutoff.min_count,
            (100 * cutoff.share) as f64 / WHOLE as f64,
        )?;
    }
    Ok(())
}

/// Ordered by count alone, the coldest greatest. Ties then leave a heap as they leave LLVM's.
struct Colder<'a> {
    count: u64,
    record: &'a Record,
}

impl Ord for Colder<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.count.cmp(&self.count)
    }
}

impl PartialOrd for Colder<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Colder<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count
    }
}

impl Eq for Colder<'_> {}

pub(super) fn write_hottest(
    out: &mut impl Write,
    records: &[&Record],
    limit: usize,
) -> io::Result<()> {
    let mut heap: BinaryHeap<Colder> = BinaryHeap::new();
    for record in records.iter().filter(|record| record.pseudo_count().is_none()) {
        let count = record.counts.iter().copied().max().unwrap_or(0);
        if heap.len() == limit && heap.peek().is_some_and(|coldest| coldest.count < count) {
            heap.pop();
        }
        if heap.len() < limit {
            heap.push(Colder { count, record });
        }
    }
    let coldest_first: Vec<_> = std::iter::from_fn(|| heap.pop()).collect();
    writeln!(out, "Top {limit} functions with the largest internal block counts: ")?;
    for Colder { count, record } in coldest_first.into_iter().rev() {
        write!(out, "  ")?;
        out.write_all(&record.name)?;
        writeln!(out, ", max count = {count}")?;
    }
    Ok(())
}
