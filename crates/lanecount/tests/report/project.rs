//! A scratch folder to build, run and report in.

use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_testkit::{Compiler, llvm_tool, stdout_of, succeed};
use serde_json::Value;

pub struct Project {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root);
        command
    }

    pub fn lanecount(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_lanecount"))
    }

    /// `arguments` are split at spaces.
    pub fn report(&self, arguments: &str) -> Command {
        let mut command = self.lanecount();
        command.arg("report").args(arguments.split(' '));
        command
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        stdout_of(&mut self.report(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("--format json {arguments}"))).unwrap()
    }

    /// The standard error of a report that must succeed.
    #[track_caller]
    pub fn warnings(&self, arguments: &str) -> String {
        String::from_utf8(succeed(&mut self.report(arguments)).stderr).unwrap()
    }

    /// The standard error of a report that must fail without a panic.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        let output = self.report(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        message
    }

    /// Builds `program` through `cc`, and runs it on the emulator into `out/`.
    #[track_caller]
    pub fn build_and_run(&self, compiler: &Compiler, options: &str, arguments: &str) {
        let mut build = self.lanecount();
        build.args(["cc", "--emulate"]).args(options.split_whitespace()).arg(&compiler.program);
        build.args(&compiler.compile).args(arguments.split(' ')).args(["-o", "program"]);
        let said = succeed(build.args(&compiler.link)).stderr;
        assert!(
            !String::from_utf8_lossy(&said).contains("lanecount: warning"),
            "{}",
            String::from_utf8_lossy(&said)
        );
        succeed(self.lanecount().args("run --emulate -o out ./program".split(' ')));
    }

    /// Builds `program` with clang's host coverage, and runs it into `profiles/`.
    pub fn run_on_host(&self, program: &str, arguments: &[&str]) {
        let mut clang = self.command(llvm_tool("clang++"));
        clang.args(["-fprofile-instr-generate", "-fcoverage-mapping", "-o", program]);
        succeed(clang.args(arguments));
        let profile = format!("profiles/{program}.profraw");
        succeed(self.command(self.path(program)).env("LLVM_PROFILE_FILE", profile));
    }
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
pub fn file<'a>(report: &'a Value, name: &str) -> &'a Value {
    let has_name = |file: &&Value| Path::new(file["path"].as_str().unwrap()).ends_with(name);
    items(&report["files"]).iter().find(has_name).unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// The entry for a line of a file or of an instance, or null.
pub fn line<'a>(holder: &'a Value, side: &str, number: usize) -> &'a Value {
    let is_wanted = |line: &&Value| line["side"] == side && line["line"] == number;
    items(&holder["lines"]).iter().find(is_wanted).unwrap_or(&Value::Null)
}

#[track_caller]
pub fn assert_holds(text: &str, fragment: &str) {
    assert!(text.contains(fragment), "no {fragment:?} in:\n{text}");
}

/// Whether `program` can be started. If not, says that the test was skipped.
pub fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        lanecount_testkit::skip(&lanecount_testkit::not_installed(program));
    }
    found
}
