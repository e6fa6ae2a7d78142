//! A program keeps its output and its status, whatever becomes of its counts.

use lanecount_testkit::windows::{self, Abi};

use crate::project::{On, Project, STATUS, text};

#[test]
fn without_a_gpu_or_a_folder() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    project.plain_clang("-DUNIT=a unit.hip steps.c -o plain.exe");
    project.cc(On::Linux, "", "-DUNIT=a unit.hip steps.c -o app.exe");
    let outcome = |program: &str, devices, folder| {
        let mut command = project.start(&format!("{program} a print"), folder);
        let output = command.env("LANECOUNT_EMULATOR_DEVICES", devices).output().unwrap();
        (output.status.code(), text(&output.stdout), text(&output.stderr))
    };

    let plain = outcome("plain.exe", "0", "none");
    assert_eq!(plain, (Some(3), "no GPU\n".into(), String::new()));
    assert_eq!(outcome("app.exe", "0", "none"), plain);
    project.report(On::Linux, "--path-map Z:=/ none").assert_exact(0);

    // Below a file, since the tests may run as root, and on a drive that is not there.
    for folder in [r"steps.c\profiles", r"Q:\profiles"] {
        let (status, printed, messages) = outcome("app.exe", "1", folder);
        assert_eq!((status, &*printed), (STATUS, "63\n"));
        assert_eq!(messages.matches("lanecount: warning: cannot write").count(), 1, "{messages}");
    }
}

#[test]
fn objects_link_and_run_without_the_runtime() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    project.cc(On::Linux, "", "-DUNIT=a -c unit.hip -o a.obj");
    project.cc(On::Linux, "", "-DUNIT=b -c unit.hip -o b.obj");
    project.plain_clang("-fprofile-instr-generate steps.c a.obj b.obj -o app.exe");
    let output = project.start("app.exe a b print", "profiles").output().unwrap();
    assert_eq!((output.status.code(), &*text(&output.stdout)), (STATUS, "63\n"));
}

#[test]
fn run_passes_on_all_32_bits_of_a_status() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    project.plain_clang("steps.c -o plain.exe");
    let exe = windows::path(windows::lanecount_exe().unwrap());
    let script =
        format!("@\"{exe}\" run --emulate -- .\\plain.exe status 256\r\n@echo %errorlevel%\r\n");
    std::fs::write(project.path("status.bat"), script).unwrap();
    let mut shell = windows::wine("cmd");
    let output = shell.args(["/c", "status.bat"]).current_dir(project.path("")).output().unwrap();
    assert_eq!(text(&output.stdout), "256\n");
}

/// Each in turn, of all that the hooks and LLVM's calls make for two units.
#[test]
fn after_an_allocation_fails_during_registration() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    project.cc(On::Linux, "", "-DUNIT=b -c unit.hip -o b.obj");
    project.cc(On::Linux, "", "-DUNIT=a -DSTARVE unit.hip steps.c b.obj -o app.exe");
    let run = |failing: u32| {
        let folder = format!("fail-{failing}");
        let mut command = project.start("app.exe a b b print", &folder);
        let output = command.env("FAIL", failing.to_string()).output().unwrap();
        assert_eq!(output.status.code(), STATUS, "allocation {failing}: {output:?}");
        let allocations =
            text(&output.stdout).strip_suffix(" allocations\n63\n").unwrap().parse::<u32>();
        (allocations.unwrap(), project.report(On::Linux, &format!("--path-map Z:=/ {folder}")))
    };
    let (allocations, whole) = run(0);
    whole.assert_exact(3);
    assert!(allocations >= 4, "{allocations}");
    for failing in 1..=allocations {
        let (_, report) = run(failing);
        assert!(
            report.json["missing"].to_string().contains("memory ran out"),
            "allocation {failing}"
        );
        // One unit may be lost, as a whole. The other is exact.
        assert!([1.0, 2.0, 3.0].contains(&report.device_launches()), "allocation {failing}");
    }
}
