//! Takes a compiler's command apart, puts our step in, and links the runtime.
//!
//! The user's build comes first. Whatever we run is run with its output held back; if any of it
//! fails, the command runs again as it was given, and that run speaks for itself.

mod clang;
mod compiler;
mod emulate;
mod error;
mod feedback;
mod host_unit;
mod job;
mod link;
mod nvcc;
mod options;
mod registers;
mod relocatable;
mod response_files;
mod scope;
mod transcript;
mod unit;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus};

pub use error::Error;
pub use options::{Lowering, Options};
pub use registers::{fit, kernels};
pub use relocatable::Registers;

use compiler::Compiler;
use error::Failure;
use job::Job;
use transcript::Transcript;

/// What became of an attempt to build with counters.
enum Outcome {
    Built(Transcript),
    /// The command has nothing for us to do.
    NotOurs,
}

/// Whether [`compile`] does more with this program than run it.
pub fn is_compiler(program: &Path) -> bool {
    Compiler::recognise(program).is_some()
}

/// Runs a build command with counters in the device code, and returns its status.
pub fn compile(
    options: &Options,
    program: &OsString,
    arguments: &[OsString],
) -> Result<ExitStatus, Error> {
    if cfg!(windows)
        && Path::new(program).file_stem().is_some_and(|it| it.eq_ignore_ascii_case("clang-cl"))
    {
        warn("what clang-cl builds is not measured; use clang or clang++");
    }
    let is_nested = std::env::var_os(job::NESTED).is_some();
    let Some(compiler) = Compiler::recognise(program.as_ref()).filter(|_| !is_nested) else {
        return run_unchanged(Command::new(program).args(arguments));
    };
    let Some(job) = Job::from_os(program, arguments) else {
        warn("nothing is measured, because an argument is not UTF-8");
        return run_unchanged(Command::new(program).args(arguments));
    };
    let scratch = scratch_folder();
    let job = match &scratch {
        Ok(scratch) if options.emulate => emulate::command(compiler, job, scratch.path()),
        _ => job,
    };
    let attempt =
        scratch.as_ref().map_err(|error| Failure::Ours(error.to_string())).and_then(|scratch| {
            error::without_panics(|| match compiler {
                Compiler::Nvcc if cfg!(windows) => {
                    Err(Failure::Ours("CUDA is not supported on Windows".into()))
                }
                _ if let Some(half) = nvcc::bypassed::host_half(&job) => {
                    nvcc::bypassed::build(options, &job, half, scratch.path())
                }
                Compiler::Clang => clang::build(options, &job, scratch.path()),
                Compiler::Nvcc => nvcc::build(options, &job, scratch.path()),
                Compiler::Gcc if options.feedback.is_some() => Ok(Outcome::NotOurs),
                Compiler::Gcc => link::with_gcc(&job, scratch.path()),
            })
        });
    let failure = match attempt {
        Ok(Outcome::Built(transcript)) => {
            return transcript.publish().map(|()| ExitStatus::default());
        }
        Ok(Outcome::NotOurs) => None,
        Err(failure) => Some(failure),
    };
    let status = run_unchanged(&mut clang::without_our_flags(job).command())?;
    if let Some(failure) = failure.filter(|_| status.success()) {
        let loss = if options.feedback.is_some() { "gets no advice" } else { "is not measured" };
        warn(&format!("this command was run unchanged, so what it builds {loss}: {failure}"));
    }
    Ok(status)
}

/// Stays, if `LANECOUNT_KEEP` names a folder for it.
fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    let Some(parent) = std::env::var_os("LANECOUNT_KEEP").filter(|it| !it.is_empty()) else {
        return builder.prefix("lanecount-").tempdir();
    };
    fs_err::create_dir_all(&parent)?;
    builder.prefix("lanecount-").disable_cleanup(true).tempdir_in(std::path::absolute(parent)?)
}

fn run_unchanged(command: &mut Command) -> Result<ExitStatus, Error> {
    command
        .status()
        .map_err(|source| Error::Start { program: command.get_program().into(), source })
}

/// A compiler's file, which may quote source that is not UTF-8.
fn read_text(path: impl AsRef<Path>) -> std::io::Result<String> {
    fs_err::read(path.as_ref()).map(text_of)
}

/// On Windows, compilers end their lines with CRLF.
fn text_of(bytes: Vec<u8>) -> String {
    let text =
        String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into());
    if cfg!(windows) { text.replace("\r\n", "\n") } else { text }
}

fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "lanecount: warning: {message}");
}
