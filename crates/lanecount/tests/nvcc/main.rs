//! `lanecount cc nvcc`, as far as it can be tested without a GPU. `tests/gpu` has the counts.

mod assembling;
mod commands;
mod host;
mod reports;
mod scope;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use lanecount_testkit::{nvcc, stdout_of, succeed};
use serde_json::Value;
use tempfile::TempDir;

/// A folder with a copy of `sources`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nvcc/sources/.");
        succeed(Command::new("cp").arg("-R").arg(sources).arg(folder.path()));
        Self(folder)
    }

    /// With those of the GPU's tests, as `programs`.
    fn with_programs() -> Self {
        let project = Self::new();
        std::os::unix::fs::symlink(programs(), project.path("programs")).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into()
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    fn plain(&self, arguments: &str) -> Output {
        self.command(nvcc().program, arguments).args(&nvcc().link[..1]).output().unwrap()
    }

    fn lanecount(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_lanecount"), arguments)
    }

    fn counted(&self, options: &str, arguments: &str) -> Output {
        let mut command = self.lanecount(&format!("cc {options}"));
        command.arg(nvcc().program).args(arguments.split_whitespace()).args(&nvcc().link[..1]);
        command.output().unwrap()
    }

    #[track_caller]
    fn build(&self, options: &str, arguments: &str) {
        let output = self.counted(options, arguments);
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }

    /// Of a run of `app`, which launches nothing.
    fn report(&self, options: &str) -> Value {
        succeed(self.command(self.path("app"), "").env("LLVM_PROFILE_FILE", "run/%p.profraw"));
        let mut report = self.lanecount(&format!("report --format json run {options}"));
        serde_json::from_str(&stdout_of(&mut report)).unwrap()
    }
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")
}
