//! `lanecount wrap` under real build systems and caches, and `lanecount doctor`.

mod caches;
mod cmake;
mod doctor;
mod per_test;
mod shims;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use lanecount_testkit::{cuda_dir, llvm_tool, stdout_of, succeed};
use serde_json::Value;

const LANECOUNT: &str = env!("CARGO_BIN_EXE_lanecount");
const HIP_FLAGS: &str = "-xhip --offload-arch=gfx90a -nogpuinc -nogpulib";

/// A copy of a project beside this file, in a folder whose name needs quoting.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        Self::of("project")
    }

    fn of(name: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("a projéct").tempdir().unwrap();
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wrap").join(name);
        for entry in fs::read_dir(original).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn append(&self, name: &str, text: &str) {
        let old = fs::read_to_string(self.path(name)).unwrap_or_default();
        fs::write(self.path(name), old + text).unwrap();
    }

    /// `words` are split at spaces. The shims come first on `PATH`, if asked for, then the compilers.
    fn command_on(&self, shims: bool, program: impl AsRef<OsStr>, words: &str) -> Command {
        let first = shims.then(|| self.path("shims"));
        let first = first.into_iter().chain([llvm_tool(""), cuda_dir().join("bin")]);
        let path = env::join_paths(first.chain(env::split_paths(&env::var_os("PATH").unwrap())));
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(&self.0).env("PATH", path.unwrap());
        command
    }

    fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        self.command_on(false, program, words)
    }

    #[track_caller]
    fn wrap(&self, options: &str) {
        succeed(&mut self.command(LANECOUNT, &format!("wrap shims {options}")));
    }

    /// Runs a command on the emulator, and reports on the device code of that run alone.
    #[track_caller]
    fn emulate(&self, words: &str) -> Value {
        let out = tempfile::tempdir().unwrap();
        let mut run = self.command(LANECOUNT, "run --emulate -o");
        succeed(run.arg(out.path()).args(words.split(' ')));
        let mut report = self.command(LANECOUNT, "report --format json --side device");
        serde_json::from_str(&stdout_of(report.arg(out.path()))).unwrap()
    }
}

/// The line of a kernel in `project/` that only some threads run.
#[track_caller]
fn guarded_line<'a>(report: &'a Value, name: &str) -> &'a Value {
    let has_name = |file: &&Value| Path::new(file["path"].as_str().unwrap()).ends_with(name);
    let is_guarded = |line: &&Value| line["line"] == 6 && line["side"] == "device";
    let file = report["files"].as_array().unwrap().iter().find(has_name).expect(name);
    file["lines"].as_array().unwrap().iter().find(is_guarded).unwrap()
}

/// Runs a build that must not fall back on code without counters.
#[track_caller]
fn build(command: &mut Command) -> String {
    let output = succeed(command);
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!text.contains("lanecount: warning"), "{text}");
    text
}
