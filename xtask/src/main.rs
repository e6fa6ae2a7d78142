//! The project's own chores, run as `cargo xtask`.

mod bundle;
mod demo;
mod dist;
mod install;
mod process;
mod test;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Installs what is missing, then builds, runs and reports on an example. Needs no GPU.
    Demo,
    /// Installs what is missing, then runs every test that needs no GPU.
    Test,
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
        Task::Demo => demo::demo(),
        Task::Test => test::test(),
        Task::Lint => test::lint(),
        Task::Dist => dist::dist(),
        Task::GpuBundle(options) => bundle::bundle(options),
    }
}
