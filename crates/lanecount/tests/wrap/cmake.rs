//! One argument to CMake, and no change to the project.

use std::path::{Path, PathBuf};

use lanecount_testkit::{cuda_dir, python_tool, stdout_of, succeed};
use serde_json::Value;

use crate::{LANECOUNT, Project, build, guarded_line};

const DEBIAN: &str = "/usr/bin/cmake";

fn newest() -> PathBuf {
    python_tool("cmake")
}

fn configure(project: &Project, cmake: &Path, words: &str) {
    project.wrap("");
    let include = project.path("shims/lanecount.cmake");
    let mut configure = project.command(cmake, &format!("-B build {words}"));
    build(configure.arg(format!("-DCMAKE_PROJECT_INCLUDE={}", include.display())));
}

fn build_and_test_hip(project: &Project, cmake: &Path) -> Value {
    let mut compile = project.command(cmake, "--build build");
    build(compile.env("CCACHE_DIR", project.path("cache")));
    project.emulate("ctest --test-dir build --no-tests=error")
}

#[track_caller]
fn assert_exact(report: &Value) {
    assert_eq!(guarded_line(report, "odd.cu")["lanes"], 32);
    assert_eq!(guarded_line(report, "tail.cu")["lanes"], 8);
}

#[test]
fn debians_cmake_counts_both_libraries_and_rebuilds_for_new_options() {
    let (project, cmake) = (Project::new(), Path::new(DEBIAN));
    configure(&project, cmake, "-DHIP=ON -DCMAKE_CXX_COMPILER=clang++");
    let report = build_and_test_hip(&project, cmake);
    assert_exact(&report);
    assert_eq!(guarded_line(&report, "odd.cu")["waves"], 1);

    project.wrap("");
    assert!(!build(&mut project.command(cmake, "--build build")).contains("Building"));
    project.wrap("--detail lanes");
    let report = build_and_test_hip(&project, cmake);
    assert_exact(&report);
    assert_eq!(guarded_line(&report, "odd.cu")["waves"], Value::Null);
}

#[test]
fn the_newest_cmake_keeps_the_projects_own_launchers() {
    let project = Project::new();
    let launchers = "set_property(TARGET odd PROPERTY CXX_COMPILER_LAUNCHER ccache)
                     set_property(TARGET tail PROPERTY RULE_LAUNCH_COMPILE ccache)
                     set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK env)\n";
    project.append("CMakeLists.txt", launchers);
    configure(&project, &newest(), "-G Ninja -DHIP=ON -DCMAKE_CXX_COMPILER=clang++");
    assert_exact(&build_and_test_hip(&project, &newest()));

    succeed(&mut project.command(newest(), "--build build --target clean"));
    assert_exact(&build_and_test_hip(&project, &newest()));
    assert_eq!(crate::caches::ccache_hits(&project), 2);
}

fn build_and_test_with_nvcc(cmake: &Path, generator: &str, tests: &str) -> Value {
    let project = Project::new();
    let libraries = format!("-DCMAKE_CUDA_FLAGS=-L{}/lib", cuda_dir().display());
    configure(&project, cmake, &format!("{generator} -DCMAKE_CUDA_ARCHITECTURES=90 {libraries}"));
    project.wrap("--emulate");
    build(&mut project.command(cmake, "--build build"));
    let run = format!("run --emulate -o out ctest --test-dir build --no-tests=error -R {tests}");
    succeed(&mut project.command(LANECOUNT, &run));
    let mut report =
        project.command(LANECOUNT, "report --format json --object build --add-gcov build out");
    let report = serde_json::from_str(&stdout_of(&mut report)).unwrap();
    assert_exact(&report);
    report
}

#[test]
fn debians_cmake_reaches_nvccs_compiles_and_links() {
    let report = build_and_test_with_nvcc(Path::new(DEBIAN), "", "both");
    assert_eq!(guarded_line(&report, "squares.cu")["lanes"], 0, "it was built, and never ran");
}

#[test]
fn the_newest_cmake_builds_thrust_with_nvcc_and_counts_none_of_its_headers() {
    let report = build_and_test_with_nvcc(&newest(), "-G Ninja", ".");
    assert_eq!(guarded_line(&report, "squares.cu")["lanes"], 100);
    let paths = report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str());
    let names: Vec<_> = paths.flatten().filter_map(|path| path.rsplit('/').next()).collect();
    assert_eq!(names, ["gpu.h", "odd.cu", "squares.cu", "tail.cu"]);
}
