//! Building the test programs, and running them.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use lanecount_testkit::{hip_clang, not_installed, skip, stdout_of, succeed};

const SIGABRT: i32 = 6;

/// Host and device must wrap and round alike. The host's code is not optimised, which saves time.
const FLAGS: &[&str] =
    &["-std=c++20", "-fwrapv", "-ffp-contract=off", "-Xarch_host", "-O0", "-w", "-pthread"];

/// Builds `output` from sources in `tests/programs`. `None` if `arch` has no device libraries here.
pub fn build(output: impl AsRef<Path>, arch: &str, arguments: &[&str]) -> Option<PathBuf> {
    let Some(compiler) = hip_clang(arch) else {
        skip(&not_installed(&format!("the device library for {arch}")));
        return None;
    };
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(output);
    let mut command = compiler.command();
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs"));
    succeed(command.args(arguments).args(FLAGS).args(compiler.link).arg("-o").arg(&output));
    Some(output)
}

pub fn emulated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", lanecount_embedded::emulator_dir().unwrap());
    command
}

/// One scenario of `api.hip`.
pub fn scenario(name: &str) -> Command {
    static API: LazyLock<PathBuf> =
        LazyLock::new(|| build("emulator-api", "gfx90a", &["-O1", "api.hip"]).unwrap());
    let mut command = emulated(&API);
    command.arg(name);
    command
}

#[track_caller]
pub fn passes(command: &mut Command) {
    assert_eq!(stdout_of(command), "passed\n");
}

/// What a scenario printed before its verdict.
#[track_caller]
pub fn answer(command: &mut Command) -> String {
    stdout_of(command).strip_suffix("passed\n").expect("the verdict comes last").trim_end().into()
}

/// The emulator must end the run, with all of `words` in its message.
#[track_caller]
pub fn aborts(command: &mut Command, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.signal(), Some(SIGABRT), "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not all in: {message}");
}

/// The lines of the trace of a run that must succeed.
#[track_caller]
pub fn trace(command: &mut Command) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    succeed(command.env("LANECOUNT_EMULATOR_TRACE", file.path()));
    std::fs::read_to_string(file).unwrap().lines().map(String::from).collect()
}
