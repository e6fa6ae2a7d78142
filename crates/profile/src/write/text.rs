//! Writing a text profile, with the comments that llvm-profdata puts in.

use std::cell::OnceCell;
use std::io::{self, Write};

use hashbrown::HashMap;

use crate::text::{HEADER_LINES, UNKNOWN_TARGET};
use crate::{Flags, Profile, Record, ValueKind, name_hash};

/// The names that the values of a profile refer to by their hashes.
pub(crate) struct Targets<'a> {
    profile: &'a Profile,
    names: OnceCell<HashMap<u64, &'a [u8]>>,
}

impl<'a> Targets<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, names: OnceCell::new() }
    }

    pub fn name(&self, hash: u64) -> Option<&'a [u8]> {
        let names = self.names.get_or_init(|| {
            let functions = self.profile.records.iter().map(|record| &record.name);
            let names = functions.chain(&self.profile.vtable_names);
            names.map(|name| (name_hash(name), name.as_slice())).collect()
        });
        names.get(&hash).copied()
    }
}

pub(super) fn write(profile: &Profile) -> Vec<u8> {
    let targets = Targets::new(profile);
    let mut out = Vec::new();
    let mut write_all = || {
        write_header(&mut out, profile.flags)?;
        let mut records = profile.records.iter().filter(|record| !record.counts.is_empty());
        records.try_for_each(|record| write_record(&mut out, record, &targets))
    };
    write_all().expect("writing to memory cannot fail");
    out
}

fn write_header(out: &mut impl Write, mut flags: Flags) -> io::Result<()> {
    for line in HEADER_LINES {
        if flags.contains(line.flags) {
            writeln!(out, "# {}\n:{}", line.comment, line.keyword)?;
            flags = flags.without(line.flags);
        }
    }
    Ok(())
}

pub(crate) fn write_record(
    out: &mut impl Write,
    record: &Record,
    targets: &Targets,
) -> io::Result<()> {
    out.write_all(&record.name)?;
    writeln!(out, "\n# Func Hash:\n{}", record.hash)?;
    writeln!(out, "# Num Counters:\n{}\n# Counter Values:", record.counts.len())?;
    for count in &record.counts {
        writeln!(out, "{count}")?;
    }
    if !record.bitmap.is_empty() {
        writeln!(out, "# Num Bitmap Bytes:\n${}\n# Bitmap Byte Values:", record.bitmap.len())?;
        for byte in &record.bitmap {
            writeln!(out, "{byte:#x}")?;
        }
        writeln!(out)?;
    }
    if !record.values.is_empty() {
        writeln!(out, "# Num Value Kinds:\n{}", record.values.kinds().count())?;
        for kind in record.values.kinds() {
            write_sites(out, record, kind, targets)?;
        }
    }
    writeln!(out)
}

fn write_sites(
    out: &mut impl Write,
    record: &Record,
    kind: ValueKind,
    targets: &Targets,
) -> io::Result<()> {
    let label = match kind {
        ValueKind::CallTarget => "IndirectCallTarget",
        ValueKind::MemorySize => "MemOPSize",
        ValueKind::VTable => "VTableTarget",
    };
    let sites = record.values.of(kind);
    writeln!(out, "# ValueKind = IPVK_{label}:\n{}", kind as u32)?;
    writeln!(out, "# NumValueSites:\n{}", sites.len())?;
    for site in sites {
        writeln!(out, "{}", site.len())?;
        for entry in site {
            if kind == ValueKind::MemorySize {
                write!(out, "{}", entry.value)?;
            } else {
                out.write_all(targets.name(entry.value).unwrap_or(UNKNOWN_TARGET.as_bytes()))?;
            }
            writeln!(out, ":{}", entry.count)?;
        }
    }
    Ok(())
}
