//! The reader keeps every byte, understands control flow, and refuses what it cannot read.

use lanecount_profile::device::{Shape, SourceMap};
use lanecount_ptx::{Module, Options, instrument};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SAMPLE: &str = include_str!("sample.ptx");

fn map(text: &str) -> SourceMap {
    instrument(text, &Options::default()).unwrap().manifest.map.unpack().unwrap()
}

#[test]
fn blocks_follow_scopes_tables_and_calls_that_end_threads() {
    assert_eq!(Module::parse(SAMPLE).unwrap().to_string(), SAMPLE);
    let map = map(SAMPLE);
    assert_eq!(map.files[0].path, "/a \"b\"/café; }.cu");
    let Shape::Blocks { blocks, lines } = &map.functions[1].shape else { panic!("{map:?}") };
    let successors: Vec<Vec<u32>> =
        blocks.iter().map(|it| it.successors.iter().map(|edge| edge.to).collect()).collect();
    assert_eq!(successors, [&[1, 3][..], &[2], &[3, 2], &[4], &[5, 4], &[6], &[]]);
    assert_eq!(lines.iter().map(|it| it.line).collect::<Vec<_>>(), [10, 11, 2]);
}

#[test]
fn a_hash_depends_on_code_and_not_on_lines() {
    let hash = |text: &str| map(text).functions[1].hash;
    let without_lines: Vec<&str> = SAMPLE.lines().filter(|line| !line.contains(".loc")).collect();
    assert_eq!(hash(&without_lines.join("\n")), hash(SAMPLE));
    assert_ne!(hash(&SAMPLE.replace("add.u32", "sub.u32")), hash(SAMPLE));
}

#[test]
fn a_function_with_unknown_control_flow_stays_as_it_is() {
    let text = SAMPLE.replace("@%p bra again", "@%p bra %rd");
    let map = map(&text);
    assert_eq!((map.functions.len(), &*map.not_measured[0].what), (1, "NAME"));
    let kernel = &text[text.find(".visible").unwrap()..];
    assert!(instrument(&text, &Options::default()).unwrap().text.ends_with(kernel));
}

#[test]
fn a_refusal_names_its_cause() {
    let cause = |text: &str| instrument(text, &Options::default()).err().unwrap().to_string();
    assert_eq!(cause(&SAMPLE[..SAMPLE.find("[ends]").unwrap()]), "line 10: a statement has no end");
    assert_eq!(cause(""), "it has no `.target` directive");
    assert_eq!(
        cause(&SAMPLE.replace("sm_80", "sm_35")),
        "counters need at least sm_50 and PTX 6.2"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_text_is_kept_or_refused(at in 0..SAMPLE.len(), length in 0_usize..12, new in prop::sample::select(&["", "{", "}", ";", ":", "\"", "@", ",", "é", "\\", "/*"][..])) {
        let text = [&SAMPLE[..at], new, &SAMPLE[(at + length).min(SAMPLE.len())..]].concat();
        if let Ok(module) = Module::parse(&text) {
            prop_assert_eq!(module.to_string(), &*text);
            let _ = instrument(&text, &Options::default());
        }
    }
}
