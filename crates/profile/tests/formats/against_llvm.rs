//! `merge` and `show` give what llvm-profdata 22 gives, on seeded random profiles.

use std::path::Path;

use bstr::ByteSlice;
use lanecount_profile::merge::Input;
use lanecount_profile::show::{Functions, Options, show};
use lanecount_profile::{Flags, Format, Profile, Record, ValueKind};
use lanecount_testkit::succeed;

use crate::generate::{Features, Generator};
use crate::support::{Folder, V10, V13, llvm_merge, llvm_profdata, merge_on, sum_of, weighted};

#[track_caller]
fn assert_same_lines(ours: &[u8], theirs: &[u8]) {
    for (number, (ours, theirs)) in (1..).zip(ours.lines().zip(theirs.lines())) {
        assert_eq!(ours.as_bstr(), theirs.as_bstr(), "line {number}");
    }
    assert_eq!(ours.as_bstr(), theirs.as_bstr());
}

#[track_caller]
fn assert_same_text(ours: &Profile, inputs: &[Input], flags: &[&str]) {
    let theirs = succeed(llvm_merge(inputs).arg("--text").args(flags)).stdout;
    assert_same_lines(&ours.to_bytes(Format::Text), &theirs);
}

/// A few runs, in the formats that LLVM 22 reads.
fn random_inputs(generator: &mut Generator, folder: &mut Folder, functions: usize) -> Vec<Input> {
    let count = generator.rng.usize(1..8);
    let runs = generator.runs(count, functions);
    runs.iter().map(|run| folder.put(run, generator.pick(&[V10, V10, V13]))).collect()
}

/// LLVM's text reader gives a function without a bitmap that of the function before it, and wants
/// a file to start with ASCII.
fn for_text(mut profile: Profile) -> Profile {
    profile.records.iter_mut().for_each(|record| record.bitmap.clear());
    profile.records.sort_by_key(|record| !record.name.is_ascii());
    profile
}

#[test]
fn sums_of_text_profiles_are_equal() {
    for seed in 0..8 {
        let mut folder = Folder::new();
        let runs = Generator::new(seed, Features::HOST).runs(4, 40).into_iter();
        let inputs: Vec<_> = runs.map(|run| folder.put(&for_text(run), Format::Text)).collect();
        assert_same_text(&sum_of(&inputs), &inputs, &[]);
    }
}

#[test]
fn sums_are_equal() {
    for seed in 0..24 {
        let (mut generator, mut folder) = (Generator::new(seed, Features::ALL), Folder::new());
        let inputs = random_inputs(&mut generator, &mut folder, 40);
        assert_same_text(&sum_of(&inputs), &inputs, &[]);
    }
}

/// Without value profiles, since LLVM leaves the weight off a value that is new to its site.
#[test]
fn weighted_and_sparse_sums_are_equal() {
    for seed in 0..12 {
        let features = Features { namesakes: true, ..Features::default() };
        let (mut generator, mut folder) = (Generator::new(seed, features), Folder::new());
        let inputs = random_inputs(&mut generator, &mut folder, 40).into_iter();
        let inputs: Vec<_> = inputs
            .map(|input| weighted(input, generator.pick(&[1, 3, 1 << 23, 1 << 50])))
            .collect();
        let mut ours = sum_of(&inputs);
        ours.drop_unexecuted();
        assert_same_text(&ours, &inputs, &["--sparse"]);
    }
}

/// LLVM orders the hashes of one name by chance, and compresses the names of vtables.
#[test]
fn indexed_files_are_equal_byte_for_byte() {
    for (seed, functions) in (0..).zip([1, 2, 3, 5, 20, 50, 64, 100, 200, 400, 800, 1500]) {
        let features = Features { values: true, ..Features::default() };
        let (mut generator, mut folder) = (Generator::new(seed, features), Folder::new());
        let inputs = random_inputs(&mut generator, &mut folder, functions);
        let theirs = folder.new_path();
        succeed(llvm_merge(&inputs).arg("-o").arg(&theirs));
        assert!(sum_of(&inputs).to_bytes(V13) == std::fs::read(theirs).unwrap(), "seed {seed}");
    }
}

