//! The project's own chores, run as `cargo xtask`.

mod bundle;
mod demo;
mod dist;
mod install;
mod process;
mod test;
mod windows;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Installs what is missing, then builds, runs and reports on an example. Needs no GPU.
    Demo {
        /// Builds lanecount.exe and the example for Windows, and runs them under Wine.
        #[arg(long)]
        windows: bool,
    },
    /// Installs what is missing, then runs every test that needs no GPU.
    Test {
        /// Runs only those under Wine.
        #[arg(long)]
        windows: bool,
    },
    /// Runs rustfmt, clippy, ruff and mypy.
    Lint,
    /// Builds an archive and a wheel that run on glibc 2.28, into target/dist.
    Dist,
    /// Builds the benchmarks and the GPU tests into one folder, for a machine with an NVIDIA GPU.
    GpuBundle(bundle::Options),
}

fn main() -> anyhow::Result<()> {
    std::env::set_current_dir(lanecount_testkit::workspace())?;
    match Task::parse() {
        Task::Demo { windows: false } => demo::demo(),
        Task::Demo { windows: true } => demo::on_windows(),
        Task::Test { windows: false } => test::test(),
        Task::Test { windows: true } => test::under_wine(),
        Task::Lint => test::lint(),
        Task::Dist => dist::dist(),
        Task::GpuBundle(options) => bundle::bundle(options),
    }
}
