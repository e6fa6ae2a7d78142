//! The first page: what to fix, then every kernel and file.

use std::cmp::Reverse;

use askama::Template;

use crate::Diff;
use crate::model::{
    Exclusion, File, Notes, Occupancy, Report, Side, Totals, arm_ratio, line_ratio,
};
use crate::render::mcdc::{self, Unshown};
use crate::render::words::{self, Finding, RankedSite, Stretch};
use crate::render::work::{self, HotLine};

pub const SITES: usize = 8;
const HOT_LINES: usize = 8;
const STRETCHES: usize = 8;
const CONDITIONS: usize = 8;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    notes: &'a Notes,
    remarks: Vec<String>,
    sides: Vec<(Side, Totals)>,
    occupancy: Option<Occupancy>,
    legend: String,
    /// 0 in a report without weights.
    instructions: u64,
    hot_lines: Vec<HotLine<'a>>,
    sites: Vec<RankedSite<'a>>,
    never_run: Vec<NeverRun<'a>>,
    never_run_count: u64,
    has_mcdc: bool,
    unshown: Vec<Unshown<'a>>,
    excluded: Vec<(&'a File, &'a Exclusion)>,
    diff_remarks: Vec<String>,
    findings: Vec<Finding<'a>>,
    kernels: Vec<KernelRow<'a>>,
    files: Vec<FileRow<'a>>,
}

struct NeverRun<'a> {
    file: &'a File,
    side: Side,
    stretch: Stretch,
    function: String,
    excerpt: String,
}

struct KernelRow<'a> {
    kernel: work::Kernel<'a>,
    /// On its file's page.
    anchor: String,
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
    let totals_of = |side| files.iter().filter(|it| it.side == side).map(|it| it.totals).sum();
    let overview = Overview {
        notes: &report.notes,
        remarks: words::remarks(report),
        sides: report.sides().into_iter().map(|side| (side, totals_of(side))).collect(),
        occupancy: report.wave_work().occupancy(),
        legend: words::legend(report),
        instructions: report.instructions(),
        hot_lines: work::hot_lines(report, HOT_LINES),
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
        kernels: work::kernels(report).into_iter().map(kernel_row).collect(),
        files,
    };
    overview.to_string()
}

impl Overview<'_> {
    /// The length of a site's bar, as a percentage of the worst site's.
    fn bar_length(&self, ranked: &RankedSite) -> f64 {
        100.0 * ranked.share / self.sites[0].share.max(f64::MIN_POSITIVE)
    }

    fn has_launches(&self) -> bool {
        self.kernels.iter().any(|it| it.kernel.instance.launches.is_some_and(|it| it > 0))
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

fn kernel_row(kernel: work::Kernel) -> KernelRow {
    let work::Kernel { function, instance, .. } = kernel;
    let (lines, branches) = (line_ratio(&instance.lines), arm_ratio(&instance.arms));
    let anchor = match function.instances.len() {
        1 => format!("L{}", function.start.line),
        _ => super::anchor_of(instance),
    };
    KernelRow { kernel, anchor, totals: Totals { lines, branches, ..Totals::default() } }
}
