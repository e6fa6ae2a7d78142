//! LLVM's own tools pass over the extension block.

use lanecount_profile::{Profile, Record};
use lanecount_testkit::stdout_of;

use crate::support::{Folder, V10, V13, llvm_merge, llvm_profdata};

#[track_caller]
fn assert_llvm_reads(profile: &Profile, expected: &str) {
    for format in [V10, V13] {
        let mut folder = Folder::new();
        let input = folder.put(profile, format);
        assert_eq!(&Profile::read(&input.path).unwrap(), profile);
        let shown = stdout_of(llvm_profdata("show").arg(&input.path));
        assert!(
            shown.contains(&format!("Total functions: {}\n", profile.records.len())),
            "{shown}"
        );
        assert_eq!(stdout_of(llvm_merge(&[input]).arg("--text")), expected);
    }
}

#[test]
fn a_profile_of_no_kernel_is_accepted() {
    let mut profile = Profile::default();
    profile.device.programs.insert("/usr/bin/app".into());
    assert_llvm_reads(&profile, "");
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
    assert_llvm_reads(&profile, expected);
}
