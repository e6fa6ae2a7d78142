//! The checks that CI runs.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};
use lanecount_testkit::{HAS_ALL_TOOLS, tools_dir, workspace};

use crate::install;
use crate::process::{cargo, run};

pub fn test() -> Result<()> {
    install::debian(
        &[install::CLANG, install::HIP, &["llvm-22-tools", "mpich", "hipcc"]].concat(),
    )?;
    install::debian(install::OLDEST_CLANG)?;
    install::debian(&["lcov", "chromium-headless-shell", "git"])?;
    install::debian(&["make", "cmake", "ninja-build", "ccache", "sccache", "libgtest-dev"])?;
    install::python_tool("cmake")?;
    install::python_tool("diff-cover")?;
    install::cuda()?;
    install::other_nvcc_releases()?;
    install::conda("rocm", "rocm-device-libs=6.4.3")?;
    install::conda("clang23", "clang-23")?;
    // Without micromamba some are missing, and their tests say that they were skipped.
    let has_all = tools_dir().join("clang23").exists().then_some((HAS_ALL_TOOLS, "1"));
    run(cargo().args(["test", "--workspace", "--no-fail-fast"]).envs(has_all))?;
    python()?;
    conformance()
}

/// The tests of `run --jit` and of the pytest plugin. Those that only a GPU can run skip themselves.
fn python() -> Result<()> {
    // `cargo test` has built lanecount into this program's folder.
    let built = env::current_exe()?.with_file_name("");
    let path = env::var_os("PATH").unwrap_or_default();
    let folders =
        [built, lanecount_testkit::python_tool("")].into_iter().chain(env::split_paths(&path));
    run(Command::new(install::pytest()?)
        .args(["-q", "-rs", "-n2", "-p", "no:cacheprovider", "python/tests"])
        .env("PATH", env::join_paths(folders)?)
        .env("CUDA_HOME", lanecount_testkit::cuda_dir())
        .env("PYTHONPATH", workspace().join("python"))
        .env("PYTEST_PLUGINS", "lanecount.plugin"))
}

/// LLVM's own tests of GPU profiling, which are kept outside the repository.
fn conformance() -> Result<()> {
    let suite = workspace().join("../shared/conformance/run");
    if !suite.exists() {
        eprintln!("SKIPPED LLVM's conformance tests: there is no {}", suite.display());
        return Ok(());
    }
    // `cargo test` has built it, and this program is in the same folder.
    run(Command::new(suite).arg(env::current_exe()?.with_file_name("lanecount")))
}

pub fn lint() -> Result<()> {
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    check_for_windows()?;
    run(Command::new(install::python_tool("ruff")?).args(["check", "--no-cache", "."]))?;
    install::pytest()?;
    run(&mut Command::new(install::python_tool("mypy")?))
}

/// Only checks types: nothing is linked for Windows.
fn check_for_windows() -> Result<()> {
    const TARGET: &str = "x86_64-pc-windows-msvc";
    let about = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    let release = about.split(' ').nth(1).context("rustc does not tell its version")?;
    let folder = format!("rust-{release}-windows");
    install::conda(&folder, &format!("rust-std-{TARGET}={release}"))?;
    let library = tools_dir().join(folder);
    if !library.exists() {
        eprintln!("SKIPPED the check for Windows: its standard library needs micromamba");
        return Ok(());
    }
    let flags = format!("target.{TARGET}.rustflags=['--sysroot={}']", library.display());
    let packages = ["--package", "lanecount", "--package", "lanecount-runtime"];
    run(cargo().args(["check", "--target", TARGET, "--config", &flags]).args(packages))
}
