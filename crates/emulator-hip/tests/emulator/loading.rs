//! How code reaches a device, and leaves it.

use std::fs;

use crate::program::{answer, build, emulated, passes, scenario, trace};

#[test]
fn only_the_device_in_use_is_touched_and_a_reset_unloads() {
    let lines = trace(scenario("second-device").env("LANECOUNT_EMULATOR_DEVICES", "2"));
    let load = "load device=1 arch=gfx90a image=0";
    let launch = "launch device=1 kernel=_Z7advancev grid=1,3,1 block=10,1,1";
    assert_eq!(lines[..lines.len() - 1], ["touch device=1", load, launch, "reset device=1", load]);
}

#[test]
fn nothing_is_loaded_before_it_is_used() {
    let lines = trace(&mut scenario("three-allocations"));
    assert_eq!(lines[..lines.len() - 1], ["touch device=0"]);
}

#[test]
fn a_module_loads_from_a_file_and_from_memory_unless_damaged() {
    let arguments = ["-O2", "--offload-device-only", "library.hip"];
    let module = build("emulator-module", "gfx90a", &arguments).unwrap();
    passes(scenario("modules").arg(&module));

    let (bytes, damaged) = (fs::read(&module).unwrap(), module.with_extension("damaged"));
    for contents in [&bytes[..bytes.len() / 2], b"text", b""] {
        fs::write(&damaged, contents).unwrap();
        assert_eq!(answer(scenario("modules").arg(&damaged)), "hipErrorInvalidImage");
    }
    assert_eq!(answer(scenario("modules").arg("absent")), "hipErrorFileNotFound");
}

#[test]
fn a_closed_library_leaves_no_symbols_and_no_memory() {
    let arguments = [
        "-O2",
        "-shared",
        "-fPIC",
        "-fgpu-default-stream=per-thread",
        "--offload-compress",
        "library.hip",
    ];
    passes(scenario("library").arg(build("emulator-library.so", "gfx90a", &arguments).unwrap()));
}

#[test]
fn relocatable_units_share_their_variables() {
    let arguments = ["-O2", "-fgpu-rdc", "relocatable.hip", "library.hip"];
    passes(&mut emulated(&build("emulator-relocatable", "gfx1030", &arguments).unwrap()));
}
