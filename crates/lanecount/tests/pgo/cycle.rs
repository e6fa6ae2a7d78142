//! Generate, merge, use and run.

use lanecount_testkit::{clang_23, not_installed, skip};

use super::*;

/// Only the device gets the layout flags, so each side must be read by its own.
fn cycle(generate: &str, leader_weights: [u64; 2]) {
    let [entry, loops] = ["entry", "loop-entries"]
        .map(|what| format!("-Xarch_device -mllvm=-pgo-instrument-{what}"));
    for layout in [String::new(), entry.clone(), loops.clone(), format!("{entry} {loops}")] {
        let project = Project::new();
        project.quietly(&format!("lanecount cc clang++ {HIP} {generate} {layout} {PROGRAM}"));
        project.run(
            "lanecount run --emulate -o counts -- ./app; mkdir merged
             lanecount merge counts/host.* -o merged/one; lanecount merge counts/gfx* -o merged/two",
        );
        let build = |rest| format!("lanecount cc --use merged clang++ {HIP} {rest}");
        let device = project.quietly(&build(DEVICE_IR));
        assert_eq!(entry_count(&device, "both"), Some(128), "{layout}");
        assert_eq!(first_weights(&device, "leader"), leader_weights, "{layout}");
        assert_eq!(entry_count(&project.quietly(&build(HOST_IR)), "both"), Some(5), "{layout}");
        project.quietly(&build(PROGRAM));
        let output = project.quietly("LD_LIBRARY_PATH=$(lanecount print emulator-dir) ./app; ls");
        assert!(output.starts_with("passed") && !output.contains("profraw"), "{output}");
    }
}

#[test]
fn counters_in_the_ir_come_back_in_every_layout() {
    cycle("-fprofile-generate", [2, 126]);
}

/// The front end adds 1 to each weight.
#[test]
fn counters_of_the_front_end_come_back_in_every_layout() {
    cycle("-fprofile-instr-generate", [3, 127]);
}

#[test]
fn a_stale_function_is_named_and_gets_no_advice() {
    for mode in ["profile", "coverage"] {
        let project = Project::counted(&format!("--mode {mode}"));
        let (ir, messages) = project
            .run(&format!("lanecount cc --use counts clang++ {HIP} -DEDITED -Werror {DEVICE_IR}"));
        assert!(messages.lines().count() == 1 && messages.contains(" leader has"), "{messages}");
        assert_eq!((entry_count(&ir, "leader"), entry_count(&ir, "biased")), (None, Some(128)));
    }
}

#[test]
fn another_architecture_gets_no_advice() {
    let project = Project::counted("--mode profile");
    let other = HIP.replace("gfx90a", "gfx1030");
    let (ir, messages) =
        project.run(&format!("lanecount cc --use counts clang++ {other} {DEVICE_IR}"));
    assert!(messages.contains("gfx1030 is built without advice"), "{messages}");
    assert_eq!(entry_count(&ir, "leader"), None);
}

#[test]
fn clang_19_gets_the_version_that_it_reads() {
    let clang = format!("/usr/lib/llvm-19/bin/clang++ {HIP}");
    for (mode, weights) in [("profile", [2, 126]), ("coverage", [3, 127])] {
        let project = Project::new();
        project.quietly(&format!("lanecount cc --mode {mode} {clang} {PROGRAM}"));
        project.run("lanecount run --emulate -o counts -- ./app");
        let ir = project.quietly(&format!("lanecount cc --use counts {clang} {DEVICE_IR}"));
        assert_eq!(entry_count(&ir, "both"), Some(128), "{mode}");
        assert_eq!(first_weights(&ir, "leader"), weights, "{mode}");
    }
}

#[test]
fn clang_23_learns_which_blocks_are_uniform() {
    let Some(clang) = clang_23() else { return skip(&not_installed("clang 23")) };
    let project = Project::counted("--mode profile");
    let command = format!("lanecount cc --use counts {} {HIP} {DEVICE_IR}", clang.display());
    let ir = project.quietly(&command);
    assert!(function(&ir, "leader").contains("!block.uniformity.profile"), "{ir}");
    assert!(ir.contains("= !{i1 false}"), "{ir}");
}

#[test]
fn shims_follow_the_profile_and_make_does_not_depend_on_our_files() {
    let project = Project::counted("--mode coverage");
    let wrap = "lanecount wrap shims --use counts > /dev/null; cat shims/clang++";
    let before = project.quietly(wrap);
    let ir = project.quietly(&format!("shims/clang++ {HIP} -MD -MF rules {HOST_IR}"));
    assert_eq!(entry_count(&ir, "both"), Some(5));
    project.run("lanecount run --emulate -o counts -- ./app");
    assert_ne!(project.quietly(wrap), before);
    assert!(!project.quietly("cat rules").contains("profdata"));
}

#[test]
fn what_is_no_profile_is_refused() {
    let project = Project::counted("--mode profile --detail hits");
    project.run("mkdir empty; head -c 200 counts/gfx* > cut");
    for (path, cause) in [
        ("absent", "absent"),
        ("empty", "empty holds no counts"),
        ("cut", "cut: "),
        ("counts", "without `--detail hits`"),
    ] {
        project
            .assert_refused(&format!("lanecount cc --use {path} clang++ {HIP} {PROGRAM}"), cause);
    }
}
