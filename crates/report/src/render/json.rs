//! JSON. These types are the schema that `docs/reports.md` describes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lanecount_profile::device::{NotMeasured, Vector};
use serde::{Serialize, Serializer};

use crate::Diff;
use crate::model::{self, Arm, Cause, Coverage, Need, Report, Side, Tally, Totals, branches};
use crate::source::SourceState;

/// Rises only when a field goes or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    targets: &'a BTreeSet<String>,
    optimised: bool,
    emulated: bool,
    changed_since: Option<&'a str>,
    sampled_one_in: Option<u64>,
    not_measured: &'a BTreeSet<NotMeasured>,
    missing: &'a BTreeSet<String>,
    warnings: &'a [String],
    left_out: Option<&'a BTreeSet<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<Test<'a>>,
    totals: SideTotals,
    #[serde(serialize_with = "one_at_a_time")]
    files: &'a [model::File],
    instructions: Option<Instructions>,
    divergence: Vec<Site>,
    causes: Vec<Site>,
    diff: Option<&'a Diff>,
}

#[derive(Serialize)]
struct Instructions {
    total: u64,
    wasted: u64,
    machine_code: bool,
    lines: Vec<HotLine>,
}

#[derive(Serialize)]
struct HotLine {
    path: String,
    line: u32,
    instructions: u64,
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    command: &'a str,
    case: Option<&'a str>,
}

#[derive(Serialize)]
struct SideTotals {
    device: Totals,
    host: Totals,
    both: Totals,
}

#[derive(Serialize)]
struct File<'a> {
    path: String,
    source: SourceState,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    excluded: &'a [crate::model::Exclusion],
    totals: SideTotals,
    lines: Vec<Line>,
    branches: Vec<Branch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decisions: Option<Vec<Decision<'a>>>,
    regions: Vec<Region>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Counts {
    covered: bool,
    lanes: Option<u64>,
    waves: Option<u64>,
    full_waves: Option<u64>,
    lost_slots: Option<LostSlots>,
}

#[derive(Default, Serialize)]
struct LostSlots {
    total: u64,
    launch: u64,
    caller: u64,
    branch: u64,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    side: Side,
    compiled: bool,
    #[serde(flatten)]
    counts: Counts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<u32>,
}

#[derive(Serialize)]
struct Branch {
    line: u32,
    column: Option<u32>,
    side: Side,
    arms: Vec<BranchArm>,
}

#[derive(Serialize)]
struct BranchArm {
    arm: u32,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct Decision<'a> {
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    side: Side,
    conditions: Vec<Condition<'a>>,
    vectors: Vec<Values>,
}

#[derive(Serialize)]
struct Condition<'a> {
    text: &'a str,
    constant: bool,
    covered: bool,
    pair: Option<[usize; 2]>,
    needs: Vec<Values>,
}

#[derive(Serialize)]
struct Values {
    values: Vec<Option<bool>>,
    outcome: bool,
}

#[derive(Serialize)]
struct Region {
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    side: Side,
    in_macro: bool,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct Function<'a> {
    name: String,
    line: u32,
    end_line: u32,
    side: Side,
    #[serde(flatten)]
    counts: Counts,
    instances: Vec<Instance<'a>>,
}

#[derive(Serialize)]
struct Instance<'a> {
    name: String,
    symbol: &'a str,
    target: &'a str,
    kernel: bool,
    compiled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    launches: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<u64>,
    #[serde(flatten)]
    counts: Counts,
    lines: Vec<Line>,
    branches: Vec<Branch>,
}

#[derive(Serialize)]
struct Site {
    path: String,
    line: u32,
    cause: Cause,
    cost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    wasted: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<String>,
    #[serde(flatten)]
    counts: Counts,
}

pub fn render(report: &Report, diff: Option<&Diff>) -> String {
    let instructions = instructions(report);
    let site = |(file, site): (&model::File, &model::DivergenceSite)| Site {
        path: file.path.to_string_lossy().into(),
        line: site.line,
        cause: site.cause,
        cost: site.lost.slots,
        wasted: instructions.is_some().then_some(site.lost.instructions),
        calls: site.through.clone(),
        counts: counts(&site.tally, Side::Device),
    };
    let mut own_sites = report.ranked(|it| &it.own_sites);
    own_sites.sort_by_key(|(file, it)| (Reverse(it.lost.slots), &file.path, it.line, it.cause));
    let notes = &report.notes;
    let tests = notes.tests.iter().map(|test| Test {
        name: test.name(),
        command: &test.command,
        case: Some(&*test.case).filter(|case| !case.is_empty()),
    });
    let document = Document {
        tests: tests.collect(),
        version: VERSION,
        targets: &notes.targets,
        optimised: notes.optimised,
        emulated: notes.emulated,
        changed_since: notes.changed_since.as_deref(),
        sampled_one_in: notes.sampled_one_in(),
        not_measured: &notes.not_measured,
        missing: &notes.missing,
        warnings: &notes.warnings,
        left_out: notes.left_out.as_ref(),
        totals: SideTotals {
            device: report.side_totals(Side::Device),
            host: report.side_totals(Side::Host),
            both: report.totals(),
        },
        files: &report.files,
        divergence: own_sites.into_iter().map(site).collect(),
        causes: report.ranked_sites().into_iter().map(site).collect(),
        instructions,
        diff,
    };
    serde_json::to_string(&document).expect("every key is a string") + "\n"
}

