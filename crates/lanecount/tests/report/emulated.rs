//! HIP programs, built by `cc` and run on the emulator, beside llvm-cov on the same binaries.

use std::path::{Path, PathBuf};

use lanecount_profile::find_files;
use lanecount_testkit::{hip_clang, llvm_tool, succeed, workspace};
use serde_json::Value;

use crate::llvm_cov::assert_equal;
use crate::project::{Project, file, items, line};

/// Builds `program`, and runs it into `out/`.
fn build_and_run(project: &Project, arguments: &[&str]) {
    let mut cc = project.lanecount();
    succeed(cc.arg("cc").arg(llvm_tool("clang++")).args(["-O1", "-o", "program"]).args(arguments));
    succeed(project.lanecount().args(["run", "--emulate", "-o", "out", "./program", "--small"]));
}

/// Returns the report, once both its sides equal llvm-cov's.
fn compare(project: &Project) -> Value {
    let report = project.json("--include * out");
    let named = |folder: &str, part: &str| -> PathBuf {
        let has_part =
            |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(part);
        find_files(project.path(folder), |_| true).unwrap().into_iter().find(has_part).expect(part)
    };
    succeed(project.command(llvm_tool("llvm-objdump")).args(["--offloading", "program"]));
    assert_equal(project, &report, "host", Path::new("program"), &[&named("out", "host.")]);
    assert_equal(project, &report, "device", &named("", "program.0.hip"), &[&named("out", "gfx")]);
    assert!(report["totals"]["device"]["lines"]["covered"].as_u64() > Some(0));
    report
}

fn compare_program(source: &Path, arch: &str) {
    let (project, clang) = (Project::new(), hip_clang(arch).unwrap());
    let flags = clang.compile.iter().map(String::as_str);
    let libraries = clang.link.iter().map(String::as_str);
    let arguments: Vec<_> = flags.chain(source.to_str()).chain(libraries).collect();
    build_and_run(&project, &arguments);
    compare(&project);
}

#[test]
fn a_benchmark_program_equals_llvm_covs_on_both_sides() {
    compare_program(&workspace().join("bench/programs/kdtree.cu"), "gfx1030");
}

#[test]
fn the_example_equals_llvm_covs_on_both_sides() {
    compare_program(&workspace().join("examples/shade.cu"), "gfx90a");
}

#[test]
#[ignore = "takes minutes"]
fn every_benchmark_program_equals_llvm_covs_on_both_sides() {
    for entry in std::fs::read_dir(workspace().join("bench/programs")).unwrap() {
        let source = entry.unwrap().path();
        let text = std::fs::read_to_string(&source).unwrap();
        if text.contains("int main(") && !text.contains("bench: nvidia-only") {
            println!("{}", source.display());
            compare_program(&source, "gfx90a");
        }
    }
}

#[test]
fn instances_sides_and_macros_keep_their_own_lines() {
    let project = Project::new();
    project.write("kinds.hip", include_str!("data/kinds.hip"));
    project.write(
        "clamp.h",
        "__attribute__((device)) inline int clamp(int x) {\n  return x & 7;\n}\n",
    );
    let flags = ["--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "kinds.hip", "-lamdhip64"];
    build_and_run(&project, &flags);
    let report = compare(&project);

    // A comment `// SIDE LANES` is the line's count, and that line has no other side.
    let kinds = file(&report, "kinds.hip");
    let mut checked = 0;
    for (number, text) in (1..).zip(project.read("kinds.hip").lines()) {
        let Some((side, lanes)) = text.split_once("; // ").and_then(|it| it.1.split_once(' '))
        else {
            continue;
        };
        assert_eq!(line(kinds, side, number)["lanes"].to_string(), lanes, "{text}");
        assert_eq!(items(&kinds["lines"]).iter().filter(|it| it["line"] == number).count(), 1);
        checked += 1;
    }
    assert_eq!(checked, 4);
    assert_eq!(line(file(&report, "clamp.h"), "device", 2)["lanes"], 70);
    let is_size = |function: &&Value| function["name"].as_str().unwrap().contains("size_class");
    let size_class = items(&kinds["functions"]).iter().find(is_size).unwrap();
    assert_eq!(items(&size_class["instances"]).len(), 2);
    let branches = &kinds["totals"]["device"]["branches"];
    assert_eq!((branches["covered"].as_u64(), branches["total"].as_u64()), (Some(2), Some(2)));
}
