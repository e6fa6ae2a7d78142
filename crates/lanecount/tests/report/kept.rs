//! Files with each version of the extension block, which every later release must read alike.
//!
//! Real compilers and the emulator made them from `sample.hip`: 4 workgroups of 100 threads, of
//! which the first 70 run line 13. `unused.v10.profraw` is from a run of `unused.cu`, built by nvcc.
//! `old.v10.profraw` is from `old.cu` on an H100, counted in nvcc's PTX without marks, and
//! `data/old.json` is the report of the release that wrote it. Never regenerate them.

use lanecount_testkit::{stdout_of, workspace};
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, file, items, line};

fn samples() -> Project {
    let project = Project::new();
    let folder = |version| workspace().join("crates/profile/tests/samples").join(version);
    for entry in ["1", "2", "3"].into_iter().flat_map(|it| std::fs::read_dir(folder(it)).unwrap()) {
        let entry = entry.unwrap();
        project.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    project
}

fn report(project: &Project, name: &str) -> Value {
    project.json(&format!("--side device --path-map /tmp/sample=. {name}"))
}

#[test]
fn lines_keep_their_lanes_waves_and_full_waves() {
    let project = samples();
    for (name, expected, one_in) in [
        // Waves of 64: in each workgroup a full one, and 6 lanes of another.
        ("coverage.v10.profraw", [280, 8, 4], None),
        ("profile.v11.profraw", [280, 8, 4], None),
        ("once.v10.profraw", [280, 8, 4], None),
        ("twice.v13.profdata", [560, 16, 8], None),
        // The sum knows that the first run is a part of it.
        ("twice.v13.profdata once.v10.profraw", [560, 16, 8], None),
        // Waves of 32, in every other workgroup.
        ("sampled.v10.profraw", [140, 6, 4], Some(2)),
        ("all.v13.profdata", [700, 22, 12], Some(2)),
        ("all.v14.profdata", [700, 22, 12], Some(2)),
    ] {
        let report = report(&project, name);
        let sample = file(&report, "sample.hip");
        let taken = line(sample, "device", 13);
        let found = json!([taken["lanes"], taken["waves"], taken["full_waves"]]);
        assert_eq!(found, json!(expected), "{name}");
        assert_eq!(report["sampled_one_in"], json!(one_in), "{name}");
        assert_eq!(sample["source"], "current", "{name}");
    }
}

/// Full waves brought 256 of the 400 lanes that entered, and 256 of the 280 that took the branch.
#[test]
fn records_keep_their_uniformity() {
    let project = samples();
    for (name, expected) in [
        ("coverage.v10.profraw", "Block counts: [280]\n    Block uniformity: [U]"),
        ("profile.v11.profraw", "Block counts: [400, 280]\n    Block uniformity: [D, U]"),
        // With the sampled run's 192 of 200, and 128 of 140.
        ("all.v13.profdata", "Block counts: [600, 420]\n    Block uniformity: [D, U]"),
        ("all.v14.profdata", "Block counts: [600, 420]\n    Block uniformity: [D, U]"),
    ] {
        let show = ["show", "--all-functions", "--counts", name];
        assert_holds(&stdout_of(project.lanecount().args(show)), expected);
    }
}

#[test]
fn a_function_that_nvcc_never_compiled_stays_in_the_total() {
    let report = report(&samples(), "unused.v10.profraw");
    let unused = file(&report, "unused.cu");
    let state = |line: &Value| json!([line["line"], line["compiled"], line["covered"]]);
    let expected = [1, 2, 3, 4, 6, 7].map(|number| json!([number, number < 6, false]));
    assert_eq!(items(&unused["lines"]).iter().map(state).collect::<Vec<_>>(), expected);
    let names: Vec<_> = items(&unused["functions"]).iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["never_launched", "never_compiled"]);
    assert_eq!(unused["source"], "current");
}

#[test]
fn counts_from_unmarked_ptx_give_the_report_that_they_always_gave() {
    let project = samples();
    let expected = include_str!("data/old.json");
    let expected = expected.replace("FOLDER/", project.path("").to_str().unwrap());
    let Value::Object(expected) = serde_json::from_str(&expected).unwrap() else { panic!() };
    let report = report(&project, "old.v10.profraw");
    for (field, value) in expected {
        assert_eq!(report[&field], value, "{field}");
    }
}

/// The test `low` ran `decided.cu` with 0 and 1, and `decided high` with 4 and 5.
#[test]
fn decisions_and_tests_are_kept() {
    let project = samples();
    let conditions = |options| {
        let report = report(&project, &format!("{options}decided.v10.profraw"));
        let decisions = items(&file(&report, "decided.cu")["decisions"]).iter();
        Value::from_iter(
            decisions.flat_map(|it| items(&it["conditions"])).map(|it| it["covered"].clone()),
        )
    };
    assert_eq!(conditions(""), json!([true, true, true, false, false]));
    assert_eq!(conditions("--test low "), json!([true, false, true, false, false]));
    let tests = report(&project, "decided.v10.profraw")["tests"].take();
    assert_eq!(json!([tests[0]["name"], tests[1]["name"]]), json!(["decided high", "low"]));
}

/// `weighed.cu` makes three launches of two warps, each with 100 rounds of one instruction on line 6.
#[test]
fn weights_and_launches_are_kept() {
    let report = report(&samples(), "weighed.v10.profraw");
    let on_line = items(&report["instructions"]["lines"]).iter().find(|it| it["line"] == 6);
    assert_eq!(on_line.unwrap()["instructions"], 3 * 2 * 100);
    assert_eq!(file(&report, "weighed.cu")["functions"][0]["instances"][0]["launches"], 3);
}
