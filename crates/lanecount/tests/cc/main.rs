//! `lanecount cc` with clang, and `lanecount run`, as a user meets them. Nothing here needs a GPU.

mod commands;
mod outputs;
mod running;

use std::path::PathBuf;
use std::process::{Command, Output};

use lanecount_testkit::{Compiler, hip_clang, stdout_of, succeed};
use serde_json::Value;
use tempfile::TempDir;

/// A folder with `app.cu` and `helper.h`.
struct Project(TempDir);

fn hip() -> Compiler {
    hip_clang("gfx90a").unwrap()
}

/// For what is never linked, and so is quicker without the toolkit.
const BARE_HIP: &str = "-x hip --offload-arch=gfx90a -nogpuinc -nogpulib";

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::Builder::new().prefix("a project é").tempdir().unwrap());
        project.write("app.cu", include_str!("app.cu"));
        project.write("helper.h", include_str!("helper.h"));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into()
    }

    fn command(&self, program: impl Into<PathBuf>, arguments: &str) -> Command {
        let mut command = Command::new(program.into());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn lanecount(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_lanecount"), arguments)
    }

    /// Builds in silence.
    fn build(&self, options: &str, compiler: &Compiler, arguments: &str) {
        let mut command = self.lanecount(&format!("cc {options}"));
        command.arg(&compiler.program).args(&compiler.compile).args(arguments.split_whitespace());
        let links = !arguments.split(' ').any(|word| matches!(word, "-c" | "-S"));
        let output = succeed(command.args(compiler.link.iter().filter(|_| links)));
        assert_eq!(messages(&output), "");
    }

    fn emulate(&self, program: &str) -> Value {
        succeed(&mut self.lanecount(&format!("run --emulate -o profiles -- {program}")));
        let report = stdout_of(&mut self.lanecount("report --format json --side device profiles"));
        serde_json::from_str(&report).unwrap()
    }
}

fn messages(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// The lanes of a line, or null.
fn lanes<'a>(report: &'a Value, file: &str, line: u32) -> &'a Value {
    let files = report["files"].as_array().unwrap().iter();
    let files = files.filter(|it| it["path"].as_str().unwrap().ends_with(file));
    let mut lines = files.flat_map(|it| it["lines"].as_array().unwrap());
    lines.find(|it| it["line"] == line).map_or(&Value::Null, |it| &it["lanes"])
}
