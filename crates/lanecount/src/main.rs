//! The command line: one file a subcommand, no logic.

use clap::Parser;

/// Exact coverage, execution counts and warp divergence for GPU kernels.
#[derive(Parser)]
#[command(name = "lanecount", version)]
struct Cli {}

fn main() {
    Cli::parse();
}
