//! Lines, kernels and sites are weighed by the instructions that waves executed.

use std::collections::HashMap;

use lanecount_testkit::{Compiler, annotations, cuda_clang, hip_clang, nvcc};
use serde_json::Value;

use crate::project::{Project, assert_holds, file, items};

fn built(compiler: &Compiler, options: &str) -> Project {
    let project = Project::new();
    project.write("k.cu", include_str!("data/work.cu"));
    project.build_and_run(compiler, options, "-O2 k.cu");
    project
}

fn kernel<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut functions = items(&file(report, "k.cu")["functions"]).iter();
    &functions.find(|it| it["name"] == name && it["side"] == "device").unwrap()["instances"][0]
}

/// `waves` is how many a workgroup of 128 has.
fn assert_weighed(project: &Project, waves: u64) {
    let report = project.json("out");
    let marked = annotations(&project.path("k.cu"), "runs");
    let line: HashMap<&str, u64> = marked.iter().map(|(line, name)| (&**name, *line)).collect();
    let hot = items(&report["instructions"]["lines"]);
    let assert_near = |found: &Value, expected: u64, more_in_100: u64| {
        let allowed = expected * waves..=expected * waves * (100 + more_in_100) / 100;
        assert!(allowed.contains(&found.as_u64().unwrap()), "{found} is not {allowed:?}: {hot:?}");
    };
    let expected = [("looped", 100 * 16), ("called", (1 + 5 * 3) * 64), ("long", 5 * 128)];
    for (found, (name, instructions)) in hot.iter().zip(expected) {
        assert_eq!(found["line"], line[name], "{hot:?}");
        assert_near(&found["instructions"], instructions, 5);
    }

    // A kernel has its own calls of `called`, and also its loads, stores and tests.
    assert_near(&kernel(&report, "first")["instructions"], 100 * 16 + 64, 35);
    assert_near(&kernel(&report, "second")["instructions"], 5 * (3 * 64 + 128), 20);
    assert_eq!(kernel(&report, "never_launched")["instructions"], Value::Null);

    let launches =
        ["first", "second", "replayed"].map(|it| kernel(&report, it)["launches"].as_u64());
    assert_eq!(launches, [Some(1), Some(5), None]);

    let sites = items(&report["causes"]);
    assert_eq!([&sites[0]["line"], &sites[1]["line"]], [line["one_long_line"], line["many_lines"]]);
    assert_near(&sites[0]["wasted"], 5 * 128 * 3 / 4, 10);
}

#[test]
fn nvccs_machine_code_weighs_both_modes() {
    for mode in ["--mode coverage", "--mode profile"] {
        let project = built(&nvcc(), mode);
        assert_weighed(&project, 4);
        let report = project.json("out");
        assert_eq!(report["instructions"]["machine_code"], true);
        // The site that wastes less has idled lanes on more lines.
        assert!(report["causes"][0]["cost"].as_u64() < report["causes"][1]["cost"].as_u64());
        let text = project.text("--kernel second out");
        assert_holds(&text, "Hot lines");
        assert!(!text.contains("SIXTEEN"), "{text}");
    }
}

#[test]
fn clangs_code_is_weighed_in_both_modes() {
    let project = built(&cuda_clang(), "--mode coverage");
    assert_weighed(&project, 4);
    assert_holds(&project.text("out"), "not from machine code");
    assert_weighed(&built(&hip_clang("gfx90a").unwrap(), "--mode profile"), 2);
}

/// A branch is encoded in one way before sm_90, and in another from there on.
#[test]
fn machine_code_is_read_for_the_oldest_and_the_newest_target() {
    for target in ["-arch=sm_75", "-arch=sm_120"] {
        let mut compiler = nvcc();
        compiler.compile.retain(|it| !it.starts_with("-arch"));
        compiler.compile.push(target.into());
        let project = built(&compiler, "");
        assert_weighed(&project, 4);
        assert_eq!(project.json("out")["instructions"]["machine_code"], true);
    }
}

#[test]
fn without_waves_there_are_no_instructions() {
    let project = built(&nvcc(), "--detail lanes");
    assert_eq!(project.json("out")["instructions"], Value::Null);
    assert!(!project.text("out").contains("Hot lines"));
}
