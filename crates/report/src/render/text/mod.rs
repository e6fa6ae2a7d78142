//! Text for a terminal. It is always styled here; whoever prints it strips the styles for a file.

mod annotate;
mod rankings;
mod table;

use anstyle::{AnsiColor, Style};
use table::Align::{Left, Right};
use table::{Cell, Table};

use super::mcdc;
use super::words::{self, printable};
use crate::Diff;
use crate::model::{Ratio, Report, Side, Tally, Totals};

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const MIDDLING: Style = AnsiColor::Yellow.on_default();
const BAD: Style = AnsiColor::Red.on_default();

/// How many entries a list may have.
struct Limits {
    files: usize,
    never_run: usize,
    /// Of kernels, of hot lines and of divergence sites.
    ranked: usize,
    unmeasured: usize,
}

pub fn render(report: &Report, diff: Option<&Diff>, annotated: bool) -> String {
    let mut out = String::new();
    if annotated {
        report.files.iter().for_each(|file| annotate::write(&mut out, file, &report.notes));
    }
    write_sections(
        &mut out,
        report,
        &Limits { files: usize::MAX, never_run: usize::MAX, ranked: 10, unmeasured: usize::MAX },
    );
    let mut excluded = Table::new(&[("", Left)]);
    words::exclusions(report).iter().for_each(|it| excluded.push([Cell::plain(it)]));
    write_section(&mut out, "Excluded", &excluded);
    if let Some(diff) = diff {
        write_diff(&mut out, report, diff);
    }
    out
}

/// The few lines that follow a program's own output.
pub fn summary(report: &Report) -> String {
    let mut out = String::new();
    write_sections(&mut out, report, &Limits { files: 8, never_run: 5, ranked: 3, unmeasured: 5 });
    for warning in &report.notes.warnings {
        out += &format!("lanecount: warning: {}\n", printable(warning));
    }
    out
}

fn write_sections(out: &mut String, report: &Report, limits: &Limits) {
    if let Some(label) = report.notes.sampling_label() {
        *out += &format!("{MIDDLING}{label}{MIDDLING:#}\n\n");
    }
    if report.files.is_empty() {
        *out += &format!("{}\n", words::no_files(&report.notes));
    } else {
        coverage_table(report, limits.files).write(out, "");
    }
    for remark in words::remarks(report) {
        *out += &format!("{FAINT}{}{FAINT:#}\n", printable(&remark));
    }
    write_section(out, "Never run", &never_run_table(report, limits.never_run));
    write_section(out, mcdc::TITLE, &unshown_table(report, limits.never_run));
    write_section(out, "Kernels", &rankings::kernels(report, limits.ranked));
    write_section(out, "Hot lines", &rankings::hot_lines(report, limits.ranked));
    let divergence = rankings::divergence(report, limits.ranked);
    write_section(out, "Worst divergence", &divergence);
    if !divergence.is_empty() {
        for ranked in words::worst_sites(report, 1) {
            let (name, advice) = (
                printable(&ranked.file.name),
                words::advice(&report.notes, ranked.site, &ranked.excerpt),
            );
            *out += &format!("  For {name}:{}: {advice}\n", ranked.site.line);
        }
        *out += &format!("  {FAINT}{}{FAINT:#}\n", words::legend(report));
    }
    let mut gaps = Table::new(&[("", Left)]);
    let unmeasured = report.notes.unmeasured();
    let (listed, rest) = unmeasured.split_at(unmeasured.len().min(limits.unmeasured));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    let rows = listed.iter().chain(&more).chain(&report.notes.missing);
    rows.for_each(|gap| gaps.push([Cell::plain(gap)]));
    write_section(out, "Not measured", &gaps);
}

fn write_section(out: &mut String, title: &str, table: &Table) {
    if !table.is_empty() {
        *out += &format!("\n{BOLD}{title}{BOLD:#}\n");
        table.write(out, "  ");
    }
}

