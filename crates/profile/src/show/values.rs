//! The parts of `show` that list value profiles.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::write::text::Targets;
use crate::{Record, ValueKind};

struct Titles {
    site_count: &'static str,
    sites: &'static str,
    statistics: &'static str,
}

fn titles(kind: ValueKind) -> Titles {
    match kind {
        ValueKind::CallTarget => Titles {
            site_count: "Indirect Call Site Count",
            sites: "Indirect Target Results",
            statistics: "indirect call sites",
        },
        ValueKind::MemorySize => Titles {
            site_count: "Number of Memory Intrinsics Calls",
            sites: "Memory Intrinsic Size Results",
            statistics: "memory intrinsic calls sizes",
        },
        ValueKind::VTable => Titles {
            site_count: "Number of instrumented vtables",
            sites: "VTable Results",
            statistics: "vtable",
        },
    }
}

/// The other kinds get their titles even in a function without sites.
fn is_left_out(record: &Record, kind: ValueKind) -> bool {
    kind == ValueKind::MemorySize && record.values.of(kind).is_empty()
}

pub(super) fn write_site_count(
    out: &mut impl Write,
    record: &Record,
    kind: ValueKind,
) -> io::Result<()> {
    if is_left_out(record, kind) {
        return Ok(());
    }
    writeln!(out, "    {}: {}", titles(kind).site_count, record.values.of(kind).len())
}

pub(super) fn write_sites(
    out: &mut impl Write,
    record: &Record,
    kind: ValueKind,
    targets: &Targets,
) -> io::Result<()> {
    if is_left_out(record, kind) {
        return Ok(());
    }
    writeln!(out, "    {}:", titles(kind).sites)?;
    for (index, site) in record.values.of(kind).iter().enumerate() {
        let total = site.iter().map(|entry| entry.count).fold(0, u64::saturating_add).max(1);
        for entry in site {
            write!(out, "\t[ {index:2}, ")?;
            if kind == ValueKind::MemorySize {
                write!(out, "{:4}", entry.value)?;
            } else {
                out.write_all(targets.name(entry.value).unwrap_or_default())?;
            }
            let percent = entry.count as f64 * 100.0 / total as f64;
            writeln!(out, ", {:10} ] ({percent:.2}%)", entry.count)?;
        }
    }
    Ok(())
}

pub(super) fn write_statistics(
    out: &mut impl Write,
    records: &[&Record],
    kind: ValueKind,
) -> io::Result<()> {
    let measured = records.iter().filter(|record| record.pseudo_count().is_none());
    let lengths: Vec<_> =
        measured.flat_map(|record| record.values.of(kind)).map(Vec::len).collect();
    let mut histogram: BTreeMap<usize, usize> = BTreeMap::new();
    for &length in lengths.iter().filter(|&&length| length > 0) {
        *histogram.entry(length).or_default() += 1;
    }
    writeln!(out, "Statistics for {} profile:", titles(kind).statistics)?;
    writeln!(out, "  Total number of sites: {}", lengths.len())?;
    writeln!(out, "  Total number of sites with values: {}", histogram.values().sum::<usize>())?;
    writeln!(out, "  Total number of profiled values: {}", lengths.iter().sum::<usize>())?;
    writeln!(out, "  Value sites histogram:\n\tNumTargets, SiteCount")?;
    histogram.iter().try_for_each(|(length, sites)| writeln!(out, "\t{length}, {sites}"))
}