#[test]
fn what_llvm_writes_is_read_whole() {
    for seed in 0..8 {
        let (mut generator, mut folder) = (Generator::new(seed, Features::HOST), Folder::new());
        let inputs = random_inputs(&mut generator, &mut folder, 40);
        let theirs = Input::new(folder.new_path());
        succeed(llvm_merge(&inputs).arg("-o").arg(&theirs.path));
        assert_eq!(sum_of(&[theirs]), sum_of(&inputs), "seed {seed}");
    }
}

#[track_caller]
fn assert_same_listing(path: &Path, options: &Options, flags: &str) {
    let mut ours = Vec::new();
    show(&mut ours, &Profile::read(path).unwrap(), options).unwrap();
    let theirs = succeed(llvm_profdata("show").args(flags.split_whitespace()).arg(path)).stdout;
    assert_same_lines(&ours, &theirs);
}

fn assert_same_listings(path: &Path) {
    let everything = Options {
        functions: Functions::All,
        counts: true,
        values: vec![ValueKind::CallTarget, ValueKind::VTable, ValueKind::MemorySize],
        top: 25,
        detailed_summary: true,
        ..Options::default()
    };
    let flags = "--all-functions --counts --ic-targets --show-vtables --memop-sizes --topn=25";
    assert_same_listing(path, &everything, &format!("{flags} --detailed-summary"));
    let some = Options { functions: Functions::Containing("1".into()), ..Options::default() };
    let context_sensitive = Options { context_sensitive: true, top: 3, ..some.clone() };
    assert_same_listing(path, &context_sensitive, "--function=1 --showcs --topn=3");
    assert_same_listing(path, &Options { text: true, ..some }, "--function=1 --text");
}

#[test]
fn listings_are_equal() {
    for seed in 0..12 {
        let (mut generator, mut folder) = (Generator::new(seed, Features::HOST), Folder::new());
        let run = generator.runs(1, 60).remove(0);
        let input = match seed % 3 {
            0 => folder.put(&run, V10),
            1 => folder.put(&run, V13),
            _ => folder.put(&for_text(run), Format::Text),
        };
        assert_same_listings(&input.path);
    }
}

fn one_function(counts: &[u64]) -> Profile {
    let record = Record { name: "f1".into(), hash: 1, counts: counts.into(), ..Record::default() };
    Profile { records: vec![record], ..Profile::default() }
}

#[test]
fn extreme_and_mismatched_counts_are_treated_alike() {
    const HOT: u64 = u64::MAX;
    const WARM: u64 = u64::MAX - 1;
    let pairs: [[&[u64]; 2]; 7] = [
        [&[u64::MAX - 5, 1], &[3, 1]],
        [&[u64::MAX - 5, 1], &[4, u64::MAX - 2]],
        [&[WARM, 0], &[HOT, 0]],
        [&[WARM, 0], &[WARM, 0]],
        [&[HOT, 0], &[5, 5]],
        [&[5, 5], &[HOT, 0]],
        [&[1, 2], &[1, 2, 3]],
    ];
    for pair in pairs {
        let mut folder = Folder::new();
        let inputs = pair.map(|counts| folder.put(&one_function(counts), V13));
        assert_same_text(&sum_of(&inputs), &inputs, &[]);
        assert_same_listings(&inputs[1].path);
    }
}

#[test]
fn the_same_flags_go_together() {
    let entry_only = Flags::IR | Flags::SINGLE_BYTE | Flags::ENTRY_ONLY;
    let kinds = [
        Flags::default(),
        Flags::IR,
        Flags::IR | Flags::ENTRY_FIRST,
        Flags::IR | Flags::LOOP_ENTRIES,
        entry_only,
    ];
    let mut folder = Folder::new();
    let files = kinds.map(|flags| folder.put(&Profile { flags, ..one_function(&[1]) }, V10));
    let mut refusals = 0;
    for first in &files {
        for second in &files {
            let inputs = [first.clone(), second.clone()];
            let ours = merge_on(2, &inputs);
            let theirs = llvm_merge(&inputs).arg("--text").output().unwrap();
            assert_eq!(ours.failures.is_empty(), theirs.status.success(), "{inputs:?}");
            assert_same_text(&ours.profile, &inputs, &["--failure-mode=all"]);
            refusals += ours.failures.len();
        }
    }
    assert_eq!(refusals, 4);
}
