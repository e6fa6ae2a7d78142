//! The check on the emulator itself: on it, the benchmark programs must give the lane counts that
//! they gave on an NVIDIA GPU.

mod programs;

use std::collections::BTreeMap;
use std::process::Command;

use lanecount_testkit::stdout_of;
use programs::{Build, LANECOUNT, Program};
use serde_json::Value;

/// By program. docs/emulator-hip.md says how to record them again.
const NVIDIA_LANES: &str = include_str!("nvidia-lanes.json");

const VENDOR_MARKS: [&str; 2] = ["wave-size", "rounding"];

/// By line.
type Lanes = BTreeMap<usize, u64>;

fn lanes_in(report: &Value, program: &Program) -> Lanes {
    let ending = format!("/{}.cu", program.name);
    let mut files = report["files"].as_array().unwrap().iter();
    let file = files.find(|file| file["path"].as_str().unwrap().ends_with(&ending));
    let lines = file.unwrap_or_else(|| panic!("the report lacks {ending}"))["lines"].as_array();
    let entry = |line: &Value| Some((line["line"].as_u64()? as usize, line["lanes"].as_u64()?));
    lines.unwrap().iter().map(|line| entry(line).unwrap()).collect()
}

/// Leaves out the lines whose counts may differ between vendors.
fn comparable(mut lanes: Lanes, program: &Program) -> Lanes {
    for (line, text) in (1..).zip(program.source.lines()) {
        if VENDOR_MARKS.iter().any(|mark| text.ends_with(&format!("// bench: {mark}"))) {
            lanes.remove(&line);
        }
    }
    lanes
}

fn check_counts(arch: &str, level: &str) {
    let Some(build) = Build::new(arch, level, Some(&[])) else { return };
    let mut programs = Program::all();
    programs.iter().for_each(|program| build.run(program, 1, &[]));

    let mut command = Command::new(LANECOUNT);
    command.args(["report", "--side", "device", "--format", "json"]).arg(build.profiles());
    let report: Value = serde_json::from_str(&stdout_of(&mut command)).unwrap();
    let mut recorded: BTreeMap<String, Lanes> = serde_json::from_str(NVIDIA_LANES).unwrap();
    programs.retain(|program| !VENDOR_MARKS.iter().any(|mark| program.is_marked(mark)));
    for program in &programs {
        let name = &program.name;
        let expected = recorded.remove(name).unwrap_or_else(|| panic!("{name} is not recorded"));
        assert_eq!(
            comparable(lanes_in(&report, program), program),
            comparable(expected, program),
            "{name} for {arch} at {level}: the emulator's counts, then the GPU's"
        );
    }
}

#[test]
fn waves_of_64_count_as_the_gpu_did() {
    check_counts("gfx90a", "-O3");
}

#[test]
fn waves_of_32_count_as_the_gpu_did() {
    check_counts("gfx1030", "-O0");
}

#[test]
#[ignore = "compiles for about five minutes"]
fn every_architecture_at_every_level_with_and_without_counters() {
    for arch in ["gfx90a", "gfx942", "gfx1030"] {
        for level in ["-O0", "-O1", "-O2", "-O3"] {
            let Some(plain) = Build::new(arch, level, None) else { break };
            Program::all().iter().for_each(|program| plain.run(program, 1, &[]));
            check_counts(arch, level);
        }
    }
}
