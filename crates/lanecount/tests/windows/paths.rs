//! Files and paths as they are on Windows.

use std::fs;

use lanecount_testkit::windows::{self, Abi};
use lanecount_testkit::{stdout_of, succeed};

use crate::project::{On, Project, Report, assert_silent, source};

#[test]
fn a_profile_from_windows_is_reported_on_linux() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    let unit = fs::read_to_string(source("unit.hip")).unwrap();
    fs::create_dir(project.path("Src")).unwrap();
    fs::write(project.path("Src/unit.hip"), unit.replace('\n', "\r\n")).unwrap();
    let arguments = "\u{feff}-DUNIT=a\r\nSrc/unit.hip steps.c\r\n-o app.exe\r\n";
    // More than a command line can hold.
    let macros: String = (0..2000).map(|number| format!("-DSOME_LONG_NAME_{number}\r\n")).collect();
    let arguments = format!("{arguments}{macros}");
    let wide: Vec<u8> = arguments.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(project.path("app.rsp"), wide).unwrap();
    project.cc(On::Wine, "", "@app.rsp");

    let mut run = project.start("app.exe a a", "");
    let pattern = windows::path(project.path("Zähler/%h-%p.profraw"));
    assert_silent(&run.env("LLVM_PROFILE_FILE", pattern).output().unwrap());
    let here = project.report(On::Wine, r"--exclude STEPS.C --include src\*.HIP .\ZÄHLER");
    here.assert_exact(2);
    here.assert_host(2);
    assert_eq!(here.json["files"].as_array().unwrap().len(), 1);

    succeed(&mut project.lanecount(On::Wine, r"merge -o .\all.profdata Zähler"));
    let shown =
        stdout_of(&mut project.lanecount(On::Wine, "show --function kernel_a all.profdata"));
    assert!(shown.contains("Function count: 384"), "{shown}");

    // Another checkout, with LF and a folder in another case.
    let moved = tempfile::tempdir().unwrap();
    fs::create_dir(moved.path().join("src")).unwrap();
    fs::write(moved.path().join("src/unit.hip"), unit).unwrap();
    for name in ["app.exe", "steps.c", "Zähler"] {
        fs::rename(project.path(name), moved.path().join(name)).unwrap();
    }
    let map = format!("{}=.", windows::path(project.path("")).to_lowercase());
    let mut report = project.lanecount(On::Linux, "report --format json Zähler --path-map");
    let there = Report::of(report.arg(map).current_dir(&moved));
    there.assert_exact(2);
    there.assert_host(2);
    let files = there.json["files"].as_array().unwrap().iter();
    let files =
        Vec::from_iter(files.map(|it| [&it["path"], &it["source"]].map(|it| it.as_str().unwrap())));
    let expected = ["src/unit.hip", "steps.c"].map(|name| moved.path().join(name));
    assert_eq!(files, expected.each_ref().map(|path| [path.to_str().unwrap(), "current"]));
}

#[test]
fn linux_says_what_it_needs_to_link_for_windows() {
    let Some(project) = Project::new(Abi::Msvc) else { return };
    let mut command =
        project.lanecount(On::Linux, "cc clang-22 -Qunused-arguments steps.c -o app.exe");
    command.arg(format!("--config={}", Abi::Msvc.configuration().display()));
    let messages = String::from_utf8(succeed(&mut command).stderr).unwrap();
    assert!(messages.contains("set LANECOUNT_WINDOWS_RUNTIME") && project.path("app.exe").exists());
}
