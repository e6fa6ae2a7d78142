//! The compiler's own messages, outputs and status come through, each once.

use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use lanecount_testkit::{llvm_tool, succeed};

use crate::{BARE_HIP, Project, messages};

const DEVICE_FUNCTION: &str = "__attribute__((device)) int f(int x) { return x ? f(x - 1) : 0; }\n";

/// Runs clang with and without lanecount, and checks that nobody could tell.
fn assert_alike(project: &Project, arguments: &str) -> Output {
    let arguments = format!("{BARE_HIP} {arguments}");
    let plain = project.command(llvm_tool("clang"), &arguments).output().unwrap();
    let mut wrapped = project.lanecount("cc");
    let wrapped = wrapped.arg(llvm_tool("clang")).args(arguments.split(' ')).output().unwrap();
    assert_eq!((wrapped.status, messages(&wrapped)), (plain.status, messages(&plain)));
    assert_eq!(wrapped.stdout, plain.stdout);
    wrapped
}

#[test]
fn errors_and_warnings_are_the_compiler_s() {
    let project = Project::new();
    project.write("error.hip", "__attribute__((device)) int f() { return missing; }");
    project.write("warning.hip", "__attribute__((device)) int f() { int unused; return 0; }");
    assert!(!assert_alike(&project, "-c error.hip").status.success());
    assert!(!assert_alike(&project, "-c absent.hip").status.success());
    assert!(messages(&assert_alike(&project, "-Wall -c warning.hip")).contains("unused variable"));
    assert!(project.read("warning.o").contains("lanecount_host_units"));
}

#[test]
fn commands_that_make_no_code_are_unchanged() {
    let project = Project::new();
    project.write("f.hip", DEVICE_FUNCTION);
    for arguments in ["--version", "-E f.hip", "-fsyntax-only f.hip", "-M f.hip"] {
        assert!(assert_alike(&project, arguments).status.success());
    }
    let other = project.lanecount("cc sh -c").arg("echo $0; exit 4").output().unwrap();
    assert_eq!((other.status.code(), &other.stdout[..]), (Some(4), &b"sh\n"[..]));
    let absent = project.lanecount("cc no-such-compiler").output().unwrap();
    assert!(messages(&absent).contains("cannot run no-such-compiler"));
}

#[test]
fn dependency_files_name_only_the_user_s_files() {
    let project = Project::new();
    project.write("f.h", DEVICE_FUNCTION);
    project.write("f.hip", "#include \"f.h\"\n");
    succeed(&mut project.command(llvm_tool("clang"), &format!("{BARE_HIP} -MD -MP -c f.hip")));
    let plain = project.read("f.d");
    assert_alike(&project, "-MD -MP -c f.hip");
    assert!(
        project.read("f.d").split_whitespace().eq(plain.split_whitespace()),
        "{}",
        project.read("f.d")
    );
}

#[test]
fn a_response_file_may_name_several_sources() {
    let project = Project::new();
    project.write("a.hip", DEVICE_FUNCTION);
    project.write("b c.hip", DEVICE_FUNCTION);
    project.write("arguments", "-O1 -c a.hip\n\"b c.hip\"");
    assert_alike(&project, "@arguments");
    for object in ["a.o", "b c.o"] {
        assert!(project.read(object).contains("__lanecount_unit_"));
    }
}

/// The stand-in is clang, except that it fails on the IR that we hand back.
#[test]
fn a_unit_that_fails_with_counters_is_built_without() {
    let project = Project::new();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in\n*lowered.ll*) echo 'error: too new' >&2; exit 1;;\n\
         *-###*) {clang} \"$@\" 2>&1 | sed 's|^ \"{clang}\"| \"./clang\"|' >&2;;\n\
         *) exec {clang} \"$@\";;\nesac\n",
        clang = llvm_tool("clang").display()
    );
    project.write("clang", &script);
    std::fs::set_permissions(project.path("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    let hip = crate::hip();
    let mut build = project.lanecount("cc ./clang");
    let warning =
        messages(&succeed(build.args(hip.compile).args(["app.cu", "-o", "app"]).args(hip.link)));
    assert!(warning.lines().count() == 1 && warning.contains("not measured"), "{warning}");

    let report = project.emulate("./app");
    assert!(report["not_measured"][0]["reason"].as_str().unwrap().contains("too new"), "{report}");
    assert!(crate::lanes(&report, "app.cu", 10).is_null());
}
