//! What is built and cannot be counted is named, and what can never run is in no total.

use lanecount_testkit::{llvm_tool, succeed};

use crate::folders::{self, start};
use crate::project::{Project, assert_holds, file, items, line};

fn build_and_run(project: &Project, arguments: &str) -> String {
    let mut cc = project.lanecount();
    let built = succeed(cc.arg("cc").arg(llvm_tool("clang++")).args(arguments.split(' ')));
    succeed(project.lanecount().args(["run", "-o", "p", "./a.out"]));
    String::from_utf8(built.stderr).unwrap()
}

#[test]
fn a_unit_without_counters_fails_the_gate_unless_it_is_excluded() {
    let project = folders::project();
    project.write("other.hip", include_str!("data/probe.hip"));
    folders::build(&project, "", "-save-temps other.hip -o other");
    succeed(&mut start(&project, "p", "./probe 4; ./other 4"));
    assert_holds(
        &project.refusal("--side device --fail-under 90 p"),
        "other.hip: clang's coverage",
    );
    project.text("--side device --fail-under 90 --allow-missing p");
    project.text("--side device --fail-under 90 --exclude other.hip p");
}

#[test]
fn openmp_that_is_offloaded_to_no_gpu_is_named() {
    let project = Project::new();
    project
        .write("sum.c", "int sum(int n) {\n#pragma omp target map(n)\n  n += 1;\n  return n;\n}\n");
    let mut cc = project.lanecount();
    cc.arg("cc").arg(llvm_tool("clang")).args([
        "-fopenmp",
        "-fopenmp-targets=x86_64-pc-linux-gnu",
        "-c",
        "sum.c",
    ]);
    assert_holds(
        &String::from_utf8(succeed(&mut cc).stderr).unwrap(),
        "sum.c is not measured: OpenMP",
    );
}

#[test]
fn what_only_the_compiler_runs_is_not_missed() {
    let project = Project::new();
    let source =
        "consteval int twice(int n) {\n  return 2 * n;\n}\nint main() {\n  return twice(0);\n}\n";
    project.write("main.cpp", source);
    project.write("CMakeFiles/CMakeScratch/try.cpp", "int unused() { return 1; }\n");
    project.write("conftest.cpp", "int unused_too() { return 1; }\n");
    build_and_run(&project, "-std=c++20 main.cpp CMakeFiles/CMakeScratch/try.cpp conftest.cpp");
    let report = project.json("--fail-under 100 p");
    assert_eq!(items(&report["files"]).len(), 1);
}

#[test]
fn libraries_with_functions_of_one_name_stay_apart() {
    let project = Project::new();
    for name in ["one", "two"] {
        project.write(&format!("{name}.cpp"), "extern \"C\" int entry(int n) {\n  return n;\n}\n");
        let mut cc = project.lanecount();
        cc.arg("cc").arg(llvm_tool("clang++")).args([
            "-shared",
            "-fPIC",
            &format!("{name}.cpp"),
            "-o",
            &format!("{name}.so"),
        ]);
        succeed(&mut cc);
    }
    let main = r#"#include <dlfcn.h>
int call(const char *file) { return ((int (*)(int))dlsym(dlopen(file, RTLD_NOW), "entry"))(0); }
int main() { return call("./one.so") + call("./two.so") + call("./two.so"); }"#;
    project.write("main.cpp", main);
    build_and_run(&project, "main.cpp");
    let report = project.json("p");
    let calls =
        ["one.cpp", "two.cpp"].map(|name| line(file(&report, name), "host", 2)["lanes"].clone());
    assert_eq!(calls, [1, 2]);

    project.write("one.cpp", format!("\n{}", project.read("one.cpp")));
    assert_holds(&project.warnings("p"), "one.cpp: edited since the build");
}

#[test]
fn a_host_program_keeps_its_counts_through_exec_and_exit() {
    let project = Project::new();
    let main = r#"#include <sys/wait.h>
#include <unistd.h>
volatile int sink;
void count() { sink = 1; }
int main() {
  count();
  if (fork() == 0) { count(); execl("/absent", "absent", nullptr); count(); _exit(0); }
  wait(nullptr);
  if (vfork() == 0) _exit(0);
  count();
  execlp("true", "true", nullptr);
}"#;
    project.write("main.cpp", main);
    build_and_run(&project, "main.cpp");
    let report = project.json("p");
    assert_eq!(line(file(&report, "main.cpp"), "host", 4)["lanes"], 4);
    assert_eq!(report["missing"], serde_json::json!([]));
}
