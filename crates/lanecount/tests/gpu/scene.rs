//! One test's folder, in which it builds and runs programs.

use std::cell::Cell;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use lanecount_testkit::{Compiler, is_on_real_hip, not_installed, stdout_of, succeed};
use tempfile::TempDir;

use crate::report::Report;
use crate::route::Route;

/// Seconds. A program that hangs fails its test instead of holding the GPU.
const TIME_LIMIT: &str = "60";

pub struct Skipped(pub String);

fn build_into() -> Option<PathBuf> {
    env::var_os("LANECOUNT_TEST_BUILD_INTO").map(PathBuf::from)
}

fn prebuilt() -> Option<PathBuf> {
    env::var_os("LANECOUNT_TEST_PREBUILT").map(PathBuf::from)
}

pub fn is_for_bundle() -> bool {
    build_into().or_else(prebuilt).is_some()
}

pub fn lanecount_path() -> &'static str {
    if is_for_bundle() { "lanecount" } else { env!("CARGO_BIN_EXE_lanecount") }
}

pub fn lanecount() -> Command {
    Command::new(lanecount_path())
}

fn emulator_dir() -> String {
    stdout_of(lanecount().args(["print", "emulator-dir"])).trim_end().into()
}

/// The folder of the test programs' sources.
pub fn programs() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
        if let Some(bundle) = build_into() {
            succeed(Command::new("cp").arg("-R").arg(&own).arg(bundle));
        }
        build_into().or_else(prebuilt).map_or(own, |bundle| bundle.join("programs"))
    });
    &FOLDER
}

pub struct Scene {
    pub route: Route,
    pub options: &'static str,
    pub flags: &'static str,
    pub compiler: Compiler,
    /// Holds what is built.
    pub folder: PathBuf,
    scratch: TempDir,
    runs: Cell<u32>,
}

impl Scene {
    pub fn new(
        name: &str,
        route: Route,
        options: &'static str,
        flags: &'static str,
    ) -> Result<Self, Skipped> {
        let compiler = route.compiler().ok_or_else(|| Skipped(not_installed("its compiler")))?;
        let scratch = tempfile::tempdir().unwrap();
        let base = build_into().or_else(prebuilt).unwrap_or_else(|| scratch.path().into());
        let folder = base.join(name.replace("::", "."));
        std::fs::create_dir_all(&folder).unwrap();
        Ok(Self { route, options, flags, compiler, folder, scratch, runs: Cell::new(0) })
    }

    pub fn is_emulated(&self) -> bool {
        !self.route.is_cuda() || !(is_for_bundle() || Path::new("/dev/nvidiactl").exists())
    }

    /// Only our own HIP can be made to fail, and has no threads.
    pub fn is_on_vendors_runtime(&self) -> bool {
        self.route.is_cuda() || is_on_real_hip()
    }

    pub fn has_option(&self, value: &str) -> bool {
        self.options.split_whitespace().any(|word| word == value)
    }

    /// `lanecount cc` with this case's options, before a compiler.
    pub fn cc(&self) -> Command {
        let mut command = lanecount();
        command.arg("cc").args(self.options.split_whitespace());
        // clang looks for `nvlink` nowhere else.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain([lanecount_testkit::cuda_dir().join("bin")]);
        command.env("PATH", env::join_paths(folders).unwrap());
        command.args((self.route.is_cuda() && self.is_emulated()).then_some("--emulate"));
        command
    }

    /// The whole command that compiles device code, without its inputs.
    pub fn compile(&self) -> Command {
        let mut command = self.cc();
        command.arg(&self.compiler.program).args(&self.compiler.compile);
        command.args(self.flags.split_whitespace()).arg("-I").arg(programs());
        command.args(self.has_option("profile").then_some("-DPROFILE_MODE"));
        command
    }

    /// Runs `command` to make the file `name`, unless a bundle brought it.
    pub fn make(&self, name: &str, command: &mut Command) -> PathBuf {
        let output = self.folder.join(name);
        if prebuilt().is_none() || !output.exists() {
            let messages = succeed(command.current_dir(&self.folder).args(["-o", name])).stderr;
            let messages = String::from_utf8_lossy(&messages);
            assert!(!messages.contains("lanecount:"), "{messages}");
        }
        output
    }

    /// The flags that link the CUDA driver, for which the emulator stands in.
    pub fn driver(&self) -> Vec<String> {
        let flags = [format!("-L{}", emulator_dir()), "-l:libcuda.so.1".into()];
        if self.route.is_cuda() { flags.into() } else { Vec::new() }
    }

    /// Builds a program of one source.
    pub fn build(&self, source: &str) -> PathBuf {
        self.make("program", self.compile().arg(programs().join(source)).args(&self.compiler.link))
    }

    /// Ends the test here if it is only to build.
    pub fn start(&self, program: &Path) -> Result<Launch, Skipped> {
        if build_into().is_some() {
            return Err(Skipped("built for another machine".into()));
        }
        let profiles = self.scratch.path().join(format!("run {}", self.runs.get()));
        self.runs.set(self.runs.get() + 1);
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", TIME_LIMIT]).current_dir(self.scratch.path());
        command.env("LLVM_PROFILE_FILE", profiles.join("host.profraw"));
        if self.is_emulated() {
            command.env("LD_LIBRARY_PATH", emulator_dir());
        }
        if is_on_real_hip() {
            command.env("LD_PRELOAD", "liblanecount_hsa.so");
        }
        Ok(Launch { command, words: vec![program.to_string_lossy().into()], profiles })
    }

    /// Runs a program that must succeed in silence and leave the counts that it expects.
    pub fn verify(&self, launch: Launch) -> Report {
        let run = launch.finish();
        assert!(run.output.status.success() && run.output.stderr.is_empty(), "{:?}", run.output);
        let report = Report::of(&run.profiles);
        report.assert_expected(&run.stdout(), self);
        if run.stdout().contains("\narms ") && !self.has_option("profile") {
            report.assert_arms(&run.stdout(), self.has_option("hits"));
        }
        assert_eq!(report.missing(), Vec::<String>::new());
        report
    }
}

/// A program that is about to run by itself, with no launcher.
pub struct Launch {
    command: Command,
    words: Vec<String>,
    pub profiles: PathBuf,
}

impl Launch {
    pub fn arg(mut self, argument: impl ToString) -> Self {
        self.words.push(argument.to_string());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn after(mut self, launcher: &[&str]) -> Self {
        self.words.splice(..0, launcher.iter().map(|&word| word.into()));
        self
    }

    pub fn finish(mut self) -> Run {
        Run { output: self.command.args(&self.words).output().unwrap(), profiles: self.profiles }
    }
}

pub struct Run {
    pub output: Output,
    pub profiles: PathBuf,
}

impl Run {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.stdout).into()
    }
}
