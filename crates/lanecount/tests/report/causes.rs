//! Divergence is charged to its cause, through calls, and `--kernel` narrows a report.

use lanecount_testkit::{Compiler, annotations, hip_clang, nvcc};
use serde_json::json;

use crate::project::{Project, assert_holds, file, items};

fn with_planted_causes(compiler: &Compiler, mode: &str) -> Project {
    let project = Project::new();
    project.write("k.cu", include_str!("data/causes.cu"));
    project.build_and_run(compiler, &format!("--mode {mode}"), "-O2 k.cu");
    let planted = annotations(&project.path("k.cu"), "cause");
    assert_eq!(planted.len(), 10);
    for (line, kernel) in planted {
        let report = project.json(&format!("--kernel {kernel} out"));
        let sites = items(&report["causes"]);
        assert_eq!(sites[0]["line"], line, "{kernel}: {sites:?}");
        for measure in ["cost", "wasted"] {
            let costs = Vec::from_iter(sites.iter().map(|site| site[measure].as_u64().unwrap()));
            assert!(costs[0] > 0, "{kernel}: {sites:?}");
            assert!(costs[0] * 10 >= costs.iter().sum::<u64>() * 9, "{kernel}: {sites:?}");
        }
    }

    // Passing a loss on to callers neither drops nor adds any.
    let report = project.json("out");
    let sum = |list: &str, measure: &str| -> u64 {
        items(&report[list]).iter().map(|site| site[measure].as_u64().unwrap()).sum()
    };
    assert_eq!(sum("causes", "cost"), sum("divergence", "cost"));
    assert_eq!(report["instructions"]["wasted"], sum("divergence", "wasted"));
    project
}

#[test]
fn a_planted_cause_comes_first_with_clang() {
    let project = with_planted_causes(&hip_clang("gfx90a").unwrap(), "coverage");
    assert_holds(&project.text("out"), "Lanes a wave");
}

#[test]
fn a_planted_cause_comes_first_in_profile_mode() {
    with_planted_causes(&hip_clang("gfx90a").unwrap(), "profile");
    with_planted_causes(&nvcc(), "profile");
}

#[test]
fn a_planted_cause_comes_first_with_nvcc() {
    let project = with_planted_causes(&nvcc(), "coverage");
    let report = project.json("--kernel two_* out");
    let functions = items(&file(&report, "k.cu")["functions"]).iter();
    assert_eq!(Vec::from_iter(functions.map(|it| &it["name"])), ["inner", "outer", "two_calls_up"]);
    // In each of 8 warps, 28 threads idle for the arm's 2 lines, `outer`'s 1, and twice `inner`'s 5.
    let [site] = items(&report["causes"]) else { panic!("{report}") };
    assert_eq!(
        (&site["cost"], &site["calls"]),
        (&json!(8 * 28 * (2 + 1 + 2 * 5)), &json!(["outer", "inner"]))
    );

    let text = project.text("--annotate --kernel two_calls_up out");
    assert_holds(&text, "Threads a warp");
    assert_holds(&text, "^ device `threadIdx.x % 8 == 0`: true 32");
    assert_holds(&project.refusal("--kernel outer out"), "no kernel");
}
