//! Replaying tuning files. `tuning-1.json` is in the first version, and must never be rewritten.

use lanecount_testkit::nvcc;
use serde_json::json;

use super::*;

fn stores(ir: &str) -> usize {
    function(ir, "leader").matches("store volatile").count()
}

fn edited(project: &Project, edit: &str, flags: &str) -> (String, String) {
    project.run(&format!(
        "sed '{edit}' tuning-1.json > edited; lanecount cc --use edited clang++ {HIP} {flags}"
    ))
}

/// Both waves enter the branch, with 2 of the 128 lanes.
#[test]
fn wave_weights_make_a_leader_s_block_hot() {
    let project = Project::new();
    let (by_waves, _) = edited(&project, "", DEVICE_IR);
    let (by_lanes, _) = edited(&project, r#"s/: "waves"/: "lanes"/"#, DEVICE_IR);
    assert_eq!(first_weights(&by_waves, "leader"), [1, 2]);
    assert_eq!(first_weights(&by_lanes, "leader"), [2, 126]);
    assert_eq!(entry_count(&by_waves, "leader"), Some(128));
    assert_eq!(entry_count(&by_waves, "calls_both"), None);
    assert!(!by_waves.contains("__prof") && !by_waves.contains("__llvm_profile"));
}

#[test]
fn loops_are_unrolled_and_the_program_still_works() {
    let project = Project::new();
    let with = |most: u8, flags| edited(&project, &format!("s/: 4$/: {most}/"), flags).0;
    assert_eq!(stores(&with(1, DEVICE_IR)), 2);
    assert!(stores(&with(16, DEVICE_IR)) > 16);
    with(16, PROGRAM);
    assert!(project.run("lanecount run --emulate -- ./app").0.contains("passed"));
}

#[test]
fn a_stale_kernel_is_named_and_gets_no_advice() {
    let (ir, messages) = edited(&Project::new(), "", &format!("-DEDITED {DEVICE_IR}"));
    assert!(messages.lines().count() == 1 && messages.contains(" leader has"), "{messages}");
    assert_eq!((entry_count(&ir, "leader"), entry_count(&ir, "biased")), (None, Some(128)));
}

#[test]
fn nvcc_gets_frequencies_and_a_cap() {
    let project = Project::new();
    let nvcc = format!("{} -arch=sm_90 kernels.cu", nvcc().program.display());
    let (hash, blocks) = graph(&project.quietly(&format!("{nvcc} -ptx; cat *.ptx")), "leader");
    let list = |first: u64, rest: u64| format!("{first}{}", format!(" {rest}").repeat(blocks - 1));

    for (weights, visits) in [("lanes", 3), ("waves", 50)] {
        let tuning = json!({"lanecount_tuning": 1, "targets": {"sm_90": {
            "kernels": {"leader": {"weights": weights, "registers": 32}},
            "counts": [{"function": "leader", "hash": hash,
                        "lanes": list(128, 384), "waves": list(4, 200)}],
        }}});
        std::fs::write(project.path("tuning"), tuning.to_string()).unwrap();
        let ptx = project.quietly(&format!("lanecount cc --use tuning {nvcc} -ptx; cat *.ptx"));
        assert_eq!(ptx.matches(&format!("\"frequency {visits}\"")).count(), blocks - 1);
        assert_eq!(ptx.matches(".maxnreg 32").count(), 1);
    }
    project.quietly(&format!("lanecount cc --use tuning {nvcc} -cubin; test -s kernels.cubin"));
    let (ptx, messages) =
        project.run(&format!("lanecount cc --use tuning {nvcc} -DEDITED -ptx; cat *.ptx"));
    assert!(messages.contains(" leader has changed"), "{messages}");
    assert!(!ptx.contains("frequency") && !ptx.contains(".maxnreg"));
}

#[test]
fn a_damaged_or_newer_file_is_refused() {
    let project = Project::new();
    for (edit, cause) in [
        (r#"s/_tuning": 1/_tuning": 2/"#, "has version 2"),
        ("s/unroll/unrol/", "unknown field `unrol`"),
        ("s/: 4$/: 0/", "at least 1"),
        (r#"s/"lanes": "/&x/"#, "are damaged"),
        (r#"s/"unroll": 4/"specialise": true/"#, "has no launch"),
        (r#"s/"counts"/"launches": {"leader": "1,x"}, &/"#, "`1,x` is damaged"),
        ("$d", "no valid tuning file"),
    ] {
        let command = format!("sed '{edit}' tuning-1.json > bad; lanecount cc --use bad true");
        project.assert_refused(&command, cause);
    }
}
