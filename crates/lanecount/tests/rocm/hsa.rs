//! Code objects that come through HSA. `steps.hip` explains the letters.

use lanecount_testkit::{Compiler, hip_clang, rocm_dir, succeed};

use crate::project::{Project, real_hip, whole};

fn project(host: &Compiler) -> Project {
    let project = Project::new();
    let hsa = rocm_dir().unwrap().join("lib/libhsa-runtime64.so");
    let hsa = format!("-Wl,{},--allow-shlib-undefined", hsa.display());
    let device_only = "-O2 --offload-device-only --no-gpu-bundle-output kernel.hip -o kernel.co";
    project.build("", &hip_clang("gfx90a").unwrap(), device_only);
    project.build("", host, &format!("-O1 steps.hip -o steps -u lanecount_dump {hsa}"));
    succeed(&mut project.command("gcc", &format!("-shared -fPIC unseen.c -o libunseen.so {hsa}")));
    project
}

#[test]
fn a_program_of_hsa_alone_is_counted_exactly() {
    let Some(_) = real_hip("gfx90a") else { return };
    let project =
        project(&Compiler { program: "g++".into(), compile: vec!["-xc++".into()], link: vec![] });
    for (steps, runs) in [
        ("ilrr", 2),
        ("ilrus", 1),
        ("ilrs", 1),
        ("iilrsrs", 2),
        ("ilrsilrrs", 3),
        ("ilrulrdrlr", 4),
        ("ilrzrr", 2),
        ("iLrr", 2),
        ("iLrdlrLrs", 3),
    ] {
        println!("{steps}");
        whole(&mut project.emulate(&format!("./steps kernel.co {steps}")));
        project.assert_lanes("kernel.hip", "each", runs);
    }

    // What goes where we cannot see it keeps its last reading, and the report says so.
    for steps in ["iLrdrU", "ilrdrS"] {
        succeed(&mut project.emulate(&format!("./steps kernel.co {steps}")));
        project.assert_lanes("kernel.hip", "each", 1);
        assert_ne!(project.report("device")["missing"], serde_json::json!([]), "{steps}");
    }
}

#[test]
fn hip_and_hsa_together_count_each_image_once() {
    let Some(compiler) = real_hip("gfx90a") else { return };
    let project = project(&compiler);
    for (steps, runs, own) in [("hilrmdhrs", 3, 2), ("iLrmhd", 2, 1)] {
        for large_bar in ["0", "1"] {
            let mut command = project.emulate(&format!("./steps kernel.co {steps}"));
            whole(command.env("LANECOUNT_EMULATOR_LARGE_BAR", large_bar));
            project.assert_lanes("kernel.hip", "each", runs);
            project.assert_lanes("steps.hip", "each", own);
        }
    }

    // The code object is on the last of three devices, and HIP's kernel on the first.
    let mut command = project.emulate("./steps kernel.co ihlr");
    whole(command.env("LANECOUNT_EMULATOR_DEVICES", "3").env("LANECOUNT_EMULATOR_TRACE", "trace"));
    project.assert_lanes("kernel.hip", "each", 1);
    project.assert_lanes("steps.hip", "each", 1);
    let trace = std::fs::read_to_string(project.path("trace")).unwrap();
    assert!(trace.contains("touch device=2") && !trace.contains("launch device=1"), "{trace}");
}
