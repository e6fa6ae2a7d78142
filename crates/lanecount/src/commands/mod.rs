//! Each subcommand has an `Args` and a `run`.

mod merge;
mod show;

use std::process::ExitCode;

pub use merge::with_long_flags;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add up profiles, as llvm-profdata does
    Merge(merge::Args),
    /// Print a profile's functions and totals, as llvm-profdata does
    Show(show::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Merge(args) => merge::run(args),
            Self::Show(args) => show::run(args),
        }
    }
}
