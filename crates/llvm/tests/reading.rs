//! The reader keeps every byte, and refuses what is malformed with its line.

use std::process::Command;

use lanecount_llvm::{Module, lower};
use lanecount_testkit::{cuda_clang, llvm_tool, stdout_of, succeed, workspace};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SAMPLE: &str = include_str!("sample.ll");

fn seeded() -> Config {
    Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[test]
fn every_benchmark_module_is_printed_as_it_was_read() {
    let variants: [&[&str]; 2] = [
        &["-O3", "-g"],
        &[
            "-O0",
            "-Xclang=-fprofile-instrument=clang",
            "-Xclang=-fcoverage-mapping",
            "-Xclang=-disable-llvm-passes",
        ],
    ];
    let files = workspace().join("bench/programs").read_dir().unwrap();
    let mut sources: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|it| it == "cu"));
    sources.sort();
    assert!(sources.len() >= 12);
    for (source, flags) in sources.iter().flat_map(|source| variants.map(|flags| (source, flags))) {
        let mut clang = cuda_clang().command();
        clang.args(["--cuda-device-only", "-S", "-emit-llvm", "-o", "-"]).args(flags).arg(source);
        let text = stdout_of(&mut clang);
        assert!(Module::parse(&text).unwrap().to_string() == text, "{source:?}");
    }
}

#[test]
fn llvm_accepts_the_lowered_module_for_both_targets() {
    let folder = tempfile::tempdir().unwrap();
    for (triple, processor) in [("amdgcn-amd-amdhsa", "gfx90a"), ("nvptx64-nvidia-cuda", "sm_75")] {
        for bits in [0, 3] {
            let text = lower(SAMPLE, Some(triple), bits).unwrap();
            assert_eq!(text.matches("call void @__llvm_profile_instrument_gpu(").count(), 3);
            assert_eq!(
                text.matches("call i32 @__llvm_profile_sampling_gpu(").count(),
                usize::from(bits > 0)
            );
            let path = folder.path().join("lowered.ll");
            std::fs::write(&path, text).unwrap();
            succeed(Command::new(llvm_tool("llc")).arg(format!("-mcpu={processor}")).arg(path));
        }
    }
}

#[test]
fn malformed_text_is_refused_with_its_line() {
    for (good, bad, message) in [
        ("  ret i32 %sum\n", "", "line 26: block %join reaches `}` with no terminator"),
        ("c\"odd; {name\"", "c\"odd", "line"),
        ("i32 3, i32 1)", "i32 3, i32 9)", "line 19: this increment's arguments are wrong"),
        ("[ 1, %\"then }\" ]", "[ 1, %\"then }\"", "line 22: this `[` is never closed"),
    ] {
        assert!(SAMPLE.contains(good), "{good}");
        let error = lower(&SAMPLE.replacen(good, bad, 1), None, 3).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn layout_and_comments_are_kept(additions in prop::collection::vec((0..40_usize, "[ \t]{0,3}(;[ -~é]{0,12})?\r?"), 0..12)) {
        let mut lines: Vec<String> = SAMPLE.lines().map(Into::into).collect();
        for (line, addition) in additions {
            let count = lines.len();
            lines[line % count] += &addition;
        }
        let text = lines.join("\n");
        prop_assert_eq!(Module::parse(&text).unwrap().to_string(), text);
    }

    #[test]
    fn damage_is_kept_or_refused(edits in prop::collection::vec((0..SAMPLE.len(), 0..9_usize, "[\"{}()%@!;:=,\n0a\\[\\]\\\\]{0,3}"), 1..4)) {
        let mut text = SAMPLE.to_owned();
        for (at, length, new) in edits {
            text.replace_range(at.min(text.len())..(at + length).min(text.len()), &new);
        }
        match Module::parse(&text) {
            Ok(module) => prop_assert_eq!(module.to_string(), text.clone()),
            Err(error) => prop_assert!(error.to_string().starts_with("line "), "{}", error),
        }
        let _ = lower(&text, None, 3);
    }
}
