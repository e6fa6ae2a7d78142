//! A source file with its counts in the margin.

use super::table::Align::{Left, Right};
use super::table::{Cell, Table};
use super::{BAD, BOLD, FAINT, MIDDLING};
use crate::model::{File, Tally, branches};
use crate::render::listing::{self, Row, Status};
use crate::render::words::{self, printable};
use crate::source;

pub fn write(out: &mut String, file: &File) {
    let text = file.text();
    let source: Vec<&str> = text.iter().flat_map(|text| source::lines(text)).collect();
    *out += &format!("{BOLD}{}{BOLD:#}\n", printable(&file.name));
    write_rows(out, &listing::file_rows(file, text.as_deref()), &source);
    for (side, function) in listing::shared_functions(file) {
        for instance in function.instances.iter().filter(|it| !it.lines.is_empty()) {
            let title = format!("{}: {} on {}", file.name, instance.name(), instance.target);
            *out += &format!("{BOLD}{}{BOLD:#}\n", printable(&title));
            write_rows(out, &listing::instance_rows(side, instance), &source);
        }
    }
}

fn write_rows(out: &mut String, rows: &[Row], source: &[&str]) {
    let mut table = Table::new(&[
        ("Line", Right),
        ("Host", Right),
        ("Lanes", Right),
        ("Waves", Right),
        ("Lanes a wave", Right),
        ("Full", Right),
        ("", Left),
        ("", Left),
    ]);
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
        table.push([&[number][..], &counts, &[mark, Cell::plain(text)]].concat());

        let indent = &text[..text.len() - text.trim_start().len()];
        for (side, cells) in row.sides() {
            for arms in branches(cells.arms).filter(|arms| arms.iter().any(|it| it.tally.ran())) {
                let arms: Vec<_> = arms.iter().map(describe).collect();
                let mut cells = vec![Cell::default(); 7];
                let note = format!("{indent}^ {} branch: {}", side.name(), arms.join("; "));
                cells.push(Cell::styled(note, FAINT));
                table.push(cells);
            }
        }
    }
    table.write(out, "");
    out.push('\n');
}

fn count(tally: Option<&Tally>) -> Cell {
    match tally {
        Some(tally) if tally.ran() || tally.is_unknown() => Cell::plain(words::count(tally)),
        Some(_) => Cell::styled("0", BAD),
        None => Cell::default(),
    }
}

fn describe(arm: &crate::model::Arm) -> String {
    let taken = format!("{} {}", words::arm(arm), words::count(&arm.tally));
    match arm.tally.occupancy() {
        Some(occupancy) => format!("{taken} at {:.1} a wave", occupancy.lanes_per_wave),
        None => taken,
    }
}
