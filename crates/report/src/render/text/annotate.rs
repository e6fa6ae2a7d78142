//! A source file with its counts in the margin.

use super::table::Align::{Left, Right};
use super::table::{Cell, Table};
use super::{BAD, BOLD, FAINT, MIDDLING};
use crate::assemble::some_of;
use crate::model::{Decision, File, Notes, Side, Tally, branches, shortened};
use crate::render::listing::{self, Row, Status};
use crate::render::mcdc::{Grid, letter};
use crate::render::words::{self, printable};
use crate::render::work;
use crate::source;

pub fn write(out: &mut String, file: &File, notes: &Notes) {
    let text = file.text();
    let source: Vec<&str> = text.iter().flat_map(|text| source::lines(text)).collect();
    *out += &format!("{BOLD}{}{BOLD:#}\n", printable(&file.name));
    write_rows(out, notes, &listing::file_rows(file, text.as_deref()), &source, &|line| {
        some_of(Vec::from_iter(words::tests_on(notes, file, line)))
    });
    for (side, function) in listing::shared_functions(file) {
        for instance in function.instances.iter().filter(|it| !it.lines.is_empty()) {
            let title =
                format!("{}: {} on {}", file.name, shortened(&instance.name()), instance.target);
            *out += &format!("{BOLD}{}{BOLD:#}\n", printable(&title));
            write_rows(out, notes, &listing::instance_rows(side, instance), &source, &|_| {
                String::new()
            });
        }
    }
}

/// `tests` names those that ran a line. They are shown wherever they change.
fn write_rows(
    out: &mut String,
    notes: &Notes,
    rows: &[Row],
    source: &[&str],
    tests: &dyn Fn(u32) -> String,
) {
    let mut last_tests = String::new();
    let mut table = Table::new(&[
        ("Line", Right),
        ("Host", Right),
        ("Lanes", Right),
        ("Waves", Right),
        ("Lanes a wave", Right),
        ("Full", Right),
        ("Instructions", Right),
        ("", Left),
        ("", Left),
    ])
    .worded(notes);
    let figures = |device: Option<&Tally>, host: Option<&Tally>| {
        let occupied = device.filter(|tally| tally.occupancy().is_some());
        let waves = occupied.and_then(Tally::waves).map(|waves| words::grouped(waves.visits));
        [
            count(host),
            count(device),
            Cell::plain(waves.unwrap_or_default()),
            Cell::plain(occupied.map(words::lanes_per_wave).unwrap_or_default()),
            Cell::plain(occupied.map(words::full_waves).unwrap_or_default()),
        ]
    };
    for row in rows {
        let mark = match row.status() {
            Status::NeverRun => Cell::styled("!", BAD),
            Status::Partial => Cell::styled("~", MIDDLING),
            Status::NoCode | Status::Run => Cell::plain(" "),
        };
        let text = source.get((row.number as usize).wrapping_sub(1)).unwrap_or(&"");
        let number = Cell::styled(row.number.to_string(), FAINT);
        let counts = figures(row.device.tally, row.host.tally);
        let instructions = Cell::plain(row.instructions.map(work::rounded).unwrap_or_default());
        table.push([&[number][..], &counts, &[instructions, mark, Cell::plain(text)]].concat());

        let indent = &text[..text.len() - text.trim_start().len()];
        let mut note = |text: &str| {
            let mut cells = vec![Cell::default(); 8];
            cells.push(Cell::styled(format!("{indent}{text}"), FAINT));
            table.push(cells);
        };
        let tests = tests(row.number);
        if !tests.is_empty() && tests != last_tests {
            note(&format!("^ tests from here on: {tests}"));
            last_tests = tests;
        }
        for (side, cells) in row.sides() {
            for arms in branches(cells.arms).filter(|arms| arms.iter().any(|it| it.tally.ran())) {
                let words::BranchWords { condition, arms } = words::branch(arms, text);
                let arms: Vec<_> =
                    arms.iter().map(|(name, tally)| notes.say(&describe(name, tally))).collect();
                let name =
                    if condition.is_empty() { "branch".into() } else { format!("`{condition}`") };
                note(&format!("^ {} {name}: {}", side.name(), arms.join("; ")));
            }
            cells.decisions.iter().flat_map(|it| grid_lines(it, side)).for_each(|it| note(&it));
        }
    }
    table.write(out, "");
    out.push('\n');
}

fn grid_lines(decision: &Decision, side: Side) -> Vec<String> {
    let (grid, ratio) = (Grid::of(decision), decision.ratio());
    let width =
        grid.rows.iter().map(|row| row.text.chars().count()).fold("outcome".len(), usize::max);
    let row = |name: &str, cells: Vec<String>, end: &str| {
        let pad = |(cell, (number, _)): (String, &(usize, _))| {
            format!(" {cell:>0$}", number.to_string().len() + 1)
        };
        let cells: String = cells.into_iter().zip(&grid.vectors).map(pad).collect();
        format!("  {name:width$}{cells}  {end}").trim_end().to_owned()
    };
    let more =
        if grid.unlisted > 0 { format!("and {} more", grid.unlisted) } else { String::new() };
    let mut lines =
        vec![format!("^ {} MC/DC: {} of {} conditions", side.name(), ratio.covered, ratio.total)];
    let is_reached = !grid.vectors.is_empty();
    lines.extend(
        is_reached.then(|| {
            row("vector", grid.vectors.iter().map(|it| it.0.to_string()).collect(), &more)
        }),
    );
    for it in &grid.rows {
        lines.push(row(it.text, it.values.iter().map(|it| it.0.into()).collect(), &it.verdict));
    }
    lines.extend(is_reached.then(|| {
        row(
            "outcome",
            grid.vectors.iter().map(|it| letter(Some(it.1.outcome)).into()).collect(),
            "",
        )
    }));
    lines
}

fn count(tally: Option<&Tally>) -> Cell {
    match tally {
        Some(tally) if tally.ran() || tally.is_unknown() => Cell::plain(words::count(tally)),
        Some(tally) if !tally.is_compiled() => Cell::styled("never compiled", BAD),
        Some(_) => Cell::styled("0", BAD),
        None => Cell::default(),
    }
}

fn describe(arm: &str, tally: &Tally) -> String {
    let taken = format!("{arm} {}", words::count(tally));
    match tally.occupancy() {
        Some(occupancy) => format!("{taken} at {:.1} a wave", occupancy.lanes_per_wave),
        None => taken,
    }
}
