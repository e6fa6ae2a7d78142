//! Damaged, stray and mismatched files.

use lanecount_profile::{Flags, raw};
use lanecount_testkit::{stdout_of, succeed};

use crate::{Scratch, profile, raw_v10};

/// Nine whole profiles of count 1, and `extra`.
fn nine_and(extra: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    (0..9).for_each(|number| scratch.write(&format!("runs/{number}.profraw"), raw_v10(1)));
    scratch.write("runs/5.extra", extra);
    scratch
}

#[test]
fn failure_modes_are_llvms() {
    let cut_short = &raw_v10(1)[..200];
    let extras: [(&[u8], bool); 5] = [
        (cut_short, false),
        (b"", true),
        (b"notes on these runs\n", false),
        (b"\x7fELF\x02\x01\x01\0", false),
        (b":fe\nran\n1\n2\n1\n0\n", false),
    ];
    for (extra, is_valid) in extras {
        let scratch = nine_and(extra);
        let succeeds = |words: &str| {
            let ours = scratch.lanecount(words).output().unwrap().status.code();
            let theirs = scratch.llvm("llvm-profdata", words).output().unwrap().status.code();
            assert_eq!(ours, theirs, "{words} on {extra:?}");
            ours == Some(0)
        };
        assert_eq!(succeeds("merge runs/0.profraw runs/5.extra -j 1 -o sum"), is_valid);
        // Unlike llvm-profdata, we pass over a file in a folder that is plainly no profile.
        let is_foreign = extra.starts_with(b"notes") || extra.starts_with(b"\x7fELF");
        let in_folder = scratch.lanecount("merge runs -j 1 -o sum").output().unwrap().status;
        assert_eq!(in_folder.success(), is_valid || is_foreign, "{extra:?}");
        assert!(succeeds("merge runs/5.extra --failure-mode=warn -o sum"));
        succeeds("merge runs/5.extra --failure-mode=all -o sum");
        let files = (0..9).map(|number| format!("runs/{number}.profraw ")).collect::<String>();
        let text =
            scratch.both(&format!("merge {files} runs/5.extra -j 1 -failure-mode=all -text"));
        assert!(text.ends_with("Values:\n9\n0\n\n"), "{text}");
    }
}

#[test]
fn a_damaged_file_is_named_and_the_old_output_stays() {
    let scratch = nine_and(&raw_v10(1)[..200]);
    scratch.write("sum", "old");
    let expected = "runs/5.extra: damaged at offset 128: 128 bytes are needed for the function \
                    records, but 72 are left\n";
    assert!(scratch.refusal("merge runs -o sum").contains(expected));
    assert_eq!(scratch.read("sum"), b"old");
    assert_eq!(scratch.refusal("show runs/5.extra"), format!("lanecount: error: {expected}"));
}

#[test]
fn a_write_that_fails_leaves_the_old_output_and_no_other_file() {
    let scratch = nine_and(b"");
    scratch.write("out/sum", "old");
    let mut limited = scratch.command("sh", "-c");
    limited.arg(r#"trap '' XFSZ; ulimit -f 0; exec "$0" merge runs -o out/sum"#);
    let output = limited.arg(env!("CARGO_BIN_EXE_lanecount")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write out/sum"));
    assert_eq!(scratch.read("out/sum"), b"old");
    assert_eq!(scratch.path("out").read_dir().unwrap().count(), 1);
}

#[test]
fn an_implausible_count_fails_as_in_llvm() {
    let scratch = nine_and(&raw_v10((1 << 56) + 1));
    assert!(scratch.refusal("merge runs -o sum").contains("runs/5.extra: the count"));
    let theirs = scratch.llvm("llvm-profdata", "merge runs -o sum").output().unwrap();
    assert_eq!(theirs.status.code(), Some(1));
    scratch.both("merge runs --failure-mode=all --text");
}

#[test]
fn bad_arguments_are_explained() {
    let scratch = nine_and(b"");
    std::fs::create_dir(scratch.path("none")).unwrap();
    for (words, expected) in [
        ("merge runs absent --failure-mode=all -o sum", "absent: No such file"),
        ("merge -f absent -o sum", "absent: No such file"),
        ("merge none -o sum", "no input files"),
        ("merge --weighted-input=0,runs -o sum", "`0,runs` is not WEIGHT,PATH"),
        ("merge runs -o absent/sum", "cannot write absent/sum"),
        ("show runs/5.extra", "runs/5.extra: the file is empty"),
    ] {
        let message = scratch.refusal(words);
        assert!(message.contains(expected), "{words}: {message}");
    }
}

#[test]
fn a_profile_that_is_still_being_written_is_passed_over() {
    let scratch = nine_and(b"");
    scratch.write("runs/.lanecount-a1B2c3.tmp", &raw_v10(1)[..200]);
    assert!(stdout_of(&mut scratch.lanecount("merge runs --text")).ends_with("\n9\n0\n\n"));
}

#[test]
fn host_and_device_in_one_folder_merge_as_in_llvm() {
    for device_flags in [Flags::IR, Flags::IR | Flags::ENTRY_FIRST, Flags::default()] {
        let mut device = profile(device_flags, 64);
        device.records[0].hash = 2;
        device.device.programs.insert("app".into());
        let scratch = Scratch::new();
        scratch.write("runs/host.profraw", raw_v10(1));
        scratch.write("runs/gfx90a.host.profraw", raw::write(&device, raw::Version::V10));
        let text = scratch.both("merge runs --text");
        assert_eq!(text.matches("ran\n").count(), 2, "{text}");

        // No one version of llvm-profdata reads this folder.
        scratch.write("runs/gfx90a.host.profraw", raw::write(&device, raw::Version::V11));
        let output = succeed(&mut scratch.lanecount("merge runs --text"));
        assert_eq!(String::from_utf8_lossy(&output.stdout), text);
        let warns = String::from_utf8_lossy(&output.stderr).contains("counters differently");
        assert_eq!(warns, device_flags != Flags::IR);
    }
}
