//! lcov tracefiles: one record a file, with both sides summed.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use rayon::prelude::*;

use super::words::printable;
use crate::model::{Coverage, File, Ratio, Report, Tally, arm_ratio, branches, line_ratio};

pub fn render(report: &Report) -> String {
    // The test's name is the only room for a label that every reader accepts.
    let rate = report.notes.sampled_one_in();
    let test = rate.map(|rate| format!("sampled_1_workgroup_in_{rate}")).unwrap_or_default();
    let record = |file| {
        let mut out = format!("TN:{test}\n");
        write_record(&mut out, file).expect("writing to a string cannot fail");
        out
    };
    report.files.par_iter().map(record).collect::<Vec<_>>().concat()
}

fn write_record(out: &mut String, file: &File) -> fmt::Result {
    let coverage = file.combined();
    writeln!(out, "SF:{}", printable(&file.path.to_string_lossy()))?;
    write_functions(out, &coverage)?;
    write_branches(out, &coverage)?;
    for line in &coverage.lines {
        push_numbers(out, "DA:", [line.number.into(), line.tally.hits()], "\n");
    }
    let lines = line_ratio(&coverage.lines);
    writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.total, lines.covered)
}

/// Names stay mangled: readers split these lines at commas, and demangle by themselves.
fn write_functions(out: &mut String, coverage: &Coverage) -> fmt::Result {
    let mut by_symbol: BTreeMap<String, (u32, Tally)> = BTreeMap::new();
    for function in &coverage.functions {
        for instance in &function.instances {
            let (mut symbol, line) = (instance.symbol.clone(), function.start.line);
            // Overloads that are known only from the source have one name.
            if function.start.column > 0 && by_symbol.get(&symbol).is_some_and(|it| it.0 != line) {
                symbol += &format!("@{line}");
            }
            by_symbol.entry(symbol).or_insert((line, Tally::NEVER_COMPILED)).1 += instance.entry;
        }
    }
    for (symbol, (line, entry)) in &by_symbol {
        let symbol = printable(symbol).replace(',', ";");
        writeln!(out, "FN:{line},{symbol}\nFNDA:{},{symbol}", entry.hits())?;
    }
    let functions = Ratio::of(by_symbol.values().map(|(_, entry)| *entry));
    writeln!(out, "FNF:{}\nFNH:{}", functions.total, functions.covered)
}

fn write_branches(out: &mut String, coverage: &Coverage) -> fmt::Result {
    for on_line in coverage.arms.chunk_by(|a, b| a.place.start.line == b.place.start.line) {
        let line = on_line[0].place.start.line;
        for (block, arms) in branches(on_line).enumerate() {
            let was_reached = arms.iter().any(|arm| arm.tally.ran());
            for arm in arms {
                push_numbers(out, "BRDA:", [line.into(), block as u64, arm.index.into()], ",");
                if was_reached {
                    push_numbers(out, "", [arm.tally.hits()], "\n");
                } else {
                    out.push_str("-\n");
                }
            }
        }
    }
    let arms = arm_ratio(&coverage.arms);
    writeln!(out, "BRF:{}\nBRH:{}", arms.total, arms.covered)
}

/// These lines are nearly all of the file, and `write!` takes several times as long over them.
fn push_numbers<const N: usize>(out: &mut String, start: &str, numbers: [u64; N], end: &str) {
    for (index, number) in numbers.into_iter().enumerate() {
        out.push_str(if index == 0 { start } else { "," });
        out.push_str(itoa::Buffer::new().format(number));
    }
    out.push_str(end);
}
