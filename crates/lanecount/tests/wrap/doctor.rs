//! `lanecount doctor` on a machine with compilers, a damaged one, and one with nothing.

use lanecount_testkit::stdout_of;

use crate::{LANECOUNT, Project};

#[track_caller]
fn line_on<'a>(findings: &'a str, subject: &str) -> &'a str {
    findings.lines().find(|line| line.contains(subject)).expect(findings)
}

#[test]
fn what_is_installed_works() {
    let findings = stdout_of(&mut Project::new().command(LANECOUNT, "doctor"));
    assert!(
        line_on(&findings, "HIP with clang").ends_with("exactly on the emulator"),
        "{findings}"
    );
    let runtime = line_on(&findings, "HIP's runtime");
    assert!(runtime.ends_with("(HIP 5.2, lanecount emulator (gfx90a))"), "{findings}");
    let cuda = ["CUDA with nvcc", "CUDA with clang"];
    for subject in
        [&cuda[..], &["HIP with hipcc", "Host code with clang", "Host code with gcc"]].concat()
    {
        assert!(line_on(&findings, subject).starts_with("ok "), "{findings}");
    }
}

#[test]
fn an_emulator_without_its_disassembler_is_broken() {
    let mut doctor = Project::new().command(LANECOUNT, "doctor");
    doctor.current_dir("/").env("PATH", "/usr/bin").env("LANECOUNT_OBJDUMP", "/nowhere/objdump");
    let findings = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
    let line = line_on(&findings, "HIP with clang");
    assert!(line.starts_with("BROKEN") && line.contains("/nowhere/objdump"), "{findings}");
}

#[test]
fn without_compilers_it_fails_and_says_what_to_install() {
    let project = Project::new();
    let output =
        project.command(LANECOUNT, "doctor").env("PATH", project.path("")).output().unwrap();
    let findings = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(line_on(&findings, "HIP with clang").starts_with("missing"), "{findings}");
    assert!(line_on(&findings, "HIP's runtime").ends_with("no hipcc on PATH"), "{findings}");
    assert!(findings.contains("to mend: apt install clang-22"), "{findings}");
}
