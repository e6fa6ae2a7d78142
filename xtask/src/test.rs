//! The checks that CI runs.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};
use lanecount_testkit::windows::EXE;
use lanecount_testkit::{HAS_ALL_TOOLS, ON_REAL_HIP, rocm_dir, tools_dir, workspace};

use crate::process::{cargo, run};
use crate::{install, windows};

pub fn test() -> Result<()> {
    install::debian(
        &[install::CLANG, install::HIP, &["llvm-22-tools", "mpich", "hipcc"]].concat(),
    )?;
    install::debian(&[install::OLDEST_CLANG, install::OPENMP_AND_HSA].concat())?;
    install::debian(&["lcov", "chromium-headless-shell", "git"])?;
    install::debian(&["make", "cmake", "ninja-build", "ccache", "sccache", "libgtest-dev"])?;
    install::python_tool("cmake")?;
    install::python_tool("diff-cover")?;
    install::cuda()?;
    install::other_nvcc_releases()?;
    install::rocm()?;
    // Without micromamba some are missing, and their tests say that they were skipped.
    let has_all = tools_dir().join("clang23").exists().then_some((HAS_ALL_TOOLS, "1"));
    let exe = windows::build()?.map(|exe| (EXE, exe));
    run(cargo().args(["test", "--workspace", "--no-fail-fast"]).envs(has_all).envs(exe))?;
    on_real_hip()?;
    python()?;
    conformance()
}

pub fn under_wine() -> Result<()> {
    let exe = windows::build()?.context(windows::NEEDS_MICROMAMBA)?;
    run(cargo().args(["test", "--package", "lanecount", "--test", "windows"]).env(EXE, exe))
}

/// The HIP tests again, linked against AMD's own HIP 6 in place of ours.
fn on_real_hip() -> Result<()> {
    if rocm_dir().is_none() {
        eprintln!("SKIPPED the HIP tests on AMD's HIP 6.3.3: installing it needs micromamba");
        return Ok(());
    }
    // The first four need our own HIP. The others differ only in what the compiler does.
    let skipped = "hip_6_3 by_symbol stock_ gfx950 generated waves_ clang windows spills";
    for large_bar in ["0", "1"] {
        run(cargo()
            .args(["test", "--workspace", "--test", "gpu", "--", "gfx"])
            .args(skipped.split(' ').flat_map(|name| ["--skip", name]))
            .envs([(ON_REAL_HIP, "1"), ("LANECOUNT_EMULATOR_LARGE_BAR", large_bar)]))?;
    }
    Ok(())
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

/// The code that differs most. The tests build all of `lanecount.exe`.
fn check_for_windows() -> Result<()> {
    let Some(mut clippy) = windows::cargo_for("clippy")? else {
        eprintln!("SKIPPED the check for Windows: its standard library needs micromamba");
        return Ok(());
    };
    let packages = ["--package", "lanecount-runtime", "--package", "lanecount-emulator-core"];
    run(clippy.args(packages).args(["--", "-D", "warnings"]))
}
