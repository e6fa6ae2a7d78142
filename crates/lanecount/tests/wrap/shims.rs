//! The shims by themselves, and under Make.

use std::fs;
use std::process::Command;

use lanecount_testkit::{cuda_dir, stdout_of, succeed};
use serde_json::Value;

use crate::{HIP_FLAGS, LANECOUNT, Project, build, guarded_line};

#[test]
fn make_finds_the_shims_and_only_wraps_options_count() {
    let project = Project::new();
    let makefile = format!(
        "both: both.cpp odd.o tail.o ; $(CXX) $^ -lamdhip64 -o $@\n\
         %.o: %.cu ; clang++ {HIP_FLAGS} -c $<\n"
    );
    project.append("Makefile", &makefile);
    let mut wrap = project.command(LANECOUNT, "wrap shims --mode profile");
    succeed(wrap.env("LANECOUNT_DETAIL", "lanes"));
    build(project.command_on(true, "make", "-j2 CXX=g++").env("LANECOUNT_SAMPLE", "3"));

    let report = project.emulate("./both");
    assert_eq!(report["optimised"], true);
    assert!(report["sampled_one_in"].is_null());
    let line = guarded_line(&report, "odd.cu");
    assert_eq!((line["lanes"].as_u64(), line["waves"].as_u64()), (Some(32), None));
}

#[test]
fn a_shim_answers_as_its_compiler_does() {
    let project = Project::new();
    project.wrap("");
    // The second time the shims are on PATH, and must not be taken for the compilers.
    succeed(&mut project.command_on(true, LANECOUNT, "wrap shims"));
    project.append("bad.cpp", "int broken = ;\n");
    for compiler in ["g++", "c++", "clang++"] {
        for words in ["--version", "-E both.cpp", "-c bad.cpp"] {
            let through = |shims| project.command_on(shims, compiler, words).output().unwrap();
            assert_eq!(through(true), through(false), "{compiler} {words}");
        }
    }
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let project = Project::new();
    project.append("g++", "the real one");
    let output = project.command(LANECOUNT, "wrap .").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("holds other files"));
    assert_eq!(fs::read_to_string(project.path("g++")).unwrap(), "the real one");
}

#[test]
fn every_subcommand_has_an_example() {
    let help = |words: &[&str]| stdout_of(std::process::Command::new(LANECOUNT).args(words));
    let overview = help(&["--help"]);
    let list = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = list.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"doctor"), "{overview}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let text = help(&[name, "--help"]);
        let (_, examples) = text.split_once("\nExample").expect(name);
        assert!(examples.contains(&format!("lanecount {name}")), "{text}");
    }
}

#[test]
fn a_launcher_that_compares_its_compilers_finds_them_alike() {
    let project = Project::new();
    project.wrap("");
    let mut launch = project.command(project.path("shims/launch"), "sh -c");
    succeed(launch.args([r#"test "$0" = "$1""#, "/usr/bin/c++", "/usr/bin/c++", "-c", "both.cpp"]));
}

#[test]
fn the_shims_path_stays_text() {
    let project = Project::new();
    let folder = "it's $(touch expanded) `touch expanded`";
    let said = stdout_of(project.command(LANECOUNT, "wrap").arg(folder));
    let cmake = said.lines().find_map(|line| line.strip_prefix("With CMake: ")).unwrap();
    let script = cmake
        .replace("...", "-B build -DHIP=ON -DCMAKE_CXX_COMPILER=clang++ && cmake --build build");
    build(project.command("sh", "-c").arg(script));
    assert_eq!(guarded_line(&project.emulate("build/both"), "odd.cu")["lanes"], 32);
    assert!(!project.path("expanded").exists() && !project.path("build/expanded").exists());
}

/// Builds `app` from `odd.cu`, and runs it with no GPU. Returns the build's messages and the report.
fn build_with_nvcc(project: &Project, mut nvcc: Command) -> (String, Value) {
    project.append("odd.cu", "int main() { count_odd(); }\n");
    let built = succeed(nvcc.args(["odd.cu", "-o", "app", "-L"]).arg(cuda_dir().join("lib")));
    project.command(LANECOUNT, "run -o out ./app").output().unwrap();
    let report = stdout_of(&mut project.command(LANECOUNT, "report --format json out"));
    (String::from_utf8(built.stderr).unwrap(), serde_json::from_str(&report).unwrap())
}

#[test]
fn a_script_that_starts_nvcc_by_name_reaches_its_shim() {
    let project = Project::new();
    project.wrap("");
    let mut launch = project.command(project.path("shims/launch"), "sh -c");
    launch.args([r#"nvcc -ccbin "$0" "$@""#, "/usr/bin/c++"]);
    let (messages, report) = build_with_nvcc(&project, launch);
    assert_eq!(messages, "");
    assert_eq!(guarded_line(&report, "odd.cu")["compiled"], true);
}

#[test]
fn an_nvcc_that_passes_the_shims_by_is_named() {
    let project = Project::new();
    project.wrap("");
    let nvcc = project.command_on(true, cuda_dir().join("bin/nvcc"), "");
    let (messages, report) = build_with_nvcc(&project, nvcc);
    assert!(messages.contains("odd.cu is not measured: the build started nvcc"), "{messages}");
    assert!(report["not_measured"][0]["what"].as_str().unwrap().ends_with("odd.cu"), "{report}");
}
