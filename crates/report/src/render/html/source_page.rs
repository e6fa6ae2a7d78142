//! A source file with its counts, bars and divergence sites.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use askama::Template;

use crate::highlight::{Class, Highlighter};
use crate::model::{
    Cause, DivergenceSite, Exclusion, File, Function, Instance, Loss, Notes, Occupancy, Report,
    Side, Tally, branches, line_ratio, on_line,
};
use crate::render::listing::{self, Row, Status};
use crate::render::mcdc::{self, Grid};
use crate::render::words::{self, BranchWords, Finding};
use crate::render::work;
use crate::source::{self, SourceState};

/// A line names so many of the tests that ran it.
const MOST_TESTS: usize = 200;
/// A longer list of instances starts folded.
const MOST_UNFOLDED: usize = 4;

#[derive(Template)]
#[template(path = "source.html")]
struct Page<'a> {
    notes: &'a Notes,
    file: &'a File,
    listing: Listing<'a>,
}

#[derive(Template)]
#[template(path = "listing.html", whitespace = "suppress")]
struct Listing<'a> {
    code: &'a Code<'a>,
    rows: Vec<Row<'a>>,
    /// The listing of an instance has no anchors, sites or instances of its own.
    is_whole_file: bool,
    has_device: bool,
    has_waves: bool,
    has_work: bool,
    has_host: bool,
}

/// What all listings of one file share.
struct Code<'a> {
    notes: &'a Notes,
    file: &'a File,
    lines: Vec<SourceLine<'a>>,
    /// The highest count of each side, which gets the longest heat bar.
    hottest: [u64; 2],
    /// A site that costs less gets no note: below 1% of the file's loss, it would only distract.
    notable_loss: Loss,
    scale: Scale,
    /// The functions with several instances, by their last line.
    shared: BTreeMap<u32, Vec<(Side, &'a Function)>>,
    tests: TestGroups<'a>,
    /// What has changed since the baseline, by line.
    findings: BTreeMap<u32, Vec<&'a Finding<'a>>>,
}

/// Most lines were run by the same tests as some other.
#[derive(Default)]
struct TestGroups<'a> {
    groups: Vec<BTreeSet<&'a str>>,
    /// By line.
    group_of: BTreeMap<u32, usize>,
}

impl<'a> TestGroups<'a> {
    fn of(notes: &'a Notes, file: &File) -> Self {
        let (mut this, mut known) = (Self::default(), BTreeMap::new());
        let lines = file.sides().flat_map(|(_, it)| it.tests.chunk_by(|a, b| a.0 == b.0));
        for line in lines.map(|tests| tests[0].0) {
            let tests =
                Vec::from_iter(Side::BOTH.into_iter().flat_map(|it| file.side(it).tests_on(line)));
            let group = known.entry(tests).or_insert_with(|| {
                this.groups.push(words::tests_on(notes, file, line));
                this.groups.len() - 1
            });
            this.group_of.insert(line, *group);
        }
        this
    }
}

struct SourceLine<'a> {
    text: &'a str,
    tokens: Vec<(Class, usize)>,
}

struct Piece<'a> {
    text: &'a str,
    class: &'static str,
    never_run: bool,
}

/// What a page needs to know of the other files.
#[derive(Clone, Copy)]
pub struct Scale {
    /// Of the last site that the overview links to, which must have its note.
    least_ranked: Loss,
    instructions: u64,
    /// Those of the hottest line.
    most_instructions: u64,
}

impl Scale {
    pub fn of(report: &Report) -> Self {
        let last = report.ranked_sites().get(super::overview::SITES - 1).map(|it| it.1.lost);
        let lines = report.files.iter().flat_map(|file| &file.device.instructions);
        Self {
            least_ranked: last.unwrap_or_default(),
            instructions: report.instructions(),
            most_instructions: lines.map(|it| it.1).max().unwrap_or(0),
        }
    }
}

