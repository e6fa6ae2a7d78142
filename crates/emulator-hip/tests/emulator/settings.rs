//! The environment variables.

use crate::program::{answer, scenario, trace};

#[test]
fn devices_are_as_many_and_of_the_kinds_asked_for() {
    let list =
        |variables: &[(&str, &str)]| answer(scenario("list-devices").envs(variables.to_vec()));
    let two_kinds = ("LANECOUNT_EMULATOR_ARCH", "gfx942,gfx1030");
    assert_eq!(list(&[]), "hipSuccess: gfx90a/64");
    assert_eq!(list(&[("LANECOUNT_EMULATOR_DEVICES", "0")]), "hipErrorNoDevice:");
    assert_eq!(list(&[two_kinds]), "hipSuccess: gfx942/64 gfx1030/32");
    assert_eq!(list(&[two_kinds, ("HIP_VISIBLE_DEVICES", "1")]), "hipSuccess: gfx1030/32");
}

#[test]
fn chosen_calls_fail() {
    let codes = |calls| answer(scenario("three-allocations").env("LANECOUNT_EMULATOR_FAIL", calls));
    assert_eq!(codes("hipMalloc"), "2 2 2");
    assert_eq!(codes("hipMalloc:2"), "0 2 0");
    assert_eq!(codes("hipMalloc:1,hipMalloc:3,hipFree"), "2 0 2");
}

#[test]
fn strict_symbols_keep_copies_inside_a_variable_that_was_looked_up() {
    let codes =
        |on| answer(scenario("copy-by-symbol").env("LANECOUNT_EMULATOR_STRICT_SYMBOLS", on));
    assert_eq!(codes("0"), "0 0 0");
    assert_eq!(codes("1"), "1 0 1");
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    for (name, value) in [
        ("LANECOUNT_EMULATOR_DEVICES", "65"),
        ("LANECOUNT_EMULATOR_ARCH", "gfx803"),
        ("LANECOUNT_EMULATOR_SEED", "-1"),
        ("LANECOUNT_EMULATOR_FAIL", "hipMalloc:0"),
        ("LANECOUNT_EMULATOR_STRICT_SYMBOLS", "yes"),
        ("LANECOUNT_OBJDUMP", "absent-disassembler"),
    ] {
        let output = scenario("race").env(name, value).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains(name) && message.contains(value), "{message}");
    }
}

#[test]
fn the_trace_ends_with_what_was_executed() {
    // Two waves, of 64 and of 6 lanes, each run three atomics in straight code.
    let lines = trace(&mut scenario("count-by-hand"));
    let totals = lines.last().unwrap().strip_prefix("total instructions=").unwrap();
    let (instructions, atomics) = totals.split_once(' ').unwrap();
    assert!(atomics.starts_with("atomic_instructions=6 atomic_lanes=210 "), "{atomics}");
    let instructions: u32 = instructions.parse().unwrap();
    assert!(instructions.is_multiple_of(2) && (8..40).contains(&instructions), "{instructions}");
}
