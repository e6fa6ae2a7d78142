//! The benchmark programs, built as HIP and run on the emulator.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use lanecount_testkit::{hip_clang, not_installed, skip, stdout_of, succeed, workspace};
use tempfile::TempDir;

pub const LANECOUNT: &str = env!("CARGO_BIN_EXE_lanecount");

pub struct Program {
    pub name: String,
    pub source: String,
}

fn sources() -> PathBuf {
    workspace().join("bench/programs")
}

impl Program {
    /// Those that build as HIP.
    pub fn all() -> Vec<Self> {
        let read = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".cu")?.into();
            Some(Self { name, source: fs::read_to_string(&path).unwrap() })
        };
        let paths = fs::read_dir(sources()).unwrap().map(|entry| entry.unwrap().path());
        let mut all: Vec<Self> = paths.filter_map(read).collect();
        all.retain(|program| !program.is_marked("nvidia-only"));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// Whether the mark is on a line of its own, and so applies to the whole program.
    pub fn is_marked(&self, mark: &str) -> bool {
        self.source.lines().any(|line| line.trim().strip_prefix("// bench: ") == Some(mark))
    }
}

/// One binary that holds every program.
pub struct Build {
    folder: TempDir,
}

impl Build {
    /// With the options of `lanecount cc`, or without lanecount. `None` if `arch` has no device
    /// libraries here.
    pub fn new(arch: &str, level: &str, options: Option<&[&str]>) -> Option<Self> {
        let Some(compiler) = hip_clang(arch) else {
            skip(&not_installed(&format!("the device library for {arch}")));
            return None;
        };
        let mut command =
            Command::new(options.map_or(compiler.program.clone(), |_| LANECOUNT.into()));
        if let Some(options) = options {
            command.arg("cc").args(options).arg(compiler.program);
        }
        let folder = tempfile::tempdir().unwrap();
        command.args(compiler.compile).args([level, "-Xarch_host", "-O0", "-I"]).arg(sources());
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emulator_bench/programs.hip"));
        command.args(compiler.link).arg("-o").arg(folder.path().join("programs"));
        // Where lanecount cannot add counters, it warns and builds without them.
        assert_eq!(String::from_utf8_lossy(&succeed(&mut command).stderr), "");
        Some(Self { folder })
    }

    pub fn profiles(&self) -> PathBuf {
        self.folder.path().join("profiles")
    }

    /// Runs a program `runs` times in one process, at its small size, where it must pass its own check.
    pub fn run(&self, program: &Program, runs: u32, variables: &[(&str, PathBuf)]) {
        let mut command = Command::new(self.folder.path().join("programs"));
        command.args([&program.name, &runs.to_string()]).envs(variables.to_vec());
        command.env("LD_LIBRARY_PATH", lanecount_embedded::emulator_dir().unwrap());
        command.env("LLVM_PROFILE_FILE", self.profiles().join(format!("{}.profraw", program.name)));
        let output = stdout_of(&mut command);
        assert!(output.ends_with("check: passed\n"), "{}: {output}", program.name);
    }
}
