//! One test's folder, in which it builds programs for Windows and runs them under Wine.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use lanecount_testkit::windows::{self, Abi, wine};
use lanecount_testkit::{annotations, llvm_tool, not_installed, skip, stdout_of, succeed};
use serde_json::Value;
use tempfile::TempDir;

/// What `steps.c` returns once all its steps have worked.
pub const STATUS: Option<i32> = Some(7);

/// Where a command of lanecount's runs.
#[derive(Clone, Copy)]
pub enum On {
    Linux,
    Wine,
}

pub struct Project {
    exe: PathBuf,
    abi: Abi,
    folder: TempDir,
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/windows").join(name)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}

impl Project {
    /// `None` if the test has to be skipped.
    pub fn new(abi: Abi) -> Option<Self> {
        let Some(exe) = windows::lanecount_exe() else {
            skip(&not_installed("lanecount.exe, which `cargo xtask test --windows` builds,"));
            return None;
        };
        let folder = tempfile::Builder::new().prefix("My Project ").tempdir().unwrap();
        let project = Self { exe, abi, folder };
        for name in ["unit.hip", "steps.c"] {
            fs::copy(source(name), project.path(name)).unwrap();
        }
        Some(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Those of the runtime and the emulator, as `lanecount.exe print` tells them.
    fn printed_folders(&self) -> &'static [PathBuf; 2] {
        static FOLDERS: OnceLock<[PathBuf; 2]> = OnceLock::new();
        let print = |name| {
            let printed = stdout_of(wine(&self.exe).args(["print", name])).replace('\\', "/");
            windows::wine_dir().join("drive_c").join(printed.trim().strip_prefix("C:/").unwrap())
        };
        FOLDERS.get_or_init(|| ["runtime-dir", "emulator-dir"].map(print))
    }

    pub fn lanecount(&self, on: On, words: &str) -> Command {
        let mut command = match on {
            On::Linux => Command::new(env!("CARGO_BIN_EXE_lanecount")),
            On::Wine => wine(&self.exe),
        };
        command.args(words.split_whitespace()).current_dir(&self.folder);
        command
    }

    /// Runs clang through `lanecount cc` with `options`, which must succeed in silence.
    pub fn cc(&self, on: On, options: &str, flags: &str) {
        let mut command = self.lanecount(on, &format!("cc {options}"));
        match on {
            On::Linux => command
                .env("LANECOUNT_WINDOWS_RUNTIME", &self.printed_folders()[0])
                .arg(llvm_tool("clang")),
            On::Wine => command.arg("Clang.EXE"),
        };
        let messages = succeed(self.with_flags(&mut command, flags)).stderr;
        assert_eq!(text(&messages), "");
    }

    pub fn plain_clang(&self, flags: &str) {
        succeed(self.with_flags(&mut Command::new(llvm_tool("clang")), flags));
    }

    fn with_flags<'a>(&self, command: &'a mut Command, flags: &str) -> &'a mut Command {
        command.arg(format!("--config={}", self.abi.configuration().display()));
        command.args(["-nogpuinc", "-nogpulib", "-O2", "-Qunused-arguments"]);
        command.args(flags.split_whitespace()).current_dir(&self.folder)
    }

    /// A program by itself, on the emulator, with its profiles in the folder `profiles`.
    pub fn start(&self, words: &str, profiles: &str) -> Command {
        let _ = symlink(self.printed_folders()[1].join("amdhip64.dll"), self.path("amdhip64.dll"));
        let (program, steps) = words.split_once(' ').unwrap();
        let mut command = wine(self.path(program));
        command.args(steps.split(' ')).current_dir(&self.folder);
        command.env("LLVM_PROFILE_FILE", format!(r"{profiles}\host-%m.profraw"));
        command
    }

    pub fn report(&self, on: On, words: &str) -> Report {
        Report::of(&mut self.lanecount(on, &format!("report --format json {words}")))
    }

    /// Runs a program that must succeed in silence, and reports on it.
    pub fn run(&self, words: &str) -> Report {
        let _ = fs::remove_dir_all(self.path("profiles"));
        assert_silent(&self.start(words, "profiles").output().unwrap());
        self.report(On::Linux, "--path-map Z:=/ profiles")
    }
}

#[track_caller]
pub fn assert_silent(output: &Output) {
    assert_eq!((output.status.code(), &*text(&output.stderr)), (STATUS, ""));
}

pub struct Report {
    pub json: Value,
    pub warnings: String,
}

impl Report {
    pub fn of(command: &mut Command) -> Self {
        let output = succeed(command);
        Self {
            json: serde_json::from_slice(&output.stdout).unwrap(),
            warnings: text(&output.stderr),
        }
    }

    /// Of the lines of `unit.hip` whose comments have this key, as multiples of what those say.
    fn launches(&self, key: &str) -> BTreeMap<u64, Option<f64>> {
        let files = self.json["files"].as_array().unwrap().iter();
        let files = files.filter(|file| file["path"].as_str().unwrap().ends_with("unit.hip"));
        let lines: Vec<&Value> = files.flat_map(|file| file["lines"].as_array().unwrap()).collect();
        let ratio = |(number, expected): (u64, String)| {
            let count =
                lines.iter().filter(|it| it["line"] == number).find_map(|it| it["lanes"].as_f64());
            (number, count.map(|count| count / expected.parse::<f64>().unwrap()))
        };
        annotations(&source("unit.hip"), key).into_iter().map(ratio).collect()
    }

    /// How often the kernel ran, on which all its lines must agree.
    #[track_caller]
    pub fn device_launches(&self) -> f64 {
        let all = self.launches("lanes");
        let first = *all.values().next().unwrap();
        assert!(all.values().all(|&it| it == first), "{all:?}");
        first.unwrap_or_else(|| panic!("no counts: {} {}", self.warnings, self.json))
    }

    #[track_caller]
    pub fn assert_exact(&self, launches: u32) {
        assert_eq!(self.json["missing"], Value::Array(Vec::new()));
        assert_eq!(self.device_launches(), f64::from(launches));
    }

    #[track_caller]
    pub fn assert_host(&self, launches: u32) {
        assert_eq!(
            Vec::from_iter(self.launches("host").into_values()),
            [Some(launches.into())],
            "{}",
            self.warnings
        );
    }
}
