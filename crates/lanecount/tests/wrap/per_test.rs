//! Each test's lines, in a CMake and GoogleTest project under git.

use std::fs;
use std::path::Path;

use lanecount_testkit::{cuda_dir, not_installed, python_tool, skip, stdout_of, succeed};
use serde_json::{Value, json};

use crate::{LANECOUNT, Project, build};

const PARAMETERS: &str = "Small/Shared.HasANameThatIsLongerThanAShortString";

fn built(options: &str) -> Option<Project> {
    if !Path::new("/usr/include/gtest/gtest.h").exists() {
        skip(&not_installed("libgtest-dev"));
        return None;
    }
    let project = Project::of("suite");
    project.append(".gitignore", "build\nshims\nout*\n");
    for words in ["init", "add .", "-c user.name=a -c user.email=a@example.org commit -m a"] {
        succeed(&mut project.command("git", words));
    }
    project.wrap(&format!("--emulate {options}"));
    let libraries = format!("-DCMAKE_CUDA_FLAGS=-L{}/lib", cuda_dir().display());
    let mut configure = project
        .command("/usr/bin/cmake", &format!("-B build -DCMAKE_CUDA_ARCHITECTURES=90 {libraries}"));
    build(configure.arg(format!(
        "-DCMAKE_PROJECT_INCLUDE={}",
        project.path("shims/lanecount.cmake").display()
    )));
    build(&mut project.command("/usr/bin/cmake", "--build build"));
    Some(project)
}

impl Project {
    #[track_caller]
    fn lines(&self, words: &str) -> Vec<String> {
        stdout_of(&mut self.command(LANECOUNT, words)).lines().map(String::from).collect()
    }

    /// The lanes of the kernel's three arms.
    #[track_caller]
    fn arms(&self, words: &str) -> Value {
        let report = self.lines(&format!("report --format json --side device {words}")).concat();
        let report: Value = serde_json::from_str(&report).unwrap();
        let lines = report["files"][0]["lines"].as_array().unwrap();
        [6, 8, 10]
            .map(|number| lines.iter().find(|it| it["line"] == number).unwrap()["lanes"].clone())
            .into()
    }

    fn edit(&self, old: &str, new: &str) {
        let path = self.path("kernels.cu");
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
    }
}

#[test]
fn ctest_names_its_tests_and_runs_those_that_a_change_needs() {
    let Some(project) = built("--detail hits") else { return };
    for ctest in [python_tool("ctest"), "/usr/bin/ctest".into()] {
        let mut run = project.command(LANECOUNT, "run --per-test --emulate -o out");
        succeed(run.arg(ctest).args(["--test-dir", "build", "-j2"]));
    }
    assert_eq!(project.lines("tests --line kernels.cu:6 out"), ["Sign.Negative"]);
    assert_eq!(
        project.lines("tests --line kernels.cu:8-10 out"),
        ["Sign.Positive", "tool on zero"]
    );

    // The profiles are of the text before this change, whose lines it moves.
    project.edit("result = -1;", "result = 1;\n    result = -result;");
    project.edit("result = 0;", "result = x;");
    assert_eq!(project.lines("tests --changed-since HEAD out"), ["Sign.Negative", "tool on zero"]);
    let numbers = project.lines("tests --changed-since HEAD --ctest build out").concat();
    let listed =
        stdout_of(&mut project.command("ctest", &format!("--test-dir build -N -I {numbers}")));
    assert!(listed.contains("each:Sign.Negative") && listed.contains("tool on zero"), "{listed}");
    assert!(!listed.contains("Sign.Positive"), "{listed}");

    project.edit("  if (x < 0) {", "  if (x == 77) {\n    result = 77;\n  } else if (x < 0) {");
    build(&mut project.command("/usr/bin/cmake", "--build build"));
    succeed(&mut project.command(LANECOUNT, "run --emulate -o out ctest --test-dir build"));
    let gate = project
        .command(LANECOUNT, "report --changed-since HEAD --fail-under 100 out")
        .output()
        .unwrap();
    assert_eq!(gate.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&gate.stderr).ends_with("never run: kernels.cu:6\n"),
        "{gate:?}"
    );
}

#[test]
fn the_cases_of_one_process_are_told_apart_and_outlive_a_fault() {
    let Some(project) = built("--mcdc") else { return };
    for (out, filter, status) in [
        ("out-whole", "-Fault.*", 0),
        ("out-trapped", "-Fault.IsKilled", 1),
        ("out-killed", "*", 128 + 9),
    ] {
        let run = format!("run --per-test --emulate -o {out} build/unit --gtest_filter={filter}");
        assert_eq!(project.command(LANECOUNT, &run).output().unwrap().status.code(), Some(status));
        assert_eq!(project.lines(&format!("tests --line kernels.cu:6 {out}")), ["Sign.Negative"]);
        assert_eq!(project.arms(out)[0], 40, "{out}");
        assert_eq!(project.arms(&format!("--test *.Positive {out}"))[2], 40, "{out}");
    }

    let all = project.lines("tests --line kernels.cu:10 out-whole");
    assert_eq!(all, ["Sign.Positive", &format!("{PARAMETERS}/0"), &format!("{PARAMETERS}/1")]);
    assert_eq!(project.lines("tests --line kernels.cu:8 out-whole"), ["Small/Shared.*"]);
    assert_eq!(project.lines("tests --line kernels.cu:16 out-whole").len(), 5, "on the host");
    assert_eq!(
        project.lines("tests --line kernels.cu:8 --gtest out-whole"),
        ["*-Sign.Negative:Sign.Positive"]
    );

    succeed(&mut project.command(LANECOUNT, "merge -o out.profdata out-whole out-killed"));
    assert_eq!(project.arms("--test Sign.Negative out.profdata")[0], 80);
    assert_eq!(project.arms("out-whole"), json!([40, 40, 120]));
    // A later test takes the vector that an earlier one has flagged.
    let report =
        project.lines(&format!("report --format json --test {PARAMETERS}/1 out-whole")).concat();
    let report: Value = serde_json::from_str(&report).unwrap();
    let vectors = json!([{ "values": [false, false, null], "outcome": false }]);
    assert_eq!(report["files"][0]["decisions"][0]["vectors"], vectors);
}
