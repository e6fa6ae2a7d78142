//! lcov tracefiles: one record a file, with both sides summed.
//!
//! Since 2.0, lcov refuses a branch or a function that disagrees with its line on whether it ran.
//! Such a one, like a case that was not taken, is listed on the nearest line that agrees.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use rayon::prelude::*;

use super::words::printable;
use crate::model::{
    Arm, Coverage, Decision, File, Line, Ratio, Report, Tally, arm_ratio, branches, line_ratio,
};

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
    let coverage = file.exported();
    writeln!(out, "SF:{}", printable(&file.path.to_string_lossy()))?;
    write_functions(out, &coverage)?;
    write_branches(out, &coverage)?;
    write_conditions(out, &coverage)?;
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
    let moves = function_moves(by_symbol.values(), &coverage.lines);
    by_symbol
        .retain(|_, (line, _)| moves.get(line).is_none_or(|to| to.map(|to| *line = to).is_some()));
    for (symbol, (line, entry)) in &by_symbol {
        let symbol = printable(symbol).replace(',', ";");
        writeln!(out, "FN:{line},{symbol}\nFNDA:{},{symbol}", entry.hits())?;
    }
    let functions = Ratio::of(by_symbol.values().map(|(_, entry)| *entry));
    writeln!(out, "FNF:{}\nFNH:{}", functions.total, functions.covered)
}

/// lcov takes all lines up to the next function for a function's own, and the functions on one line
/// for one. Gives a new line, if there is any, for each line whose functions never ran but seem to.
fn function_moves<'a>(
    functions: impl Iterator<Item = &'a (u32, Tally)>,
    lines: &[Line],
) -> BTreeMap<u32, Option<u32>> {
    let mut has_run = BTreeMap::<u32, bool>::new();
    functions.for_each(|(line, entry)| *has_run.entry(*line).or_default() |= entry.ran());
    let lines_run: BTreeSet<u32> =
        lines.iter().filter(|it| it.tally.ran()).map(|it| it.number).collect();
    let (mut end, mut staying, mut moving) = (u32::MAX, BTreeSet::new(), Vec::new());
    for (&line, &ran) in has_run.iter().rev() {
        if ran || lines_run.range(line..end).next().is_none() {
            staying.insert(line);
            end = line;
        } else {
            moving.push(line);
        }
    }
    moving.into_iter().map(|line| (line, nearest(&staying, line))).collect()
}

/// The last up to `line`, or else the first after it.
fn nearest(lines: &BTreeSet<u32>, line: u32) -> Option<u32> {
    lines.range(..=line).next_back().or(lines.first()).copied()
}

fn write_branches(out: &mut String, coverage: &Coverage) -> fmt::Result {
    let was_reached = |arms: &[Arm]| arms.iter().any(|arm| arm.tally.ran());
    let find = |line| coverage.lines.binary_search_by_key(&line, |it| it.number).ok();
    let ran = |line| find(line).map(|index| coverage.lines[index].tally.ran());
    let lines_that =
        |ran| coverage.lines.iter().filter(move |it| it.tally.ran() == ran).map(|it| it.number);
    let lines_run = LazyCell::new(|| lines_that(true).collect::<BTreeSet<u32>>());

    let mut placed: Vec<(u32, &[Arm])> =
        branches(&coverage.arms).map(|it| (it[0].place.start.line, it)).collect();
    for (line, _) in
        placed.iter_mut().filter(|(line, arms)| was_reached(arms) && ran(*line) != Some(true))
    {
        *line = nearest(&lines_run, *line).unwrap_or(*line);
    }
    let deciding: BTreeSet<u32> =
        placed.iter().filter(|(_, arms)| was_reached(arms)).map(|it| it.0).collect();
    let idle = LazyCell::new(|| {
        lines_that(false).chain(deciding.iter().copied()).collect::<BTreeSet<u32>>()
    });
    for (line, _) in
        placed.iter_mut().filter(|(line, _)| !deciding.contains(line) && ran(*line) != Some(false))
    {
        *line = nearest(&idle, *line).unwrap_or(*line);
    }
    placed.sort_by_key(|&(line, _)| line);

    for on_line in placed.chunk_by(|a, b| a.0 == b.0) {
        for (block, &(line, arms)) in on_line.iter().enumerate() {
            for arm in arms {
                push_numbers(out, "BRDA:", [line.into(), block as u64, arm.index.into()], ",");
                if was_reached(arms) {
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

/// lcov has two senses for a condition, which its pair shows at once. It tells the groups on a line
/// apart only by their sizes, so all of a line's conditions are one group.
fn write_conditions(out: &mut String, coverage: &Coverage) -> fmt::Result {
    let ratio: Ratio = coverage.decisions.iter().map(Decision::ratio).sum();
    for decisions in coverage.decisions.chunk_by(|left, right| left.line() == right.line()) {
        let conditions =
            decisions.iter().flat_map(|it| &it.conditions).filter(|it| !it.is_constant);
        let (line, size) = (decisions[0].line(), conditions.clone().count());
        for (index, condition) in conditions.enumerate() {
            let (taken, text) = (u8::from(condition.pair.is_some()), printable(&condition.text));
            for sense in ['t', 'f'] {
                writeln!(out, "MCDC:{line},{size},{sense},{taken},{index},{text}")?;
            }
        }
    }
    if ratio.total > 0 {
        writeln!(out, "MCF:{}\nMCH:{}", 2 * ratio.total, 2 * ratio.covered)?;
    }
    Ok(())
}

/// These lines are nearly all of the file, and `write!` takes several times as long over them.
fn push_numbers<const N: usize>(out: &mut String, start: &str, numbers: [u64; N], end: &str) {
    for (index, number) in numbers.into_iter().enumerate() {
        out.push_str(if index == 0 { start } else { "," });
        out.push_str(itoa::Buffer::new().format(number));
    }
    out.push_str(end);
}