/// With more than `max_files` files, only the totals.
fn coverage_table(report: &Report, max_files: usize) -> Table {
    let mut columns = vec![("File", Left), ("Side", Left)];
    for heading in ["Lines", "Branches", "Regions", "Functions", "MC/DC"] {
        columns.extend([(heading, Right), ("", Right)]);
    }
    columns.push(("Busy lanes", Right));
    let mut table = Table::new(&columns).worded(&report.notes);
    let mut add = |name: Cell, side: &str, totals: Totals, work: Tally| {
        let mut row = vec![name, Cell::plain(side)];
        let ratios = [
            totals.lines,
            totals.branches,
            totals.regions,
            totals.functions,
            totals.mcdc.unwrap_or_default(),
        ];
        row.extend(ratios.iter().flat_map(ratio_cells));
        row.push(
            work.occupancy()
                .map(|it| graded(words::share(it.share()), it.share()))
                .unwrap_or_default(),
        );
        table.push(row);
    };

    if report.files.len() <= max_files {
        for file in &report.files {
            for (side, coverage) in file.sides() {
                let work = coverage.wave_work();
                add(Cell::plain(&file.name), side.name(), coverage.totals(), work);
            }
        }
    }
    let (sides, total) = (report.sides(), Cell::styled("Total", BOLD));
    for &side in sides.iter().filter(|_| report.files.len() > 1) {
        let work = if side == Side::Device { report.wave_work() } else { Tally::NEVER_COMPILED };
        add(total.clone(), side.name(), report.side_totals(side), work);
    }
    if sides.len() > 1 {
        add(total, "both", report.totals(), Tally::NEVER_COMPILED);
    }
    table
}

fn ratio_cells(ratio: &Ratio) -> [Cell; 2] {
    let Some(percent) = ratio.percent() else { return Default::default() };
    let fraction = format!("{}/{}", ratio.covered, ratio.total);
    [graded(words::percent(ratio), percent / 100.0), Cell::styled(fraction, FAINT)]
}

fn graded(text: String, share: f64) -> Cell {
    let style = match share {
        0.9.. => GOOD,
        0.5.. => MIDDLING,
        _ => BAD,
    };
    Cell::styled(text, style)
}

fn never_run_table(report: &Report, limit: usize) -> Table {
    let rows = words::all_never_run(report);
    let mut table = Table::new(&[("", Left); 4]);
    for (side, file, stretch) in rows.iter().take(limit) {
        let function = file.side(*side).function_at(stretch.first);
        table.push([
            Cell::styled(format!("{}:{stretch}", file.name), BAD),
            Cell::plain(side.name()),
            Cell::plain(stretch.why()),
            Cell::plain(function.map(|it| format!("in {}", it.label())).unwrap_or_default()),
        ]);
    }
    if rows.len() > limit {
        let more = Cell::styled(format!("and {} more", rows.len() - limit), FAINT);
        table.push([more, Cell::default(), Cell::default(), Cell::default()]);
    }
    table
}

fn unshown_table(report: &Report, limit: usize) -> Table {
    let all = mcdc::all_unshown(report);
    let mut table = Table::new(&[("", Left); 4]);
    for it in all.iter().take(limit) {
        let (place, need) = (Cell::styled(it.place(), MIDDLING), Cell::styled(it.need(), FAINT));
        table.push([place, Cell::plain(it.side.name()), Cell::plain(it.text()), need]);
    }
    if all.len() > limit {
        let more = Cell::styled(format!("and {} more", all.len() - limit), FAINT);
        table.push([more, Cell::default(), Cell::default(), Cell::default()]);
    }
    table
}

fn write_diff(out: &mut String, report: &Report, diff: &Diff) {
    *out += &format!("\n{BOLD}Since the baseline{BOLD:#}\n");
    for remark in words::diff_remarks(diff) {
        *out += &format!("  {remark}\n");
    }
    let mut table = Table::new(&[("", Left); 2]);
    for finding in words::findings(report, diff) {
        let place = format!("{}:{}", finding.file.name, finding.lines);
        let style = if finding.is_worse { BAD } else { GOOD };
        table.push([Cell::styled(place, style), Cell::plain(finding.what)]);
    }
    table.write(out, "  ");
}
