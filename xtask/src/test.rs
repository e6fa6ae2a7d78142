//! The checks that CI runs.

use std::process::Command;

use anyhow::Result;
use lanecount_testkit::workspace;

use crate::install;
use crate::process::{cargo, run};

pub fn test() -> Result<()> {
    install::debian(
        &[install::CLANG, install::HIP, &["llvm-22-tools", "mpich", "hipcc"]].concat(),
    )?;
    install::debian(install::OLDEST_CLANG)?;
    install::debian(&["lcov", "chromium-headless-shell", "git"])?;
    install::debian(&["make", "cmake", "ninja-build", "ccache", "sccache"])?;
    install::python_tool("cmake")?;
    install::python_tool("diff-cover")?;
    install::cuda()?;
    install::conda("rocm", "rocm-device-libs=6.4.3")?;
    install::conda("clang23", "clang-23")?;
    run(cargo().args(["test", "--workspace", "--no-fail-fast"]))?;
    conformance()
}

/// LLVM's own tests of GPU profiling, which are kept outside the repository.
fn conformance() -> Result<()> {
    let suite = workspace().join("../shared/conformance/run");
    if !suite.exists() {
        eprintln!("SKIPPED LLVM's conformance tests: there is no {}", suite.display());
        return Ok(());
    }
    // `cargo test` has built it, and this program is in the same folder.
    run(Command::new(suite).arg(std::env::current_exe()?.with_file_name("lanecount")))
}

pub fn lint() -> Result<()> {
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(Command::new(install::python_tool("ruff")?).args(["check", "--no-cache", "."]))
}
