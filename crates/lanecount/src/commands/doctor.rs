//! `lanecount doctor`

use std::io::Write;
use std::process::ExitCode;

use anyhow::ensure;

const EXAMPLES: &str = "\
Example:
  PATH=/usr/local/cuda/bin:$PATH lanecount doctor";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run() -> anyhow::Result<ExitCode> {
    let is_usable =
        lanecount_workflow::doctor(|finding| drop(writeln!(std::io::stdout(), "{finding}")))?;
    ensure!(is_usable, "no compiler on PATH builds kernels with counters");
    Ok(ExitCode::SUCCESS)
}
