//! The checks that CI runs.

use std::process::Command;

use anyhow::Result;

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
    run(cargo().args(["test", "--workspace", "--no-fail-fast"]))
}

pub fn lint() -> Result<()> {
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(Command::new(install::python_tool("ruff")?).args(["check", "--no-cache", "."]))
}
