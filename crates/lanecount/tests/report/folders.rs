//! A folder gives each process's counts once, and of the present build alone.

use std::io::Read;
use std::process::Stdio;

use lanecount_testkit::{llvm_tool, succeed};
use serde_json::Value;

use crate::project::{Project, assert_holds, file, items, line};

/// Lines of `probe.hip`: one that every thread runs, one that depends on `limit.h`, and the launch.
const ALWAYS: usize = 14;
const GUARDED: usize = 16;
const LAUNCH: usize = 20;

pub fn project() -> Project {
    let project = Project::new();
    project.write("probe.hip", include_str!("data/probe.hip"));
    project.write("limit.h", "const int LIMIT = 1;\n");
    build(&project, "", "probe.hip -o probe");
    project
}

pub fn build(project: &Project, options: &str, arguments: &str) {
    let mut cc = project.lanecount();
    cc.arg("cc").args(options.split_whitespace()).arg(llvm_tool("clang++"));
    cc.args(["--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "-O1", "-lamdhip64"]);
    succeed(cc.args(arguments.split(' ')));
}

pub fn start(project: &Project, folder: &str, script: &str) -> std::process::Command {
    let mut run = project.lanecount();
    run.args(["run", "--emulate", "-o", folder, "sh", "-c", script]);
    run
}

fn run(project: &Project, folder: &str, script: &str) {
    succeed(&mut start(project, folder, script));
}

/// The lanes on the device, and the processes by the host's count.
fn counts(report: &Value) -> [Option<u64>; 2] {
    let probe = file(report, "probe.hip");
    [line(probe, "device", ALWAYS), line(probe, "host", LAUNCH)].map(|it| it["lanes"].as_u64())
}

#[test]
fn an_earlier_build_is_left_out_and_named() {
    let project = project();
    run(&project, "p", "./probe 5");
    project.write("limit.h", "const int LIMIT = 0;\n");
    build(&project, "", "probe.hip -o probe");
    run(&project, "p", "./probe 3");
    let report = project.json("p");
    assert_eq!(counts(&report), [Some(3), Some(1)]);
    assert_eq!(line(file(&report, "probe.hip"), "device", GUARDED)["lanes"], 0);
    assert_holds(&report["warnings"].to_string(), "probe.hip: counts from an earlier build");
    project.refusal("--side device --fail-under 100 p");

    // Other flags, and then another mode, make another build of the same text.
    for (options, flags) in [("", "-DOTHER "), ("--mode profile", "")] {
        build(&project, options, &format!("{flags}probe.hip -o probe"));
        run(&project, "p", "./probe 7");
        assert_eq!(counts(&project.json("p"))[0], Some(7), "{options}{flags}");
    }
}

#[test]
fn code_that_no_process_held_counts_against_the_total() {
    let project = project();
    run(&project, "p", "./probe 5");
    let totals = |objects: &str| {
        let report = project.json(&format!("{objects}p"));
        assert_eq!(counts(&report), [Some(5), Some(1)]);
        assert_eq!(items(&report["warnings"]).len(), 0, "{objects}");
        ["device", "host"].map(|side| report["totals"][side]["lines"].clone())
    };
    let alone = totals("");
    project.write("other.hip", project.read("probe.hip"));
    project.write("gone.hip", project.read("probe.hip"));
    build(&project, "", "--offload-arch=gfx1030 -c other.hip gone.hip");
    build(&project, "", "other.o -o other");
    succeed(project.command("ar").args(["rc", "libother.a", "other.o"]));
    std::fs::remove_file(project.path("gone.hip")).unwrap();
    assert_eq!(totals("--object probe "), alone);
    for object in [".", "other", "libother.a"] {
        for (with, alone) in totals(&format!("--object {object} ")).iter().zip(&alone) {
            assert_eq!(with["covered"], alone["covered"], "{object}");
            assert_eq!(
                with["total"].as_u64(),
                alone["total"].as_u64().map(|it| 2 * it),
                "{object}"
            );
        }
    }
}

#[test]
fn a_merge_beside_its_parts_adds_nothing() {
    let project = project();
    run(&project, "p", "./probe 5; ./probe 6");
    for threads in [7, 8] {
        let before = counts(&project.json("p"));
        succeed(project.lanecount().args(["merge", "-o", "p/all.profdata", "p"]));
        assert_eq!(counts(&project.json("p")), before);
        assert_eq!(counts(&project.json("p/all.profdata")), before);
        run(&project, "p", &format!("./probe {threads}"));
    }
    assert_eq!(counts(&project.json("p")), [Some(26), Some(4)]);

    run(&project, "q", "./probe 1");
    succeed(project.lanecount().args(["merge", "-o", "both.profdata", "p", "q"]));
    run(&project, "p", "./probe 1");
    assert_holds(&project.refusal("p both.profdata"), "some of the same runs");
}

#[test]
fn a_process_that_dumps_and_outlives_the_run_counts_once() {
    let project = project();
    let mut command = start(&project, "p", "./probe 64 go & sleep 1");
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert!(run.wait().unwrap().success());
    project.write("go", "");
    run.stdout.unwrap().read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(counts(&project.json("p")), [Some(64), Some(1)]);
}

#[test]
fn a_folder_may_have_any_name_and_other_files() {
    let project = project();
    let folder = "PR%2F1/100%p";
    run(&project, folder, "./probe 9");
    for (name, text) in [
        (".gitkeep", ""),
        (".gitignore", "*\n"),
        ("README.md", "# Runs\n"),
        ("._x.profraw", "\0\x05"),
    ] {
        project.write(&format!("{folder}/{name}"), text);
    }
    project.text(&format!("--format html -o {folder}/pages {folder}"));
    let report = project.json(&format!("--fail-under 50 {folder}"));
    assert_eq!(counts(&report), [Some(9), Some(1)]);
    assert!(!project.path("PR2F1").exists());
}

#[test]
fn a_source_is_one_file_under_any_name() {
    let project = project();
    std::os::unix::fs::symlink(".", project.path("link")).unwrap();
    std::os::unix::fs::symlink("probe.hip", project.path("alias.hip")).unwrap();
    let mapped =
        format!("-ffile-prefix-map={}=/elsewhere probe.hip -o c", project.path("").display());
    for arguments in ["link/link/probe.hip -o a", "alias.hip -o b", &mapped] {
        build(&project, "", arguments);
    }
    run(&project, "p", "./a 1; ./b 2; ./c 4");
    let report = project.json("p");
    assert_eq!((items(&report["files"]).len(), counts(&report)), (1, [Some(7), Some(3)]));
}

#[test]
fn a_crash_keeps_its_lines_in_the_total_and_fails_the_gate() {
    let project = project();
    project.write("other.hip", include_str!("data/probe.hip"));
    build(&project, "", "other.hip -o other");
    run(&project, "p", "./probe 4; ./other 4 abort; true");
    let lines = &project.json("--side device p")["totals"]["device"]["lines"];
    assert_eq!(lines["total"].as_u64(), lines["covered"].as_u64().map(|covered| 2 * covered));
    assert_holds(&project.refusal("--side device --fail-under 90 --allow-missing p"), "50.0%");
    assert_holds(&project.refusal("--side device --fail-under 40 p"), "other (process ");
    project.text("--side device --fail-under 40 --allow-missing p");
}

/// Each process launches one thread, and so adds 1 to both counts when it ends.
#[test]
fn kills_and_readers_never_change_the_sum() {
    let (project, mut rng) = (project(), fastrand::Rng::with_seed(16));
    let ended = || std::fs::read(project.path("ended")).map_or(0, |marks| marks.len() as u64);
    let script = "for i in 1 2 3; do ./probe 1; printf . >> ended; done";
    let started = std::time::Instant::now();
    run(&project, "p", script);
    let whole_run = started.elapsed();

    for round in 1..=200 {
        let mut command = start(&project, "p", script);
        let mut run = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = run.stdout.take().unwrap();
        let moment = whole_run.mul_f64(rng.f64() * 1.5);
        std::thread::scope(|scope| {
            let killer = scope.spawn(|| (std::thread::sleep(moment), run.kill(), run.wait()));
            while !killer.is_finished() {
                let (least, found) = (ended(), counts(&project.json("p")));
                let is_possible =
                    |count: &Option<u64>| (least..=ended() + 1).contains(&count.unwrap());
                assert!(found.iter().all(is_possible), "round {round}: {found:?} after {least}");
            }
        });
        // The pipe closes when the last process has ended.
        output.read_to_end(&mut Vec::new()).unwrap();
        let report = project.json("p");
        assert_eq!(counts(&report), [Some(ended()); 2], "round {round}");
        assert_eq!(report["missing"], serde_json::json!([]), "round {round}");
    }
}
