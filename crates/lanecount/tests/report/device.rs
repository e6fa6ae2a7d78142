//! What a device profile's counts become.

use lanecount_profile::device::{Detail, Expression, NotMeasured, Shape, Site, Term};
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, file, items, line};
use crate::sample::{self, Sample};

fn report_of(change: impl FnOnce(&mut Sample)) -> Value {
    let project = Project::new();
    let mut sample = Sample::new(&project);
    change(&mut sample);
    sample.save(&project, "k.profraw");
    project.json("k.profraw")
}

fn figures(report: &Value, number: usize) -> Value {
    let line = line(file(report, "k.cu"), "device", number);
    json!([line["covered"], line["lanes"], line["waves"], line["full_waves"]])
}

fn sites(report: &Value) -> Value {
    items(&report["divergence"])
        .iter()
        .map(|it| json!([it["line"], it["cause"], it["cost"]]))
        .collect()
}

#[test]
fn a_line_has_lanes_waves_and_full_waves() {
    let report = report_of(|_| {});
    assert_eq!(report["version"], 1);
    assert_eq!(figures(&report, 2), json!([true, 64, 2, 2]));
    assert_eq!(figures(&report, 3), json!([true, 16, 2, 0]));
    assert_eq!(figures(&report, 5), json!([false, 0, 0, 0]));
    assert_eq!(sites(&report), json!([[2, "branch", 48]]));
}

#[test]
fn what_was_not_measured_is_null() {
    let lanes = report_of(|sample| sample.map.functions[0].detail = Detail::Lanes);
    assert_eq!(figures(&lanes, 3), json!([true, 16, null, null]));
    assert_eq!(figures(&lanes, 5), json!([false, 0, null, null]));
    assert_eq!(sites(&lanes), json!([]));
    let hits = report_of(|sample| sample.map.functions[0].detail = Detail::Hits);
    assert_eq!(figures(&hits, 3), json!([true, null, null, null]));
    assert_eq!(figures(&hits, 5), json!([false, 0, null, null]));
    let one_block = report_of(|sample| sample.graph().0[1].count.waves = None);
    assert_eq!(figures(&one_block, 3), json!([true, 16, null, null]));
}

#[test]
fn idle_lanes_of_the_launch_are_not_blamed_on_a_branch() {
    // Two workgroups of 16 threads, so half of each wave is idle from the start.
    let half = [32, 2, 0];
    let report = report_of(|it| it.counts = [half, [8, 2, 0], half, [0; 3], half, [24, 2, 0]]);
    let lost = |number| line(file(&report, "k.cu"), "device", number)["lost_slots"].clone();
    assert_eq!(lost(4), json!({"total": 32, "launch": 32, "caller": 0, "branch": 0}));
    // As densely as they were launched, the 8 lanes of line 3 would have left 8 slots idle.
    assert_eq!(lost(3), json!({"total": 56, "launch": 8, "caller": 0, "branch": 48}));
    assert_eq!(sites(&report), json!([[1, "launch", 4 * 32 + 8], [2, "branch", 48]]));
}

#[test]
fn only_a_final_value_is_clamped_at_zero() {
    let report = report_of(|sample| {
        let site = |index| Term::Site(Site(index));
        let negative = Expression::Subtract(site(1), site(0));
        let sum = Expression::Add(Term::Expression(0), site(2));
        sample.map.functions[0].expressions = vec![negative, sum];
        sample.graph().0[1].count.lanes = Term::Expression(0);
        sample.graph().0[2].count.lanes = Term::Expression(1);
    });
    assert_eq!(figures(&report, 3)[1], 0);
    assert_eq!(figures(&report, 4)[1], 16);
}

#[test]
fn a_function_that_was_never_compiled_counts_against_the_total() {
    let report = report_of(|sample| {
        sample.map.functions[0].shape = Shape::NeverCompiled { file: 0, lines: vec![1, 2, 3] };
        sample.map.functions[0].entry.lanes = Term::Zero;
    });
    assert_eq!(report["totals"]["device"]["lines"], json!({"covered": 0, "total": 3}));
    assert_eq!(line(file(&report, "k.cu"), "device", 2)["compiled"], false);
}

#[test]
fn targets_are_summed_by_line_and_stay_visible() {
    let project = sample::project();
    let mut wide = Sample::new(&project);
    (wide.map.target, wide.map.wave_size) = ("gfx90a".into(), 64);
    wide.counts = [[64, 1, 1], [16, 1, 0], [64, 1, 1], [0; 3], [64, 1, 1], [48, 1, 0]];
    wide.save(&project, "wide.profraw");
    let report = project.json("k.profraw wide.profraw ./k.profraw");
    assert_eq!(figures(&report, 3), json!([true, 32, 3, 0]));
    let instances = items(&file(&report, "k.cu")["functions"][0]["instances"]);
    let waves = |it: &Value| json!([it["name"], it["target"], line(it, "device", 3)["waves"]]);
    let found: Value = instances.iter().map(waves).collect();
    assert_eq!(found, json!([["pick(int*)", "gfx90a", 1], ["pick(int*)", "sm_90", 2]]));
}

#[test]
fn code_and_runs_without_counts_are_told_in_every_format() {
    let project = Project::new();
    let mut sample = Sample::new(&project);
    let gap = NotMeasured { what: "_Z4fastv".into(), reason: "machine code only".into() };
    sample.map.not_measured.push(gap);
    sample.missing.push("process 7 was killed".into());
    sample.save(&project, "k.profraw");
    project.text("--format html -o pages k.profraw");
    for told in [
        project.text("k.profraw"),
        project.text("--format json k.profraw"),
        project.read("pages/index.html"),
        project.warnings("--format lcov k.profraw"),
        project.warnings("--format cobertura k.profraw"),
    ] {
        assert_holds(&told, "machine code only");
        assert_holds(&told, "process 7 was killed");
    }
}

#[test]
fn a_damaged_map_is_refused_by_name() {
    let damages: [fn(&mut Sample); 6] = [
        |sample| sample.map.files.clear(),
        |sample| sample.graph().0[0].successors[0].to = 9,
        |sample| sample.graph().0[0].branch_line = Some(9),
        |sample| sample.graph().1[2].blocks.push(9),
        |sample| sample.graph().0[1].count.lanes = Term::Expression(0),
        |sample| {
            sample.map.functions[0]
                .expressions
                .push(Expression::Add(Term::Expression(0), Term::Zero))
        },
    ];
    for damage in damages {
        let project = Project::new();
        let mut sample = Sample::new(&project);
        damage(&mut sample);
        sample.save(&project, "k.profraw");
        assert_holds(&project.refusal("k.profraw"), "k.profraw: the map of _Z4pickPi is damaged");
    }
}

#[test]
fn an_unreadable_file_stops_the_report_unless_it_is_told_to_go_on() {
    let project = Project::new();
    Sample::new(&project).save(&project, "out/good.profraw");
    let whole = std::fs::read(project.path("out/good.profraw")).unwrap();
    for bytes in [&whole[..whole.len() / 2], b"", b"notes\n"] {
        project.write("out/bad.profraw", bytes);
        assert_holds(&project.refusal("out"), "out/bad.profraw: ");
        let report = project.json("--skip-unreadable out");
        assert_eq!(figures(&report, 3)[1], 16);
        assert_holds(&report["missing"].to_string(), "out/bad.profraw: ");
    }
}
