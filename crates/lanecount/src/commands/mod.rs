//! Each subcommand has an `Args` and a `run`.

mod blocks;
mod cc;
mod completions;
mod doctor;
mod jit;
mod lower;
mod merge;
mod print;
mod report;
mod run;
mod show;
mod tests;
mod tune;
mod wrap;

use std::process::{ExitCode, ExitStatus};

pub use merge::with_long_flags;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a compiler's command so that the GPU code it builds is counted
    Cc(cc::Args),
    /// Write one-word compilers that do as `cc` does, for CMake, Make and compiler caches
    Wrap(wrap::Args),
    #[command(hide = true)]
    Shim(wrap::ShimArgs),
    /// Run a program, gather its profiles in a folder, and print a summary
    Run(run::Args),
    #[command(hide = true)]
    Jit(jit::Args),
    /// Show which lines ran, for how many threads, and where warps diverged
    Report(Box<report::Args>),
    /// List the tests that ran some lines, or that a change needs
    Tests(tests::Args),
    #[command(hide = true)]
    Blocks(blocks::Args),
    /// Time a profile's advice on the GPU, and keep it for the kernels that it makes faster
    Tune(tune::Args),
    /// Add up profiles, as llvm-profdata does
    Merge(merge::Args),
    /// Print a profile's functions and totals, as llvm-profdata does
    Show(show::Args),
    /// Lower the profile counters in LLVM IR for a GPU, as LLVM does
    Lower(lower::Args),
    /// Print the folder of a library that lanecount carries
    Print(print::Args),
    /// Try the compilers on this machine, and say how to mend what does not work
    Doctor(doctor::Args),
    /// Print a script that lets a shell complete lanecount's arguments
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Cc(args) => cc::run(&args),
            Self::Wrap(args) => wrap::run(args),
            Self::Shim(args) => wrap::run_shim(&args),
            Self::Run(args) => run::run(args),
            Self::Jit(args) => jit::run(args),
            Self::Report(args) => report::run(*args),
            Self::Tests(args) => tests::run(args),
            Self::Blocks(args) => blocks::run(&args),
            Self::Tune(args) => tune::run(&args),
            Self::Merge(args) => merge::run(args),
            Self::Show(args) => show::run(args),
            Self::Lower(args) => lower::run(args),
            Self::Print(args) => print::run(&args),
            Self::Doctor(_) => doctor::run(),
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// Between the globs of one option. On Windows, a `:` follows a drive's letter.
const GLOB_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

fn exit_code(status: ExitStatus) -> ExitCode {
    let code = lanecount_workflow::shell_status(status).unwrap_or(1);
    // On Windows it has 32 bits, which no `ExitCode` can be made from.
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}
