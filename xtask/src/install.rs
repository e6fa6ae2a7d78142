//! Installs what the tests need on Debian 12, and only what is missing.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use lanecount_testkit::{CONDA_CLANGS, cuda_dir, tools_dir};

use crate::process::{run, works};

pub const CLANG: &[&str] =
    &["clang-22", "lld-22", "llvm-22", "clang-tools-22", "libclang-rt-22-dev"];
pub const OLDEST_CLANG: &[&str] = &["clang-19", "lld-19", "clang-tools-19", "libclang-rt-19-dev"];
pub const HIP: &[&str] = &["libamdhip64-dev", "rocm-device-libs", "g++"];
pub const OPENMP_AND_HSA: &[&str] = &["libomp-19-dev", "llvm-19", "libhsa-runtime-dev"];
pub const WINDOWS: &[&str] = &["wine", "wine64", "g++-mingw-w64-x86-64-win32"];

const CUDA_WHEELS: &[&str] = &[
    "nvidia-cuda-nvcc==13.0.*",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-nvvm==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-cuda-cccl==13.0.*",
    "nvidia-cuda-cupti==13.0.*",
    "nvidia-cuda-nvrtc==13.0.*",
];

pub fn debian(packages: &[&str]) -> Result<()> {
    let missing: Vec<_> = packages.iter().filter(|name| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    run(apt_get().arg("update"))?;
    run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(missing))
}

fn is_installed(package: &str) -> bool {
    let query = Command::new("dpkg-query").args(["-W", "-f=${db:Status-Status}", package]).output();
    query.is_ok_and(|output| output.stdout == b"installed")
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
    command
}

pub fn cuda() -> Result<()> {
    // clang includes this cuRAND header unasked. An empty one serves, and marks the install done.
    let marker = cuda_dir().join("include/curand_mtgp32_kernel.h");
    if !marker.exists() || !cuda_dir().join("include/nvrtc.h").exists() {
        run(pip()?
            .arg("--upgrade")
            .arg("--target")
            .arg(tools_dir().join("wheels"))
            .args(CUDA_WHEELS))?;
        fs_err::write(marker, "")?;
    }
    Ok(())
}

/// The two ends of the range of nvcc's releases that is supported.
pub fn other_nvcc_releases() -> Result<()> {
    let newest = tools_dir().join("wheels-newest");
    if !newest.join("nvidia/cu13/bin/nvcc").exists() {
        let names = CUDA_WHEELS[..5].iter().filter_map(|wheel| wheel.split("==").next());
        run(pip()?.arg("--upgrade").arg("--target").arg(newest).args(names))?;
    }
    // NVIDIA's wheels of CUDA 12 have no nvcc.
    conda(
        "cuda-12.4",
        "cuda-version=12.4 cuda-nvcc-tools cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-cudart-static",
    )
}

/// AMD's own HIP 6, device libraries for newer GPUs, and the releases of clang that Debian lacks.
pub fn rocm() -> Result<()> {
    conda("rocm-6.3.3", "hip-runtime-amd=6.3.3 rocm-device-libs=6.4.3")?;
    for release in CONDA_CLANGS {
        let runtime = if release < 23 { format!(" compiler-rt={release}") } else { String::new() };
        conda(&format!("clang{release}"), &format!("clang-{release}{runtime}"))?;
    }
    Ok(())
}

/// A program from PyPI, in an environment of the project's own.
pub fn python_tool(name: &str) -> Result<PathBuf> {
    let program = lanecount_testkit::python_tool(name);
    if !program.exists() {
        run(pip()?.arg(name))?;
    }
    Ok(program)
}

/// pytest, with what the tests of the Python hooks and the plugin import.
pub fn pytest() -> Result<PathBuf> {
    run(pip()?.args(["--no-compile", "pytest", "pytest-cov", "pytest-xdist", "triton==3.6.0"]))?;
    run(pip()?.args(["--no-compile", "numba-cuda[cu13]==0.30.4", "cuda-toolkit==13.0.*"]))?;
    run(pip()?.args(["--no-compile", "numba-cuda-mlir==0.6.1; python_version >= '3.11'"]))?;
    python_tool("pytest")
}

fn pip() -> Result<Command> {
    let environment = tools_dir().join("venv");
    let pip = environment.join("bin/pip");
    if !works(Command::new(&pip).arg("--version")) {
        debian(&["python3-venv"])?;
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(environment))?;
    }
    let mut command = Command::new(pip);
    command.args(["install", "--quiet"]);
    Ok(command)
}

/// Optional: without micromamba, the tests that need `packages` say that they were skipped.
pub fn conda(folder: &str, packages: &str) -> Result<()> {
    let prefix = tools_dir().join(folder);
    if prefix.join("conda-meta").exists() || !works(Command::new("micromamba").arg("--version")) {
        return Ok(());
    }
    let mut create = Command::new("micromamba");
    run(create
        .args(["create", "--yes", "--quiet", "-c", "conda-forge", "-p"])
        .arg(prefix)
        .args(packages.split(' ')))
}
