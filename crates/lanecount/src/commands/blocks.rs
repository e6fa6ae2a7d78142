//! `lanecount blocks`, for the project's own tests and benchmarks

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    writeln!(std::io::stdout(), "{}", lanecount_report::block_lanes(&args.folder)?)?;
    Ok(ExitCode::SUCCESS)
}
