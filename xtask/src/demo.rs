//! From a fresh machine to a first report.

use std::process::Command;

use anyhow::{Context, Result};
use lanecount_testkit::windows::{Abi, wine};
use lanecount_testkit::{Compiler, cuda_clang_for, hip_clang, nvcc};

use crate::process::{cargo, run};
use crate::{install, windows};

const EXAMPLE: &str = "examples/shade.cu";
/// Leaves out the header that makes Debian's HIP work with a newer clang.
const CC: [&str; 3] = ["cc", "--exclude", "testkit"];
const FOLDER: &str = "target/demo";

/// The compute capabilities that both CUDA 13.0 and clang 22 know.
const NVIDIA_CAPABILITIES: [&str; 9] =
    ["7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "10.3", "12.0"];

pub fn demo() -> Result<()> {
    install::debian(&[install::CLANG, install::HIP].concat())?;
    install::cuda()?;
    run(cargo().args(["build", "--package", "lanecount"]))?;
    clear_folder()?;

    eprintln!("\nAs HIP, on the emulator:");
    show("hip", &hip_clang("gfx90a").context("rocm-device-libs lacks gfx90a")?, &["--emulate"])?;
    match nvidia_arch() {
        Some(arch) => {
            eprintln!("\nAs CUDA, on this machine's GPU ({arch}):");
            show("cuda", &cuda_clang_for(&arch), &[])
        }
        None => {
            eprintln!("\nAs CUDA, on the emulator, since there is no NVIDIA GPU for CUDA 13:");
            show("cuda", &nvcc(), &["--emulate"])
        }
    }
}

pub fn on_windows() -> Result<()> {
    let exe = windows::build()?.context(windows::NEEDS_MICROMAMBA)?;
    clear_folder()?;
    eprintln!("\nAs HIP for Windows, under Wine, on the emulator:");
    let flags = format!("--config={}", Abi::MinGw.configuration().display());
    let (program, profiles) = (r"target\demo\shade.exe", r"target\demo\profiles-windows");
    let commands: [&[&str]; 3] = [
        &[&CC[..], &["clang++", &flags, "-x", "hip", "-O2", r"examples\shade.cu", "-o", program]]
            .concat(),
        &["run", "--emulate", "-o", profiles, "--", program],
        &["report", "--side", "device", "--annotate", profiles],
    ];
    for arguments in commands {
        eprintln!("\n> lanecount.exe {}", arguments.join(" "));
        run(wine(&exe).args(arguments))?;
    }
    Ok(())
}

fn clear_folder() -> Result<()> {
    // Counts of an earlier run would be added to.
    if fs_err::exists(FOLDER)? {
        fs_err::remove_dir_all(FOLDER)?;
    }
    fs_err::create_dir_all(FOLDER)?;
    Ok(())
}

fn show(name: &str, compiler: &Compiler, options: &[&str]) -> Result<()> {
    let (program, profiles) =
        (format!("{FOLDER}/shade-{name}"), format!("{FOLDER}/profiles-{name}"));
    let driver = compiler.program.to_string_lossy();
    let (compile, link) = (words(&compiler.compile), words(&compiler.link));
    let files = ["-O2", EXAMPLE, "-o", &program];
    lanecount(&[&CC[..], options, &[&driver], &compile, &files, &link].concat())?;
    lanecount(&[&["run"], options, &["-o", &profiles, "--", &program]].concat())?;
    lanecount(&["report", "--side", "device", "--annotate", &profiles])
}

fn words(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

/// Shows the command, and runs it.
fn lanecount(arguments: &[&str]) -> Result<()> {
    eprintln!("\n$ lanecount {}", arguments.join(" "));
    run(cargo().args(["run", "--quiet", "--package", "lanecount", "--"]).args(arguments))
}

fn nvidia_arch() -> Option<String> {
    let query = ["--query-gpu=compute_cap,driver_version", "--format=csv,noheader"];
    let output = Command::new("nvidia-smi").args(query).output().ok()?;
    usable_arch(&String::from_utf8_lossy(&output.stdout))
}

/// The first GPU's architecture, if CUDA 13 can run on it.
fn usable_arch(listing: &str) -> Option<String> {
    const FIRST_DRIVER: u32 = 580;
    let (capability, driver) = listing.lines().next()?.split_once(", ")?;
    let driver: u32 = driver.split('.').next()?.parse().ok()?;
    (driver >= FIRST_DRIVER && NVIDIA_CAPABILITIES.contains(&capability))
        .then(|| format!("sm_{}", capability.replace('.', "")))
}

#[test]
fn a_gpu_or_a_driver_that_is_too_old_is_passed_over() {
    assert_eq!(usable_arch("9.0, 580.65.06\n8.0, 580.65.06\n").as_deref(), Some("sm_90"));
    for listing in ["9.0, 535.104.05\n", "6.1, 580.65.06\n", "No devices were found\n", ""] {
        assert_eq!(usable_arch(listing), None);
    }
}
