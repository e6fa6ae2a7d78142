//! A folder with a copy of `programs`, in which a test builds, runs and reports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use lanecount_testkit::{Compiler, annotations, not_installed, skip, stdout_of, succeed};
use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

/// Says so if the test has to be skipped.
pub fn installed(compiler: Option<Compiler>, name: &str) -> Option<Compiler> {
    compiler.or_else(|| {
        skip(&not_installed(name));
        None
    })
}

pub fn real_hip(arch: &str) -> Option<Compiler> {
    installed(lanecount_testkit::hip_clang(arch).and_then(Compiler::on_real_hip), "HIP 6")
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let programs = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rocm/programs/.");
        succeed(Command::new("cp").args(["-R", programs]).arg(folder.path()));
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", "300"]).arg(program.as_ref()).args(words.split_whitespace());
        command.current_dir(&self.0);
        command
    }

    pub fn lanecount(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_lanecount"), words)
    }

    /// Through `lanecount cc` with `options`, which must have nothing to say.
    #[track_caller]
    pub fn build(&self, options: &str, compiler: &Compiler, words: &str) {
        let mut command = self.lanecount(&format!("cc {options}"));
        command.arg(&compiler.program).args(&compiler.compile).args(words.split_whitespace());
        let links = !words.contains("-c ") && !words.contains("--offload-device-only");
        let output = succeed(command.args(compiler.link.iter().filter(|_| links)));
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }

    /// Into a new folder `profiles`.
    pub fn emulate(&self, words: &str) -> Command {
        let _ = std::fs::remove_dir_all(self.path("profiles"));
        self.lanecount(&format!("run --emulate -o profiles {words}"))
    }

    pub fn report(&self, side: &str) -> Value {
        let words = format!("report --format json --side {side} profiles");
        serde_json::from_str(&stdout_of(&mut self.lanecount(&words))).unwrap()
    }

    /// The lanes of each line of `source`.
    pub fn lanes(&self, side: &str, source: &str) -> BTreeMap<u64, u64> {
        let report = self.report(side);
        let is_it = |file: &&Value| Path::new(file["path"].as_str().unwrap()).ends_with(source);
        let files = report["files"].as_array().unwrap().iter().filter(is_it);
        let lines = files.flat_map(|file| file["lines"].as_array().unwrap());
        lines.map(|it| (it["line"].as_u64().unwrap(), it["lanes"].as_u64().unwrap())).collect()
    }

    /// Each line that is annotated `KEY=N` must have run `times` N on the device.
    #[track_caller]
    pub fn assert_lanes(&self, source: &str, key: &str, times: u64) {
        let (lanes, expected) =
            (self.lanes("device", source), annotations(&self.path(source), key));
        assert!(!expected.is_empty());
        for (line, count) in expected {
            let count = times * count.parse::<u64>().unwrap();
            assert_eq!(lanes.get(&line), Some(&count), "{source}:{line}");
        }
    }
}

/// The standard output of a run that must succeed, and lose no counts.
#[track_caller]
pub fn whole(command: &mut Command) -> String {
    let Output { stdout, stderr, .. } = succeed(command);
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(!stderr.contains("missing") && !stderr.contains("warning"), "{stderr}");
    String::from_utf8_lossy(&stdout).into()
}
