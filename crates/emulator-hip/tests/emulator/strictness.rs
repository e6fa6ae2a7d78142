//! Mistakes that the emulator must not let pass.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;

use crate::program::{aborts, answer, passes, scenario};

#[test]
fn an_access_out_of_bounds_names_its_place() {
    aborts(&mut scenario("past-the-end"), &["offset 12 of an allocation of 12 bytes", "store"]);
    aborts(&mut scenario("past-shared"), &["offset 32 of 32 bytes of shared memory"]);
    aborts(&mut scenario("freed"), &["freed"]);
}

#[test]
fn host_and_device_cannot_follow_each_others_pointers() {
    const SIGSEGV: i32 = 11;
    aborts(&mut scenario("host-pointer"), &["not in memory that a device can reach"]);
    assert_eq!(scenario("follow-device-pointer").output().unwrap().status.signal(), Some(SIGSEGV));
}

#[test]
fn another_devices_memory_needs_peer_access() {
    let mut command = scenario("other-device");
    aborts(command.env("LANECOUNT_EMULATOR_DEVICES", "2"), &["memory of another device"]);
    passes(command.arg("with-peer-access"));
}

#[test]
fn an_unknown_instruction_names_itself_and_its_kernel() {
    aborts(&mut scenario("unknown"), &["unsupported instruction", "s_sethalt 0", "_Z7unknownv"]);
    aborts(&mut scenario("unknown-modifier"), &["s[0:3], 0 idxen", "unknown_modifier"]);
}

#[test]
fn a_failed_assertion_prints_itself() {
    aborts(&mut scenario("assert"), &["value == 1", "api.hip", "trap"]);
}

#[test]
fn a_race_loses_updates_in_a_way_that_the_seed_decides() {
    let sum = |seed: u32| -> u32 {
        answer(scenario("race").env("LANECOUNT_EMULATOR_SEED", seed.to_string())).parse().unwrap()
    };
    let sums: BTreeSet<u32> = (0..5).map(sum).collect();
    assert!(sums.len() > 1 && sums.iter().all(|sum| (1..64).contains(sum)), "{sums:?}");
    assert_eq!(sum(3), sum(3));
}
