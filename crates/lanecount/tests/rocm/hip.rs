//! Programs that are linked against HIP 6, which they find by an old-style search path.

use lanecount_testkit::{stdout_of, succeed};

use crate::project::{Project, real_hip, whole};

/// The odd numbers below each of 0 to 63.
const PRINTED: &str = "sum 992\n";

#[test]
fn counts_are_exact_with_and_without_a_large_bar() {
    let (Some(clang), project) = (real_hip("gfx90a"), Project::new()) else { return };
    project.build("", &clang, "-O2 calls.hip -o app");
    for large_bar in ["0", "1"] {
        let mut run = project.emulate("./app");
        assert_eq!(whole(run.env("LANECOUNT_EMULATOR_LARGE_BAR", large_bar)), PRINTED);
        project.assert_lanes("calls.hip", "lanes", 1);
    }
}

#[test]
fn the_loops_inside_printf_are_not_its_lines() {
    let (Some(clang), project) = (real_hip("gfx90a"), Project::new()) else { return };
    project.build("--mode profile", &clang, "-O2 calls.hip -o app");
    assert_eq!(whole(&mut project.emulate("./app")), PRINTED);
    project.assert_lanes("calls.hip", "printed", 1);
}

#[test]
fn unoptimised_counters_fit_the_stack_that_hip_gives() {
    let (Some(clang), project) = (real_hip("gfx90a"), Project::new()) else { return };
    for flags in ["-O0 -fgpu-rdc", "-O0"] {
        project.build("", &clang, &format!("{flags} calls.hip -o app"));
        assert_eq!(whole(&mut project.emulate("./app")), PRINTED);
        project.assert_lanes("calls.hip", "lanes", 1);
    }

    assert_eq!(whole(&mut project.emulate("./app 30000")), "sum 100\n");
    let overflow = project.emulate("./app 1024").output().unwrap();
    assert!(String::from_utf8_lossy(&overflow.stderr).contains("1024 bytes of private memory"));
}

#[test]
fn the_device_is_one_that_hip_knows() {
    let (Some(clang), project) = (real_hip("gfx950"), Project::new()) else { return };
    project.build("", &clang, "-O2 plain.hip -o app");
    let refused = project.emulate("./app").output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("HIP 6 does not know gfx950"));

    project.build("", &clang, "--offload-arch=gfx942 -O2 plain.hip -o app");
    whole(&mut project.emulate("./app"));
    project.assert_lanes("plain.hip", "lanes", 1);
}

#[test]
fn tune_times_each_launch() {
    let (Some(clang), project) = (real_hip("gfx90a"), Project::new()) else { return };
    let lanecount = env!("CARGO_BIN_EXE_lanecount");
    let (program, compile) = (clang.program.display(), clang.compile.join(" "));
    let build =
        format!("{lanecount} cc {program} {compile} -O2 timed.hip -o app {}", clang.link.join(" "));
    let emulator = stdout_of(&mut project.lanecount("print emulator-dir"));
    let run = format!(
        "LD_PRELOAD=$LD_PRELOAD:{}/liblanecount_hsa.so ./app && cp ${{LANECOUNT_HIP_TIMES:-app}} times",
        emulator.trim()
    );
    let mut tune = project.lanecount("tune --program app --repeats 1");
    let table = stdout_of(tune.args(["--build", &build, "--run", &run]));
    assert!(table.contains("spin<100>") && table.contains("spin<10000>"), "{table}");

    let times = std::fs::read_to_string(project.path("times")).unwrap();
    let kernels = Vec::from_iter(times.lines().map(|line| line.split_once(' ').unwrap().1));
    assert_eq!(kernels, ["_Z4spinILi100EEvPVi", "_Z4spinILi100EEvPVi", "_Z4spinILi10000EEvPVi"]);
    assert!(!times.lines().any(|line| line.starts_with("0 ")), "{times}");
}

#[test]
fn doctor_tries_the_library_that_hipcc_links() {
    let (Some(clang), project) = (real_hip("gfx90a"), Project::new()) else { return };
    let (compile, link) = (clang.compile.join(" "), clang.link.join(" "));
    let script = format!("#!/bin/sh\nexec {} {compile} \"$@\" {link}\n", clang.program.display());
    std::fs::write(project.path("script"), script).unwrap();
    succeed(&mut project.command("install", "-D script bin/hipcc"));
    let path = format!("{}:/usr/bin", project.path("bin").display());
    let findings = stdout_of(project.lanecount("doctor").env("PATH", path));
    let runtime = findings.lines().find(|line| line.contains("HIP's runtime")).unwrap();
    assert!(runtime.contains("exactly on the emulator (HIP 6.3, "), "{findings}");
}