pub fn render(
    out: &mut String,
    report: &Report,
    file: &File,
    all_findings: &[Finding],
    scale: Scale,
) {
    let text = file.text();
    let mut highlighter = Highlighter::for_file(&file.name);
    let lines = text.iter().flat_map(|text| source::lines(text));
    let lines = lines.map(|text| SourceLine { text, tokens: highlighter.line(text) }).collect();
    let hottest = |side| file.side(side).lines.iter().map(|line| line.tally.hits()).max();
    let hottest = Side::BOTH.map(|side| hottest(side).unwrap_or(0));
    let mut shared: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for (side, function) in listing::shared_functions(file) {
        shared.entry(function.last_line).or_default().push((side, function));
    }
    let mut loss = Loss::default();
    file.device.sites.iter().for_each(|site| loss += site.lost);
    let any_loss = Loss { instructions: scale.instructions.min(1), slots: 0 };
    let notable_loss = loss.part(0.01).min(scale.least_ranked).max(any_loss);
    let mut findings = BTreeMap::<u32, Vec<_>>::new();
    for finding in all_findings.iter().filter(|it| it.file.path == file.path) {
        (finding.line..=finding.last_line)
            .filter(|&line| file.sides().any(|it| it.1.line(line).is_some()))
            .for_each(|line| findings.entry(line).or_default().push(finding));
    }
    let tests = TestGroups::of(&report.notes, file);
    let code = Code {
        file,
        lines,
        hottest,
        notable_loss,
        scale,
        shared,
        tests,
        findings,
        notes: &report.notes,
    };
    let listing = Listing::new(&code, listing::file_rows(file, text.as_deref()), true);
    Page { notes: &report.notes, file, listing }.render_into(out).expect("a string takes any text");
}

impl<'a> Listing<'a> {
    fn new(code: &'a Code<'a>, rows: Vec<Row<'a>>, is_whole_file: bool) -> Self {
        let device = || rows.iter().filter_map(|row| row.device.tally);
        Self {
            code,
            is_whole_file,
            has_device: device().next().is_some(),
            has_waves: device().any(|tally| tally.occupancy().is_some()),
            has_work: rows.iter().any(|row| row.instructions.is_some()),
            has_host: rows.iter().any(|row| row.host.tally.is_some()),
            rows,
        }
    }

    /// As HTML. A template cannot hold itself.
    fn instance(&self, side: &Side, instance: &'a Instance) -> String {
        Self::new(self.code, listing::instance_rows(*side, instance), false).to_string()
    }

    fn margin_columns(&self) -> usize {
        let optional =
            [self.has_device, self.has_waves, self.has_work, self.has_host, self.has_tests()];
        1 + optional.into_iter().map(usize::from).sum::<usize>()
    }

    fn has_tests(&self) -> bool {
        self.is_whole_file && !self.code.tests.groups.is_empty()
    }

