//! `lanecount blocks`, for the project's own tests and benchmarks

use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    println!("{}", lanecount_report::block_lanes(&args.folder)?);
    Ok(ExitCode::SUCCESS)
}
