//! The host's half is counted from the same marks, so these run with no GPU.

use lanecount_testkit::{annotations, not_installed, nvcc_releases, skip, succeed};
use serde_json::Value;

use crate::Project;

/// The comments `lanes=` and `host=` give the counts.
fn assert_annotated(project: &Project, report: &Value, name: &str) {
    let mut files = report["files"].as_array().unwrap().iter();
    let file = files.find(|file| file["path"].as_str().unwrap().ends_with(name)).unwrap();
    let source = project.path(name);
    let expected = [annotations(&source, "lanes"), annotations(&source, "host")].concat();
    let found = |&(number, _): &(u64, String)| {
        let line = file["lines"].as_array().unwrap().iter().find(|line| line["line"] == number);
        (number, line.map_or("none".into(), |line| line["lanes"].to_string()))
    };
    assert!(!expected.is_empty());
    assert_eq!(expected.iter().map(found).collect::<Vec<_>>(), expected, "{name}");
}

#[test]
fn every_release_marks_all_syntax_on_both_sides() {
    for (release, nvcc) in nvcc_releases() {
        let Some(nvcc) = nvcc else {
            skip(&not_installed(&format!("nvcc {release}")));
            continue;
        };
        let project = Project::new();
        std::fs::copy(crate::programs().join("syntax.cu"), project.path("syntax.cu")).unwrap();
        let mut build = project.lanecount("cc");
        build
            .arg(&nvcc.program)
            .args(["-std=c++20", "-O2", "syntax.cu", "-o", "app"])
            .arg(&nvcc.link[0]);
        assert_eq!(crate::stderr(&succeed(&mut build)), "", "{release}");
        let report = project.report("--side host");
        assert_annotated(&project, &report, "syntax.cu");
        let both = project.report("");
        assert_eq!(both["not_measured"], serde_json::json!([]), "{release}");
        assert!(both["totals"]["device"]["branches"]["total"].as_u64() > Some(50), "{release}");
    }
}

#[test]
fn threads_and_plain_sources_are_exact() {
    for level in ["-O0", "-O3"] {
        let project = Project::new();
        project
            .build("", &format!("{level} -Xcompiler -fopenmp threads.cu plain.c plain.cpp -o app"));
        let report = project.report("--side host --add-gcov .");
        for name in ["threads.cu", "plain.c", "plain.cpp"] {
            assert_annotated(&project, &report, name);
        }
    }
}

#[test]
fn clang_is_exact_under_threads_too() {
    let project = Project::new();
    let threads = project.read("threads.cu");
    // Debian's clang has its OpenMP apart.
    let without_openmp =
        threads.split("\n  long sum").next().unwrap().replace("=8000000", "=4000000") + "}\n";
    std::fs::write(project.path("threads.cpp"), without_openmp).unwrap();
    succeed(project.lanecount("cc").arg(lanecount_testkit::llvm_tool("clang++")).args([
        "-O2",
        "threads.cpp",
        "-o",
        "app",
    ]));
    assert_annotated(&project, &project.report(""), "threads.cpp");
}

#[test]
fn a_kernel_is_no_host_function_and_the_host_can_be_left_alone() {
    let project = Project::new();
    project.build("", "-O2 app.cu -o app");
    let functions = &project.report("--side host")["totals"]["host"]["functions"];
    assert_eq!((&functions["covered"], &functions["total"]), (&1.into(), &1.into()));

    let project = Project::new();
    project.build("--side device", "app.cu -o app");
    let totals = &project.report("")["totals"];
    assert!(totals["host"]["lines"]["total"] == 0 && totals["device"]["lines"]["total"] != 0);
}
