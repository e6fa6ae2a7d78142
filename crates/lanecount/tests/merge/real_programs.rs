//! Profiles that a C++ program wrote, and the compilers that read our merges of them.

use lanecount_profile::{Profile, ValueKind};
use lanecount_testkit::{clang_23, not_installed, skip, stdout_of, succeed};

use crate::Scratch;

const COVERAGE: &str = "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc";
const STRICT: &str = "-Werror=backend-plugin -Werror=profile-instr-out-of-date";
const RUNS: &str = "runs/2 runs/9 runs/30";

/// Builds shapes.cpp and runs it for 2, 9 and 30 rounds.
fn profiled(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("shapes.cpp", include_str!("shapes.cpp"));
    succeed(&mut scratch.llvm("clang++", &format!("-O1 shapes.cpp -o shapes {flags}")));
    for file in RUNS.split(' ') {
        let mut run = scratch.command(scratch.path("shapes"), file.trim_start_matches("runs/"));
        succeed(run.env("LLVM_PROFILE_FILE", file));
    }
    scratch
}

/// Leaves the two tools' merges in `ours` and `theirs`, and returns ours.
#[track_caller]
fn compare(scratch: &Scratch) -> Profile {
    let merge = format!("merge --keep-vtable-symbols {RUNS}");
    scratch.both(&format!("{merge} --text"));
    succeed(&mut scratch.lanecount(&format!("{merge} -o ours")));
    succeed(&mut scratch.llvm("llvm-profdata", &format!("{merge} -o theirs")));
    let show = "show --all-functions --counts --ic-targets --memop-sizes --show-vtables --topn=4 \
                --detailed-summary";
    scratch.both(&format!("{show} runs/9"));
    assert_eq!(scratch.both(&format!("{show} ours")), scratch.both(&format!("{show} theirs")));
    let ours = Profile::read(scratch.path("ours")).unwrap();
    assert_eq!(ours, Profile::read(scratch.path("theirs")).unwrap());
    assert!(!ours.binary_ids.is_empty());
    ours
}

fn optimised_with(scratch: &Scratch, clang: &std::path::Path, flag: &str) -> String {
    let words = format!("-O1 -S -emit-llvm shapes.cpp -o - {STRICT} {flag}");
    stdout_of(&mut scratch.command(clang, &words))
}

#[test]
fn front_end_profiles_with_mcdc() {
    let scratch = profiled(COVERAGE);
    let sum = compare(&scratch);
    assert_eq!(scratch.read("ours"), scratch.read("theirs"));
    assert!(sum.records.iter().any(|record| record.bitmap.iter().any(|&byte| byte != 0)));
    let words = "show shapes --show-mcdc --instr-profile=ours";
    let listing = stdout_of(&mut scratch.llvm("llvm-cov", words));
    assert!(listing.contains("41|  if ((a && b) || c)"), "{listing}");
    assert!(listing.contains("MC/DC Coverage for Decision: 100.00%"), "{listing}");
}

#[test]
fn ir_profiles_with_values() {
    let scratch = profiled("-fprofile-generate -mllvm -enable-vtable-value-profiling");
    let sum = compare(&scratch);
    let main = sum.records.iter().find(|record| record.name == "main").unwrap();
    assert_eq!(main.values.kinds().collect::<Vec<_>>(), ValueKind::ALL);
    assert!(sum.vtable_names.iter().any(|name| name == "_ZTV6Square"));

    // Through our raw writer too, which has to invent addresses.
    succeed(&mut scratch.lanecount("merge ours --format raw-v10 -o raw"));
    let as_text = |file| scratch.both(&format!("merge --keep-vtable-symbols --text {file}"));
    assert_eq!(as_text("raw"), as_text("theirs"));
}

#[test]
fn other_kinds_of_counter() {
    for flags in [
        "-fprofile-generate -mllvm -pgo-block-coverage",
        "-fprofile-generate -mllvm -pgo-function-entry-coverage",
        "-fprofile-generate -mllvm -pgo-instrument-entry -mllvm -pgo-instrument-loop-entries",
        "-fcs-profile-generate",
        "-fprofile-instr-generate -mllvm -enable-name-compression=false",
    ] {
        let scratch = profiled(flags);
        compare(&scratch);
        assert_eq!(scratch.read("ours"), scratch.read("theirs"), "{flags}");
    }
}

#[test]
fn concatenated_files() {
    let scratch = profiled(COVERAGE);
    let other =
        profiled("-fprofile-instr-generate -mllvm -enable-value-profiling -Dtwice=double_it");
    scratch.write("runs/9", [other.read("runs/9"), scratch.read("runs/9")].concat());
    let text = scratch.both("show --all-functions --counts runs/9");
    assert_eq!(text.matches("  main:").count(), 2);
    scratch.both("merge --text -j 1 runs/9 runs/30");
}

/// `decide` runs 2 + 9 + 30 times.
const DECIDE_COUNT: &str = r#"!{!"function_entry_count", i64 41}"#;

#[test]
fn clang_22_uses_our_v13() {
    for flags in ["-fprofile-generate", "-fprofile-instr-generate"] {
        let scratch = profiled(flags);
        succeed(&mut scratch.lanecount("merge runs -o sum"));
        add_wave_data(&scratch, "v13");
        let clang = lanecount_testkit::llvm_tool("clang");
        let ir = optimised_with(&scratch, &clang, "-fprofile-use=sum");
        assert!(ir.contains(DECIDE_COUNT), "{flags}");
    }
}

/// Makes every counter of `sum` divergent, which also gives the file an extension block.
fn add_wave_data(scratch: &Scratch, format: &str) {
    let mut profile = Profile::read(scratch.path("sum")).unwrap();
    profile.records.iter_mut().for_each(|record| record.uniform = vec![0; record.counts.len()]);
    let raw = lanecount_profile::raw::write(&profile, lanecount_profile::raw::Version::V11);
    scratch.write("sum", raw);
    succeed(&mut scratch.lanecount(&format!("merge sum --format {format} -o sum")));
}

#[test]
fn clang_23_uses_our_v13_and_v14() {
    let Some(clang) = clang_23() else { return skip(&not_installed("clang 23")) };
    for flags in ["-fprofile-generate", COVERAGE] {
        let scratch = profiled(flags);
        for format in ["v13", "v14"] {
            succeed(&mut scratch.lanecount("merge runs -o sum"));
            add_wave_data(&scratch, format);
            let ir = optimised_with(&scratch, &clang, "-fprofile-use=sum");
            assert!(ir.contains(DECIDE_COUNT), "{flags}, {format}");
            let has_hints = ir.contains("!block.uniformity.profile");
            assert_eq!(has_hints, format == "v14" && flags != COVERAGE, "{flags}, {format}");
        }
    }
}
