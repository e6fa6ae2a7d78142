//! Exact counts, wherever the code is and however the process ends.

use lanecount_profile::{Flags, Profile, find_profiles};
use lanecount_testkit::windows::Abi;
use lanecount_testkit::{hip_clang, succeed, workspace};

use crate::project::{On, Project, STATUS, assert_silent, text};

#[test]
fn the_example_has_the_lines_and_counts_that_it_has_on_linux() {
    let Some(project) = Project::new(Abi::MinGw) else { return };
    std::fs::copy(workspace().join("examples/shade.cu"), project.path("shade.cu")).unwrap();
    let linux = hip_clang("gfx90a").unwrap();
    let mut build = project.lanecount(On::Linux, "cc");
    succeed(
        build
            .arg(linux.program)
            .args(linux.compile)
            .args(["-O2", "shade.cu", "-o", "shade"])
            .args(linux.link),
    );
    succeed(&mut project.lanecount(On::Linux, "run --emulate -o linux -- ./shade"));
    let mut build = project.lanecount(On::Wine, "cc clang++ -x hip -O2 shade.cu -o shade.exe");
    succeed(build.arg(format!("--config={}", Abi::MinGw.configuration().display())));
    succeed(&mut project.lanecount(On::Wine, r"run --emulate -o windows -- .\shade.exe"));

    let [linux, windows] = [(On::Linux, "linux"), (On::Wine, "windows")].map(|(on, folder)| {
        let file = &project.report(on, &format!("--include shade.cu {folder}")).json["files"][0];
        ["lines", "branches", "regions"].map(|list| file[list].as_array().unwrap().clone())
    });
    assert!(linux[0].iter().any(|line| line["lanes"] == 768));
    assert_eq!(windows, linux);
}

/// Two units, with `lanecount.exe` for every step.
fn whole_way(abi: Abi, mode: &str, flags: &str) {
    let Some(project) = Project::new(abi) else { return };
    let mode = format!("--mode {mode}");
    project.cc(On::Wine, &mode, &format!("{flags} -DUNIT=a -c unit.hip -o a.obj"));
    project.cc(On::Linux, &mode, &format!("{flags} -DUNIT=b -c unit.hip -o b.obj"));
    project.cc(On::Wine, &mode, &format!("{flags} --hip-link steps.c a.obj b.obj -o app.exe"));
    let run = project
        .lanecount(On::Wine, r"run --emulate -o out -- .\app.exe a b b print")
        .output()
        .unwrap();
    assert_eq!(run.status.code(), STATUS, "{run:?}");
    assert!(
        text(&run.stdout).starts_with("63\n") && !text(&run.stderr).contains("warning"),
        "{run:?}"
    );
    let report = project.report(On::Wine, "out");
    report.assert_exact(3);
    if mode.ends_with("coverage") {
        report.assert_host(3);
    }
}

#[test]
fn coverage() {
    whole_way(Abi::Msvc, "coverage", "");
}

#[test]
fn coverage_of_relocatable_code() {
    whole_way(Abi::Msvc, "coverage", "-fgpu-rdc --offload-new-driver");
}

#[test]
fn profile() {
    whole_way(Abi::MinGw, "profile", "");
}

#[test]
fn profile_of_relocatable_code() {
    whole_way(Abi::Msvc, "profile", "-fgpu-rdc --no-offload-new-driver");
}

#[test]
fn dumps_resets_labels_and_sudden_ends() {
    let Some(project) = Project::new(Abi::MinGw) else { return };
    project.cc(On::Linux, "", "-DUNIT=a unit.hip steps.c -o app.exe");
    project.run("app.exe a reset a reset-device a dump a").assert_exact(3);
    project.run("app.exe a a dump terminate").assert_exact(2);
    let sudden = project.run("app.exe a a exit-process");
    sudden.assert_exact(2);
    sudden.assert_host(2);

    let killed = project.run("app.exe a terminate");
    assert!(killed.json["missing"].to_string().contains("was killed"));

    project.run(r"app.exe a label C:\x? a a").assert_exact(3);
    project.report(On::Linux, "--path-map Z:=/ profiles/C%3A%5Cx%3F").assert_exact(2);
}

fn dlls(abi: Abi) {
    let Some(project) = Project::new(abi) else { return };
    project.cc(On::Linux, "", "-DUNIT=a -shared unit.hip -o a.dll");
    project.cc(On::Linux, "", "-DUNIT=b -shared -flto unit.hip -o b.dll");
    project.plain_clang("steps.c -o plain.exe");
    project.cc(On::Linux, "", "steps.c -o app.exe");

    // Without `%m`, a second load must not replace the first one's file.
    let mut again =
        project.start("plain.exe load a.dll a free a.dll load a.dll a a free a.dll", "");
    assert_silent(&again.env("LLVM_PROFILE_FILE", r"again\host.profraw").output().unwrap());
    project.report(On::Linux, "--path-map Z:=/ again").assert_exact(3);

    // The first has caught the process's end, and the second is still loaded then.
    let both = project.run("plain.exe load a.dll a load b.dll b free a.dll b");
    both.assert_exact(3);
    both.assert_host(3);
    // What the program does reaches the DLL's copy of the runtime.
    project.run("app.exe load a.dll a reset a reset-device a").assert_exact(2);
}

#[test]
fn dlls_of_microsofts_kind() {
    dlls(Abi::Msvc);
}

#[test]
fn dlls_of_mingws_kind() {
    dlls(Abi::MinGw);
}

#[test]
fn modules_and_compressed_bundles() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    project.cc(On::Linux, "", "-DUNIT=a --offload-device-only -c unit.hip -o a.co");
    project.cc(
        On::Linux,
        "",
        "-DUNIT=a --offload-device-only --offload-compress -c unit.hip -o small.co",
    );
    project.cc(On::Linux, "", "-DUNIT=b --offload-compress unit.hip steps.c -o app.exe");
    let steps = "module-file a.co unload module-data a.co unload b module-data small.co module-file small.co";
    project.run(&format!("app.exe {steps}")).assert_exact(5);
}

#[test]
fn the_device_keeps_its_own_layout_flags() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    for (side, other) in [("device", "host"), ("host", "device")] {
        let flags = format!("-fprofile-generate -Xarch_{side} -mllvm=-pgo-instrument-entry");
        project.cc(On::Linux, "", &format!("{flags} -DUNIT=a unit.hip steps.c -o app.exe"));
        project.run("app.exe a a").assert_exact(2);
        let profiles = find_profiles(project.path("profiles")).unwrap();
        let read = |side| {
            let start = if side == "host" { "profiles/host" } else { "profiles/gfx90a" };
            Profile::read(profiles.iter().find(|it| it.to_string_lossy().contains(start)).unwrap())
                .unwrap()
        };
        assert_eq!(
            [read(side).flags, read(other).flags],
            [Flags::IR | Flags::ENTRY_FIRST, Flags::IR]
        );
        if side == "device" {
            let kernel = read(side).records.into_iter().find(|it| it.name == "kernel_a");
            assert_eq!(kernel.unwrap().counts, [2 * 192, 2 * 48]);
        }
    }
}
