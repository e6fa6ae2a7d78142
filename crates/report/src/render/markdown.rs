//! A summary for a pull request or a CI job's page.

use super::mcdc;
use super::words::{self, printable};
use crate::model::{Ratio, Report, Totals};

/// Keeps a comment under GitHub's limit of 65,536 characters, with names of a usual length.
const MOST_ROWS: usize = 50;

pub fn render(report: &Report) -> String {
    let mut out = String::from("## Coverage\n");
    for remark in report.notes.sampling_label().into_iter().chain(words::remarks(report)) {
        out += &format!("\n{}\n", escaped(&remark));
    }
    if report.files.is_empty() {
        out += &format!("\n{}\n", words::no_files(&report.notes));
    } else {
        write_table(&mut out, report);
    }
    let never_run = words::all_never_run(report).into_iter().map(|(side, file, stretch)| {
        let function = words::function_at(file.side(side), stretch.first);
        let within = if function.is_empty() { function } else { format!(", in {function}") };
        let never = if stretch.compiled { "" } else { ", never compiled" };
        format!("{}:{stretch} on the {}{within}{never}", file.name, side.name())
    });
    write_list(&mut out, "Never run", never_run.collect());
    let unshown = mcdc::all_unshown(report);
    let describe = |it: &mcdc::Unshown| {
        format!("{} on the {}: `{}` {}", it.place(), it.side.name(), it.text(), it.need())
    };
    write_items(&mut out, mcdc::TITLE, unshown.iter().map(describe).collect(), with_code);
    write_list(&mut out, "Excluded", words::exclusions(report));
    write_list(&mut out, "Not measured", report.notes.gaps());
    out
}

fn write_table(out: &mut String, report: &Report) {
    let cell = |ratio: Ratio| match ratio.total {
        0 => "-".into(),
        total => format!("{} ({}/{total})", words::percent(&ratio), ratio.covered),
    };
    let columns = 3 + usize::from(report.has_mcdc());
    let row = |name: &str, side: &str, totals: Totals| {
        let ratios =
            [totals.lines, totals.branches, totals.functions, totals.mcdc.unwrap_or_default()];
        format!("| {name} | {side} | {} |\n", ratios.map(cell)[..columns].join(" | "))
    };
    let headings = ["Lines", "Branches", "Functions", "MC/DC"][..columns].join(" | ");
    *out += &format!("\n| File | Side | {headings} |\n|---|---|{}\n", "--:|".repeat(columns));
    for side in report.sides() {
        *out += &row("**Total**", side.name(), report.side_totals(side));
    }
    let files = report.files.iter();
    let mut rows = Vec::from_iter(
        files.flat_map(|file| file.sides().map(move |(side, it)| (file, side, it.totals()))),
    );
    rows.sort_by_key(|(.., it)| std::cmp::Reverse(it.lines.total - it.lines.covered));
    for &(file, side, totals) in rows.iter().take(MOST_ROWS) {
        *out += &row(&escaped(&file.name), side.name(), totals);
    }
    write_rest(out, rows.len());
}

fn write_list(out: &mut String, title: &str, items: Vec<String>) {
    write_items(out, title, items, escaped);
}

fn write_items(out: &mut String, title: &str, items: Vec<String>, markup: fn(&str) -> String) {
    if !items.is_empty() {
        *out += &format!("\n### {title}\n\n");
        out.extend(items.iter().take(MOST_ROWS).map(|item| format!("- {}\n", markup(item))));
        write_rest(out, items.len());
    }
}

fn write_rest(out: &mut String, count: usize) {
    if count > MOST_ROWS {
        *out += &format!("\nAnd {} more.\n", count - MOST_ROWS);
    }
}

/// Keeps users' text from reading as Markdown or HTML.
fn escaped(text: &str) -> String {
    let escape = |it: char| ["\\`*_[]<>|#&~$!@".contains(it).then_some('\\'), Some(it)];
    printable(text).chars().flat_map(escape).flatten().collect()
}

/// The same, but what stands in backticks stays code, in which nothing is markup.
fn with_code(text: &str) -> String {
    let piece = |(index, text): (usize, &str)| match index % 2 {
        1 if !text.is_empty() => format!("`{}`", printable(text)),
        _ => escaped(text) + if text.is_empty() { " " } else { "" },
    };
    text.split('`').enumerate().map(piece).collect()
}
