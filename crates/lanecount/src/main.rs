//! The command line: one file a subcommand, no logic.

/// A message that cannot be written changes nothing, least of all the exit status.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "lanecount: {}", format_args!($($message)*));
    }};
}

mod commands;
mod settings;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// With the system's allocator, a large report spends a third of its time there and in page faults.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Exact coverage, execution counts and warp divergence for GPU kernels.
#[derive(Parser)]
#[command(name = "lanecount", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn run() -> anyhow::Result<ExitCode> {
    let words = Vec::from_iter(commands::with_long_flags(std::env::args_os()));
    Cli::from_arg_matches(&settings::parse(Cli::command, words)?)?.command.run()
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().filter_or("LANECOUNT_LOG", "off"));
    run().unwrap_or_else(|error| {
        say!("error: {error:#}");
        ExitCode::FAILURE
    })
}
