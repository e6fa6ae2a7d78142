//! The parts of `show` that speak of the whole profile.

use std::cmp::Reverse;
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

pub(super) fn write_hottest(
    out: &mut impl Write,
    records: &[&Record],
    limit: usize,
) -> io::Result<()> {
    let mut hottest: Vec<_> = records
        .iter()
        .filter(|record| record.pseudo_count().is_none())
        .map(|record| (record.counts.iter().copied().max().unwrap_or(0), &record.name))
        .collect();
    hottest.sort_by_key(|&(count, _)| Reverse(count));
    writeln!(out, "Top {limit} functions with the largest internal block counts: ")?;
    for (count, name) in hottest.into_iter().take(limit) {
        write!(out, "  ")?;
        out.write_all(name)?;
        writeln!(out, ", max count = {count}")?;
    }
    Ok(())
}