    fn exclusions(&self, row: &Row) -> &'a [Exclusion] {
        on_line(&self.code.file.excluded, row.number, |it| it.line)
    }

    fn sites(&self, row: &Row) -> Vec<&'a DivergenceSite> {
        let sites = self.code.file.device.sites_on(row.number).iter();
        sites.filter(|site| self.is_whole_file && site.lost >= self.code.notable_loss).collect()
    }

    fn functions_ending(&self, row: &Row) -> &'a [(Side, &'a Function)] {
        let functions = self.code.shared.get(&row.number).filter(|_| self.is_whole_file);
        functions.map_or(&[], Vec::as_slice)
    }

    fn findings(&self, row: &Row) -> &[&'a Finding<'a>] {
        self.code
            .findings
            .get(&row.number)
            .filter(|_| self.is_whole_file)
            .map_or(&[], Vec::as_slice)
    }

    fn text(&self, line: u32) -> &'a str {
        self.code.lines.get((line as usize).wrapping_sub(1)).map_or("", |line| line.text)
    }

    /// The branches on a line that were reached, each with its side.
    fn reached_branches(&self, row: &Row<'a>) -> Vec<(Side, BranchWords<'a>)> {
        let sides = row.sides().into_iter();
        let all =
            sides.flat_map(|(side, cells)| branches(cells.arms).map(move |arms| (side, arms)));
        let reached = all.filter(|(_, arms)| arms.iter().any(|arm| arm.tally.ran()));
        reached.map(|(side, arms)| (side, words::branch(arms, self.text(row.number)))).collect()
    }

    fn tooltip(&self, occupancy: &Occupancy) -> String {
        let causes = [
            (occupancy.lost_to_branches, "to branches"),
            (occupancy.lost_to_launch, "to the launch's shape"),
            (occupancy.lost_to_caller, "before the call"),
        ];
        let mut text = format!("{} of waves were full.", words::share(occupancy.full_share));
        for (lost, cause) in causes.into_iter().filter(|(lost, _)| *lost > 0) {
            text += &format!(" {} lost {cause}.", words::counted(lost, "slot"));
        }
        self.code.notes.say(&text)
    }

    fn explanation(&self, site: &DivergenceSite) -> String {
        let mut text = String::from(match site.cause {
            Cause::Launch => "The kernel starts with partial waves",
            Cause::Caller => "Lanes are already idle when this is called",
            Cause::Branch => "Waves thin out here",
        });
        if site.tally.occupancy().is_some() {
            let (lanes, full) =
                (words::lanes_per_wave(&site.tally), words::full_waves(&site.tally));
            text += &format!(": {lanes} lanes a wave, {full} of waves full");
        }
        let cost = [words::cost(site.lost, self.code.scale.instructions), words::call_path(site)];
        let advice = words::advice(self.code.notes, site, self.text(site.line));
        format!(
            "{}. It {}. {advice}",
            self.code.notes.say(&text),
            cost.join(", ").trim_end_matches(", ")
        )
    }

    /// A line's share of all instructions, and from 0 to 100 its part of the hottest line's.
    fn work(&self, instructions: u64) -> (String, u32) {
        let Scale { instructions: all, most_instructions: most, .. } = self.code.scale;
        let of = |whole: u64| instructions as f64 / whole as f64;
        (words::share(of(all)), (100.0 * of(most)) as u32)
    }

    /// From 0 to 100, on a logarithmic scale.
    fn heat(&self, side: Side, tally: &Tally) -> u32 {
        let hottest = self.code.hottest[side as usize];
        let is_counted = tally.lanes().is_some();
        let heat = 100.0 * (tally.hits() as f64).ln_1p() / (hottest as f64).ln_1p();
        if is_counted { heat as u32 } else { 0 }
    }

    /// The line's tokens, cut where a part that never ran starts or ends.
    fn pieces(&self, row: &Row) -> Vec<Piece<'a>> {
        let Some(line) = self.code.lines.get((row.number as usize).wrapping_sub(1)) else {
            return Vec::new();
        };
        let never_run = self.never_run_columns(row, line.text);
        let mut pieces = Vec::with_capacity(line.tokens.len());
        let mut start = 0;
        if never_run.is_empty() {
            pieces.extend(line.tokens.iter().map(|&(class, end)| {
                let text = &line.text[std::mem::replace(&mut start, end)..end];
                Piece { text, class: class.css(), never_run: false }
            }));
            return pieces;
        }
        for &(class, token_end) in &line.tokens {
            while start < token_end {
                let edges = never_run.iter().flat_map(|range| [range.start, range.end]);
                let end = edges.filter(|&edge| edge > start).fold(token_end, usize::min);
                let never_run = never_run.iter().any(|range| range.contains(&start));
                pieces.push(Piece { text: &line.text[start..end], class: class.css(), never_run });
                start = end;
            }
        }
        pieces
    }

    /// The byte ranges that never ran, on a line that did.
    fn never_run_columns(&self, row: &Row, text: &str) -> Vec<Range<usize>> {
        let offset = |column: u32| text.floor_char_boundary(column.saturating_sub(1) as usize);
        let mut ranges = Vec::new();
        for (side, cells) in row.sides() {
            if !self.is_whole_file || !cells.tally.is_some_and(Tally::ran) {
                continue;
            }
            for region in self.code.file.side(side).regions_from(row.number) {
                let (start, end) = (region.place.start, region.place.end);
                if !region.in_macro && !region.tally.ran() {
                    let end = if end.line == start.line { offset(end.column) } else { text.len() };
                    ranges.push(offset(start.column)..end);
                }
            }
        }
        ranges
    }
}

fn status_class(row: &Row) -> &'static str {
    match row.status() {
        Status::NoCode => "",
        Status::Run => "run",
        Status::Partial if row.idle_side().is_some() => "missed one-side",
        Status::Partial => "partial",
        Status::NeverRun => "missed",
    }
}
