//! `lanecount run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use lanecount_workflow::Run;

use super::cc::{DetailName, ModeName};

const EXAMPLES: &str = "\
Examples:
  lanecount run -o profiles -- ctest -j8    then: lanecount report profiles
  lanecount run --emulate -- ./app          with no GPU
  lanecount run --jit -- python train.py    Triton, numba-cuda, CuPy, NVRTC and hipRTC";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the profiles. Counts that are there already are added to
    #[arg(short, long, value_name = "DIR", default_value = "lanecount-profiles")]
    output: PathBuf,
    /// Run kernels on the built-in emulator, with no GPU. CUDA code needs `cc --emulate` too
    #[arg(long, env = "LANECOUNT_EMULATE", value_parser = clap::builder::FalseyValueParser::new())]
    emulate: bool,
    /// Also record which tests run each line, for ctest and GoogleTest
    #[arg(long, env = "LANECOUNT_PER_TEST", value_parser = clap::builder::FalseyValueParser::new())]
    per_test: bool,
    /// Print no summary afterwards
    #[arg(short, long)]
    quiet: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    #[command(flatten)]
    jit: JitOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Kernels that are compiled at run time")]
struct JitOptions {
    /// Count them too: Triton's, numba-cuda's, CuPy's, NVRTC's, hipRTC's, and PTX for the driver
    #[arg(long)]
    jit: bool,
    /// Which code of NVRTC's and hipRTC's to count
    #[arg(long, value_enum, default_value_t, env = "LANECOUNT_MODE")]
    mode: ModeName,
    /// How much to measure in them
    #[arg(long, value_enum, default_value_t, env = "LANECOUNT_DETAIL")]
    detail: DetailName,
    /// Count them only in files that match, even in installed packages
    #[arg(long, value_name = "GLOB", env = "LANECOUNT_INCLUDE", value_delimiter = super::GLOB_SEPARATOR)]
    include: Vec<String>,
    /// Do not count them in files that match
    #[arg(long, value_name = "GLOB", env = "LANECOUNT_EXCLUDE", value_delimiter = super::GLOB_SEPARATOR)]
    exclude: Vec<String>,
}

impl JitOptions {
    fn resolve(self) -> Option<lanecount_jit::Settings> {
        let Self { jit, mode, detail, include, exclude } = self;
        jit.then(|| lanecount_jit::Settings {
            mode: mode.into(),
            detail: detail.into(),
            include,
            exclude,
        })
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (program, arguments) = args.command.split_first().expect("clap requires it");
    let jit = args.jit.resolve();
    let finished = Run {
        folder: &args.output,
        emulate: args.emulate,
        per_test: args.per_test,
        jit,
        program,
        arguments,
    }
    .start()?;
    // The status is the program's, whatever becomes of the summary.
    if let Err(error) = summarise(finished.profiles, args.output, args.quiet) {
        say!("warning: {error:#}");
    }
    Ok(super::exit_code(finished.status))
}

fn summarise(profiles: std::io::Result<usize>, folder: PathBuf, quiet: bool) -> anyhow::Result<()> {
    let written = profiles.context("the profiles were not folded together")?;
    if quiet {
        return Ok(());
    }
    ensure!(
        written > 0,
        "the program wrote no profile; was it built and linked through `lanecount cc`, or does it \
         compile kernels as it runs, with --jit?"
    );
    Ok(lanecount_report::print_summary(&[folder])?)
}
