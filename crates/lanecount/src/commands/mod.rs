//! Each subcommand has an `Args` and a `run`.

mod completions;
mod merge;
mod report;
mod show;

use std::process::ExitCode;

pub use merge::with_long_flags;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show which lines ran, for how many threads, and where warps diverged
    Report(Box<report::Args>),
    /// Add up profiles, as llvm-profdata does
    Merge(merge::Args),
    /// Print a profile's functions and totals, as llvm-profdata does
    Show(show::Args),
    /// Print a script that lets a shell complete lanecount's arguments
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Report(args) => report::run(*args),
            Self::Merge(args) => merge::run(args),
            Self::Show(args) => show::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
