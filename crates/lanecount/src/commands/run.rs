//! `lanecount run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use lanecount_workflow::Run;

const EXAMPLES: &str = "\
Examples:
  lanecount run -o profiles -- ctest -j8    then: lanecount report profiles
  lanecount run --emulate -- ./hip_app      with no GPU";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the profiles. Counts that are there already are added to
    #[arg(short, long, value_name = "DIR", default_value = "lanecount-profiles")]
    output: PathBuf,
    /// Run HIP code on the built-in emulator of AMD GPUs
    #[arg(long)]
    emulate: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (program, arguments) = args.command.split_first().expect("clap requires it");
    let finished =
        Run { folder: &args.output, emulate: args.emulate, program, arguments }.start()?;
    // The status is the program's, whatever becomes of the summary.
    if let Err(error) = summarise(finished.profiles, args.output) {
        eprintln!("lanecount: warning: {error:#}");
    }
    Ok(super::exit_code(finished.status))
}

fn summarise(profiles: std::io::Result<usize>, folder: PathBuf) -> anyhow::Result<()> {
    let written = profiles.context("the profiles were not folded together")?;
    ensure!(
        written > 0,
        "the program wrote no profile; was it built and linked through `lanecount cc`?"
    );
    Ok(lanecount_report::print_summary(&[folder])?)
}
