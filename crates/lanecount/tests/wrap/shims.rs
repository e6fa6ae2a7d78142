//! The shims by themselves, and under Make.

use std::fs;

use lanecount_testkit::{stdout_of, succeed};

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
