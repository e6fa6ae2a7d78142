//! Each pass on a small kernel in `passes/`, with what it makes of that in a file beside it.
//!
//! These files show a change of the emitted code; the tests on the emulator judge its counts.
//! `UPDATE_EXPECT=1` writes them again.

use expect_test::expect_file;
use lanecount_profile::device::Detail;
use lanecount_ptx::{Module, Options, instrument};

const HALVE: &str = include_str!("passes/halve.ptx");

/// The kernel's body, without the tables around it.
fn expect(name: &str, text: &str, options: &Options) {
    let text = instrument(text, options).unwrap().text;
    let module = Module::parse(&text).unwrap();
    let body = &module.functions().next().unwrap().body;
    let body: String = body.iter().map(|statement| &*statement.text).collect();
    expect_file![format!("passes/halve.{name}.ptx")].assert_eq(&format!("{}\n", &body[1..]));
}

#[test]
fn counting() {
    for (name, detail) in
        [("hits", Detail::Hits), ("lanes", Detail::Lanes), ("waves", Detail::Waves)]
    {
        expect(name, HALVE, &Options { detail, ..Options::default() });
    }
}

#[test]
fn counting_without_redux() {
    expect("sm_75", &HALVE.replace("sm_90", "sm_75"), &Options::default());
}

#[test]
fn a_return_that_passes_a_barrier_gets_its_own_exit() {
    let text = HALVE.replace("$test:", "\tbar.sync 0;\n$test:");
    expect("barrier", &text, &Options::default());
}

#[test]
fn a_chain_of_tests_becomes_one_branch() {
    let second =
        "\tadd.u32 %r0, %r0, 1;\n\tsetp.gt.u32 %p2, %r0, 9;\n\t@%p2 bra $next;\n\t.loc 1 6 7";
    let text = HALVE.replace("\t.loc 1 6 7", second);
    expect("chain", &text, &Options { detail: Detail::Lanes, ..Options::default() });
}

#[test]
fn counters_that_are_still_zero_are_free_during_a_wide_division() {
    let text = HALVE.replace("\tmad.wide", "\tdiv.u64 %rd0, %rd0, %rd1;\n\tmad.wide");
    expect("division", &text, &Options { detail: Detail::Lanes, ..Options::default() });
}

#[test]
fn naive_counting() {
    expect("naive", HALVE, &Options { naive: true, ..Options::default() });
}

#[test]
fn marks_that_outlive_a_crash() {
    let options = Options { survive_crash: true, detail: Detail::Hits, ..Options::default() };
    expect("crash", HALVE, &options);
}
