//! A profile as `llvm-profdata show` prints it, byte for byte, since scripts parse that.

mod totals;
mod values;

use std::fmt::Display;
use std::io::{self, Write};

use bstr::{BString, ByteSlice};

use crate::model::PseudoCount;
use crate::write::text::{Targets, write_record};
use crate::{Flags, Profile, Record, ValueKind};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub functions: Functions,
    pub counts: bool,
    /// The kinds of value profile to list, in the order in which to list them.
    pub values: Vec<ValueKind>,
    /// How many of the functions with the largest counts to name.
    pub top: usize,
    pub detailed_summary: bool,
    /// Show an IR profile's context-sensitive records, and not the others.
    pub context_sensitive: bool,
    /// Print the functions in the text format, and nothing else.
    pub text: bool,
}

/// The functions to list one by one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Functions {
    #[default]
    None,
    Containing(BString),
    All,
}

impl Functions {
    fn include(&self, record: &Record) -> bool {
        match self {
            Self::None => false,
            Self::Containing(part) => record.name.contains_str(part),
            Self::All => true,
        }
    }
}

pub fn show(out: &mut impl Write, profile: &Profile, options: &Options) -> io::Result<()> {
    let is_ir = profile.flags.contains(Flags::IR);
    let in_view =
        |record: &&Record| !is_ir || record.is_context_sensitive() == options.context_sensitive;
    let records: Vec<&Record> = profile.records.iter().filter(in_view).collect();
    let listed: Vec<&Record> =
        records.iter().copied().filter(|record| options.functions.include(record)).collect();
    let targets = Targets::new(profile);

    if options.text {
        if is_ir {
            writeln!(out, ":ir")?;
        }
        return listed.iter().try_for_each(|record| write_record(out, record, &targets));
    }

    if !listed.is_empty() {
        writeln!(out, "Counters:")?;
    }
    for record in &listed {
        write_function(out, record, is_ir, options, &targets)?;
    }
    write_level(out, profile.flags)?;
    if options.functions != Functions::None {
        writeln!(out, "Functions shown: {}", listed.len())?;
    }
    let summary = totals::write_summary(out, &records)?;
    if options.top > 0 {
        totals::write_hottest(out, &records, options.top)?;
    }
    if !listed.is_empty() {
        for &kind in &options.values {
            values::write_statistics(out, &listed, kind)?;
        }
    }
    if options.detailed_summary {
        totals::write_cutoffs(out, summary)?;
    }
    Ok(())
}

fn write_function(
    out: &mut impl Write,
    record: &Record,
    is_ir: bool,
    options: &Options,
    targets: &Targets,
) -> io::Result<()> {
    write!(out, "  ")?;
    out.write_all(&record.name)?;
    write!(out, ":\n    Hash: {:#018x}\n    Counters: {}", record.hash, record.counts.len())?;
    match record.pseudo_count() {
        Some(PseudoCount::Hot) => return writeln!(out, "    <PseudoHot>"),
        Some(PseudoCount::Warm) => return writeln!(out, "    <PseudoWarm>"),
        None => writeln!(out)?,
    }
    // The front end's first counter is the function's, and is not listed among the blocks.
    let first_block = usize::from(!is_ir);
    if !is_ir && let Some(count) = record.counts.first() {
        writeln!(out, "    Function count: {count}")?;
    }
    for &kind in &options.values {
        values::write_site_count(out, record, kind)?;
    }
    if options.counts {
        write_list(out, "Block counts", record.counts.iter().skip(first_block))?;
        let uniformity = record.uniformity();
        if !uniformity.is_empty() {
            let letters = uniformity.iter().map(|&uniform| if uniform { 'U' } else { 'D' });
            write_list(out, "Block uniformity", letters.skip(first_block))?;
        }
    }
    options.values.iter().try_for_each(|&kind| values::write_sites(out, record, kind, targets))
}

fn write_list(
    out: &mut impl Write,
    title: &str,
    items: impl Iterator<Item = impl Display>,
) -> io::Result<()> {
    let items: Vec<_> = items.map(|item| item.to_string()).collect();
    writeln!(out, "    {title}: [{}]", items.join(", "))
}

fn write_level(out: &mut impl Write, flags: Flags) -> io::Result<()> {
    if !flags.contains(Flags::IR) {
        return writeln!(out, "Instrumentation level: Front-end");
    }
    writeln!(
        out,
        "Instrumentation level: IR  entry_first = {}  instrument_loop_entries = {}",
        u8::from(flags.contains(Flags::ENTRY_FIRST)),
        u8::from(flags.contains(Flags::LOOP_ENTRIES)),
    )
}
