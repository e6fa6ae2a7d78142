//! LLVM's own tools must read what we write, extension block and all.

use std::process::Command;

use lanecount_profile::{Profile, Record, raw, write_atomically};
use lanecount_testkit::{llvm_tool, stdout_of};

/// What llvm-profdata makes of `profile`, as text.
fn merged_by_llvm(profile: &Profile) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sm_90.default.profraw");
    write_atomically(&path, raw::write(profile, raw::Version::V10)).unwrap();
    assert_eq!(&Profile::read(&path).unwrap(), profile);
    let llvm_profdata = || Command::new(llvm_tool("llvm-profdata"));
    let shown = stdout_of(llvm_profdata().arg("show").arg(&path));
    assert!(shown.contains(&format!("Total functions: {}\n", profile.records.len())), "{shown}");
    stdout_of(llvm_profdata().args(["merge", "--text"]).arg(folder.path()))
}

#[test]
fn a_profile_of_no_kernel_is_accepted() {
    let mut profile = Profile::default();
    profile.device.programs.insert("/usr/bin/app".into());
    assert_eq!(merged_by_llvm(&profile), "");
}

#[test]
fn the_block_does_not_disturb_the_counts() {
    let record = Record {
        name: "kern".into(),
        hash: 7,
        counts: vec![96, 32],
        uniform: vec![64, 0],
        wave_size: 32,
        ..Record::default()
    };
    let mut profile = Profile { records: vec![record], ..Profile::default() };
    profile.device.missing.insert("x".repeat(100_001));
    let expected = "kern\n# Func Hash:\n7\n# Num Counters:\n2\n# Counter Values:\n96\n32\n\n";
    assert_eq!(merged_by_llvm(&profile), expected);
}
