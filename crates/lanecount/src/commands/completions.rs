//! `lanecount completions`

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLE: &str = "\
Example:
  lanecount completions bash > ~/.local/share/bash-completion/completions/lanecount";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "lanecount", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
