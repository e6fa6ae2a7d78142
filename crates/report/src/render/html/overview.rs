//! The first page: what to fix, then every kernel and file.

use std::cmp::Reverse;

use askama::Template;

use crate::Diff;
use crate::model::{
    Exclusion, File, Instance, Notes, Occupancy, Report, Side, Totals, arm_ratio, line_ratio,
};
use crate::render::mcdc::{self, Unshown};
use crate::render::words::{self, Finding, RankedSite, Stretch};

pub const SITES: usize = 8;
const STRETCHES: usize = 8;
const CONDITIONS: usize = 8;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    notes: &'a Notes,
    remarks: Vec<String>,
    sides: Vec<(Side, Totals)>,
    occupancy: Option<Occupancy>,
    sites: Vec<RankedSite<'a>>,
    never_run: Vec<NeverRun<'a>>,
    never_run_count: u64,
    has_mcdc: bool,
    unshown: Vec<Unshown<'a>>,
    excluded: Vec<(&'a File, &'a Exclusion)>,
    diff_remarks: Vec<String>,
    findings: Vec<Finding<'a>>,
    kernels: Vec<Kernel<'a>>,
    files: Vec<FileRow<'a>>,
}

struct NeverRun<'a> {
    file: &'a File,
    side: Side,
    stretch: Stretch,
    function: String,
    excerpt: String,
}

struct Kernel<'a> {
    file: &'a File,
    /// On its file's page.
    anchor: String,
    instance: &'a Instance,
    occupancy: Option<Occupancy>,
    totals: Totals,
}

struct FileRow<'a> {
    file: &'a File,
    side: Side,
    totals: Totals,
    occupancy: Option<Occupancy>,
}

pub fn render(report: &Report, diff: Option<&Diff>) -> String {
    let (never_run, never_run_count) = longest_never_run(report);
    let mut files = Vec::new();
    for file in &report.files {
        files.extend(file.sides().map(|(side, coverage)| {
            let occupancy = coverage.wave_work().occupancy();
            FileRow { file, side, totals: coverage.totals(), occupancy }
        }));
    }
    let overview = Overview {
        notes: &report.notes,
        remarks: words::remarks(report),
        sides: report.sides().into_iter().map(|side| (side, report.side_totals(side))).collect(),
        occupancy: report.wave_work().occupancy(),
        sites: words::worst_sites(report, SITES),
        never_run,
        never_run_count,
        has_mcdc: report.has_mcdc(),
        unshown: mcdc::all_unshown(report),
        excluded: report
            .files
            .iter()
            .flat_map(|file| file.excluded.iter().map(move |it| (file, it)))
            .collect(),
        diff_remarks: diff.map(words::diff_remarks).unwrap_or_default(),
        findings: diff.map(|diff| words::findings(report, diff)).unwrap_or_default(),
        kernels: kernels(report),
        files,
    };
    overview.to_string()
}

impl Overview<'_> {
    /// The length of a site's bar, as a percentage of the worst site's.
    fn bar_length(&self, ranked: &RankedSite) -> f64 {
        100.0 * ranked.share / self.sites[0].share
    }
}

/// The longest stretches, device code first, and how many there are in all.
fn longest_never_run(report: &Report) -> (Vec<NeverRun<'_>>, u64) {
    let mut all = words::all_never_run(report);
    all.sort_by_key(|(side, _, stretch)| (*side, Reverse(stretch.lines)));
    let longest = all.iter().take(STRETCHES).map(|&(side, file, stretch)| NeverRun {
        file,
        side,
        stretch,
        function: words::function_at(file.side(side), stretch.first),
        excerpt: words::excerpt(file, stretch.first),
    });
    (longest.collect(), all.len() as u64)
}

/// The kernel that loses most comes first.
fn kernels(report: &Report) -> Vec<Kernel<'_>> {
    let mut kernels = Vec::new();
    for file in &report.files {
        for function in &file.device.functions {
            for instance in function.instances.iter().filter(|instance| instance.kernel) {
                let (lines, branches) = (line_ratio(&instance.lines), arm_ratio(&instance.arms));
                let totals = Totals { lines, branches, ..Totals::default() };
                let anchor = match function.instances.len() {
                    1 => format!("L{}", function.start.line),
                    _ => super::anchor_of(instance),
                };
                let occupancy = function.occupancy_with_calls(instance);
                kernels.push(Kernel { file, anchor, instance, occupancy, totals });
            }
        }
    }
    kernels.sort_by_key(|kernel| Reverse(kernel.occupancy.map(|it| it.lost)));
    kernels
}
