//! Builds the benchmarks and the GPU tests into one folder that runs on any machine with an NVIDIA
//! GPU. docs/benchmarks.md describes it.

mod compile;
mod program;
#[cfg(test)]
mod tests;
mod variant;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lanecount_testkit::{cuda_dir, llvm_tool, workspace};
use serde_json::{Value, json};

use self::compile::{Builder, CUDA_RUNTIME, Toolchain};
use self::program::Program;
use crate::install;
use crate::process::{cargo, run};

const MANIFEST: &str = "bundle.json";
const CUPTI: &str = "libcupti.so.13";

/// What a bundle may hold beside its manifest, `run.py` and `lanecount`.
const FOLDERS: &[&str] = &["data", "programs", "runner", "tests", "timer"];
const GPU_TESTS: &str = "gpu-tests";

#[derive(clap::Args)]
pub struct Options {
    /// The bundle's folder.
    #[arg(long, value_name = "DIR", default_value = "target/gpu-bundle")]
    out: PathBuf,
    /// Builds only these programs, separated by commas.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
    /// Builds only these variants, and `plain`.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// The GPU's architecture.
    #[arg(long, default_value = "sm_90")]
    arch: String,
    /// Builds the programs of this JSON list in place of the project's.
    #[arg(long, value_name = "LIST_FILE")]
    programs: Option<PathBuf>,
    /// The compiler of the programs.
    #[arg(long, value_enum, default_value = "clang")]
    compiler: Toolchain,
    /// Uses this lanecount instead of building one.
    #[arg(long, value_name = "PATH")]
    lanecount: Option<PathBuf>,
    /// Leaves the GPU tests out.
    #[arg(long)]
    no_tests: bool,
}

pub fn bundle(mut options: Options) -> Result<()> {
    let programs = match &options.programs {
        Some(list) => program::listed(list)?,
        None => program::built_in()?,
    };
    let programs = pick(programs, &options.only, "program", |program| &program.name)?;
    if !options.variants.is_empty() {
        options.variants.push("plain".into());
    }
    let variants = variant::all(options.compiler);
    let variants = pick(variants, &options.variants, "variant", |variant| variant.name)?;

    let out = std::path::absolute(&options.out)?;
    clear(&out)?;
    let manifest = json!({
        "compiler": options.compiler,
        "arch": options.arch,
        "programs": programs,
        "variants": variants,
        "has_tests": !options.no_tests,
    });
    fs_err::write(out.join(MANIFEST), format!("{manifest:#}\n"))?;

    install::debian(&[install::CLANG, &["g++"]].concat())?;
    install::cuda()?;
    let lanecount = out.join("lanecount");
    let original = match options.lanecount {
        Some(path) => path,
        None => cargo_executable(&["build", "--release", "-p", "lanecount"], "lanecount")?,
    };
    copy_stripped(&original, &lanecount)?;
    add_runner(&out)?;
    if options.programs.is_some() {
        add_timer(&out.join("timer"))?;
        add_data(&out.join("data"), &programs)?;
    }

    let builder = Builder {
        toolchain: options.compiler,
        arch: &options.arch,
        lanecount: &lanecount,
        cache: workspace()
            .join("target/gpu-bundle-cache")
            .join(out.file_name().unwrap_or_default()),
        out: out.join("programs"),
    };
    add_library(&builder.out, CUDA_RUNTIME)?;
    let failed = builder.build_all(&programs, &variants)?;
    if !options.no_tests {
        add_gpu_tests(&out)?;
    }
    ensure!(failed.is_empty(), "the bundle lacks what failed to build: {}", failed.join(", "));
    eprintln!("Copy {} to a machine with an NVIDIA GPU, and start its run.py.", out.display());
    Ok(())
}

/// The items with the wanted names, or all if none is wanted.
fn pick<T>(
    mut items: Vec<T>,
    wanted: &[String],
    noun: &str,
    name_of: impl Fn(&T) -> &str,
) -> Result<Vec<T>> {
    let known: Vec<_> = items.iter().map(&name_of).collect();
    for name in wanted {
        ensure!(known.contains(&&**name), "no {noun} `{name}`: choose from {}", known.join(", "));
    }
    items.retain(|item| wanted.is_empty() || wanted.iter().any(|name| name == name_of(item)));
    Ok(items)
}

/// Removes the parts of an earlier bundle, and refuses a folder that holds something else.
fn clear(out: &Path) -> Result<()> {
    fs_err::create_dir_all(out)?;
    ensure!(
        out.join(MANIFEST).exists() || fs_err::read_dir(out)?.next().is_none(),
        "{} is neither empty nor a bundle: choose another --out",
        out.display()
    );
    for folder in FOLDERS.iter().map(|name| out.join(name)).filter(|folder| folder.exists()) {
        fs_err::remove_dir_all(folder)?;
    }
    if out.join(GPU_TESTS).exists() {
        fs_err::remove_file(out.join(GPU_TESTS))?;
    }
    Ok(())
}

fn add_runner(out: &Path) -> Result<()> {
    run(Command::new("cp").args(["-R", "bench/run.py", "bench/runner"]).arg(out))
}

fn add_library(folder: &Path, name: &str) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    fs_err::copy(cuda_dir().join("lib").join(name), folder.join(name))?;
    Ok(())
}

/// The library with which `lanecount tune` times kernels.
fn add_timer(folder: &Path) -> Result<()> {
    add_library(folder, CUPTI)?;
    run(Command::new(llvm_tool("clang"))
        .args(["timer.c", "launches.c"].map(|it| workspace().join("crates/pgo/src/tune").join(it)))
        .args(["-O2", "-shared", "-fPIC", "-ldl", "-Wl,-rpath,$ORIGIN", "-o"])
        .arg(folder.join("libtimer.so")))
}

fn add_data(data: &Path, programs: &[Program]) -> Result<()> {
    for program in programs {
        let folder = data.join(&program.name);
        fs_err::create_dir_all(&folder)?;
        for path in &program.data {
            run(Command::new("cp").arg("-RL").arg(program.folder.join(path)).arg(&folder))?;
        }
    }
    Ok(())
}

/// The GPU's machine may have no compiler. So the test binary builds its programs here, and
/// `run.py` starts it there with `LANECOUNT_TEST_PREBUILT` naming the same folder.
fn add_gpu_tests(out: &Path) -> Result<()> {
    let tests = cargo_executable(&["test", "--no-run", "-p", "lanecount", "--test", "gpu"], "gpu")?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([out.to_owned()].into_iter().chain(env::split_paths(&path)))?;
    fs_err::create_dir_all(out.join("tests"))?;
    run(Command::new(&tests)
        .current_dir("crates/lanecount")
        .env("PATH", path)
        .env("LANECOUNT_TEST_BUILD_INTO", out.join("tests")))?;
    copy_stripped(&tests, &out.join(GPU_TESTS))
}

/// Runs cargo, and returns the executable that it built for `target`.
fn cargo_executable(arguments: &[&str], target: &str) -> Result<PathBuf> {
    let mut command = cargo();
    command.args(arguments).arg("--message-format=json-render-diagnostics");
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == target)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("{command:?} built no executable named {target}"))
}

fn copy_stripped(from: &Path, to: &Path) -> Result<()> {
    run(Command::new(llvm_tool("llvm-strip")).arg(from).arg("-o").arg(to))
}
