//! The flags that scripts pass to llvm-profdata.

use std::os::unix::fs::symlink;

use lanecount_profile::{Flags, raw};
use lanecount_testkit::{stdout_of, succeed};

use crate::{Scratch, profile, raw_v10};

fn three_profiles() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("one", raw_v10(1));
    scratch.write("runs/ten", raw_v10(10));
    scratch.write("runs/nested/with space", raw_v10(100));
    scratch
}

#[test]
fn inputs_are_named_as_for_llvm() {
    let scratch = three_profiles();
    scratch.write("list", "# weights\n\n  2,one \r\nruns/nested/with space\n3,runs\n");
    symlink("nowhere", scratch.path("runs/dangling")).unwrap();
    for (words, sum) in [
        ("one runs", 111),
        ("one one -j 1", 2),
        ("-j=2 -- one runs/ten", 11),
        ("-num-threads=0 -instr --weighted-input=5,one -weighted-input 2,runs", 225),
        ("-f list", 432),
        ("one --input-files=list", 433),
        ("-input-files list -failure-mode=all -o -", 432),
    ] {
        let text = scratch.both(&format!("merge -text {words}"));
        assert!(text.ends_with(&format!("Values:\n{sum}\n0\n\n")), "{words}: {text}");
    }
}

#[test]
fn sparse_is_spelled_in_four_ways() {
    let scratch = three_profiles();
    for (flag, keeps_all) in
        [("-sparse", false), ("--sparse", false), ("-sparse=true", false), ("--sparse=0", true)]
    {
        assert_eq!(scratch.both(&format!("merge --text {flag} one")).contains("never"), keeps_all);
    }
}

#[test]
fn output_is_spelled_in_five_ways() {
    let scratch = three_profiles();
    succeed(&mut scratch.llvm("llvm-profdata", "merge one runs -o theirs"));
    for flag in ["-o ", "-o=", "--o=", "-output=", "-binary --output "] {
        scratch.write("ours", "old");
        succeed(&mut scratch.lanecount(&format!("merge one runs {flag}ours")));
        assert_eq!(scratch.read("ours"), scratch.read("theirs"), "{flag}");
    }
}

#[test]
fn the_output_may_be_an_input_or_a_link() {
    let scratch = three_profiles();
    symlink("one", scratch.path("link")).unwrap();
    succeed(&mut scratch.lanecount("merge one runs -o link"));
    assert!(scratch.path("link").is_symlink());
    assert!(scratch.both("show one").contains("Total count: 111\n"));
}

#[test]
fn show_takes_one_dash_or_two() {
    let scratch = three_profiles();
    scratch.both("show one");
    scratch.both("show -all-functions -counts -topn 1 -detailed-summary one");
    scratch.both("show one --function=ra --counts --topn=5");
    scratch.both("show -function nothing one");
    scratch.both("show -text -all-functions one");
}

#[test]
fn a_flag_that_we_lack_is_named() {
    let scratch = three_profiles();
    for (command, flag) in
        [("merge", "-sample"), ("merge", "--remapping-file"), ("show", "-covered")]
    {
        let output = scratch.lanecount(&format!("{command} one {flag}")).output().unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("{flag}'")), "{flag}");
    }
}

#[test]
fn uniformity_reaches_show_through_every_format() {
    let scratch = Scratch::new();
    for (flags, expected) in [
        (Flags::IR, "    Block counts: [128, 0]\n    Block uniformity: [D, U]\n"),
        (Flags::default(), "    Block counts: [0]\n    Block uniformity: [U]\n"),
    ] {
        let mut device = profile(flags, 64);
        device.records[0].uniform = vec![32, 0];
        scratch.write("v10", raw::write(&device, raw::Version::V10));
        scratch.write("v11", raw::write(&device, raw::Version::V11));
        for format in ["v13", "v14", "raw-v10", "raw-v11"] {
            succeed(&mut scratch.lanecount(&format!("merge v10 v11 --format {format} -o sum")));
            let shown = stdout_of(&mut scratch.lanecount("show --all-functions --counts sum"));
            assert!(shown.contains(expected), "{format}: {shown}");
            assert_eq!(shown.matches("uniformity").count(), 1);
        }
    }
}