fn instructions(report: &Report) -> Option<Instructions> {
    let line = |(file, line, instructions): (&model::File, u32, u64)| HotLine {
        path: file.path.to_string_lossy().into(),
        line,
        instructions,
    };
    let sites = report.files.iter().flat_map(|file| &file.device.sites);
    Some(Instructions {
        total: Some(report.instructions()).filter(|&it| it > 0)?,
        wasted: sites.fold(0, |sum, site| sum.saturating_add(site.lost.instructions)),
        machine_code: !report.notes.guesses_weights,
        lines: super::work::ranked_lines(report).into_iter().map(line).collect(),
    })
}

fn one_at_a_time<S: Serializer>(files: &[model::File], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(files.iter().map(file))
}

fn file(file: &model::File) -> File<'_> {
    let mut json = File {
        path: file.path.to_string_lossy().into(),
        source: file.source,
        excluded: &file.excluded,
        totals: SideTotals {
            device: file.device.totals(),
            host: file.host.totals(),
            both: file.combined().totals(),
        },
        lines: Vec::new(),
        branches: Vec::new(),
        decisions: None,
        regions: Vec::new(),
        functions: Vec::new(),
    };
    for (side, coverage) in file.sides() {
        let with_tests =
            |line: Line| Line { tests: coverage.tests_on(line.line).collect(), ..line };
        json.lines.extend(lines(&coverage.lines, side).into_iter().map(with_tests));
        if coverage.has_mcdc {
            let decisions = coverage.decisions.iter().map(|it| decision(it, side));
            json.decisions.get_or_insert_default().extend(decisions);
        }
        json.branches.extend(branch_list(&coverage.arms, side));
        json.regions.extend(regions(coverage, side));
        json.functions.extend(coverage.functions.iter().map(|it| function(it, side)));
    }
    json.lines.sort_by_key(|line| line.line);
    json
}

fn counts(tally: &Tally, side: Side) -> Counts {
    let waves = tally.waves().filter(|_| side == Side::Device);
    let lost = tally.occupancy().map(|occupancy| LostSlots {
        total: occupancy.lost,
        launch: occupancy.lost_to_launch,
        caller: occupancy.lost_to_caller,
        branch: occupancy.lost_to_branches,
    });
    Counts {
        covered: tally.ran(),
        lanes: tally.lanes(),
        waves: waves.map(|waves| waves.visits),
        full_waves: waves.map(|waves| waves.full),
        lost_slots: waves.map(|_| lost.unwrap_or_default()),
    }
}

fn lines(lines: &[model::Line], side: Side) -> Vec<Line> {
    let line = |model::Line { number, tally }: &_| Line {
        line: *number,
        side,
        compiled: tally.is_compiled(),
        counts: counts(tally, side),
        tests: Vec::new(),
    };
    lines.iter().map(line).collect()
}

fn branch_list(arms: &[Arm], side: Side) -> Vec<Branch> {
    let arm = |arm: &Arm| BranchArm { arm: arm.index, counts: counts(&arm.tally, side) };
    let branch = |arms: &[Arm]| Branch {
        line: arms[0].place.start.line,
        column: Some(arms[0].place.start.column).filter(|&column| column > 0),
        side,
        arms: arms.iter().map(arm).collect(),
    };
    branches(arms).map(branch).collect()
}

fn decision(decision: &model::Decision, side: Side) -> Decision<'_> {
    let values = |vector: &Vector| Values {
        values: (0..decision.conditions.len()).map(|index| vector.value(index)).collect(),
        outcome: vector.outcome,
    };
    let conditions = decision.conditions.iter().map(|it| Condition {
        text: &it.text,
        constant: it.is_constant,
        covered: it.pair.is_some(),
        pair: it.pair,
        needs: Vec::new(),
    });
    let mut conditions: Vec<_> = conditions.collect();
    for index in decision.unshown() {
        conditions[index].needs = match decision.need(index) {
            Need::One(vector, _) => vec![values(&vector)],
            Need::Two(vectors) => vectors.iter().map(values).collect(),
            Need::Impossible => Vec::new(),
        };
    }
    let model::Place { start, end, .. } = decision.place;
    Decision {
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
        side,
        conditions,
        vectors: decision.vectors.iter().map(values).collect(),
    }
}

fn regions(coverage: &Coverage, side: Side) -> impl Iterator<Item = Region> {
    coverage.regions.iter().map(move |model::Region { place, in_macro, tally }| Region {
        line: place.start.line,
        column: place.start.column,
        end_line: place.end.line,
        end_column: place.end.column,
        side,
        in_macro: *in_macro,
        counts: counts(tally, side),
    })
}

fn function(function: &model::Function, side: Side) -> Function<'_> {
    let instances = function.instances.iter().map(|instance| Instance {
        name: instance.name(),
        symbol: &instance.symbol,
        target: &instance.target,
        kernel: instance.kernel,
        compiled: instance.entry.is_compiled(),
        launches: instance.launches,
        instructions: Some(instance.instructions).filter(|&it| it > 0),
        counts: counts(&instance.entry, side),
        lines: lines(&instance.lines, side),
        branches: branch_list(&instance.arms, side),
    });
    Function {
        name: function.name(),
        line: function.start.line,
        end_line: function.last_line,
        side,
        counts: counts(&function.entry(), side),
        instances: instances.collect(),
    }
}
