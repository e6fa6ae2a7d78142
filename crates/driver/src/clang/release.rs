//! What depends on clang's release.

use std::ops::RangeInclusive;
use std::path::Path;

use super::listing::Listing;
use crate::error::Failure;
use crate::job::Job;
use crate::transcript::run_quietly;

const TESTED: RangeInclusive<u32> = 18..=23;
/// The first that lowers counters for AMD GPUs to calls of a device runtime.
const CALLS_A_RUNTIME: u32 = 23;
const AMDGPU: &str = "amdgcn-amd-amdhsa";

/// For generating AMDGPU code with counters. The register allocator of -O0 keeps all their values on
/// the stack, of which HIP gives a lane 1,024 bytes, and in LLVM 22 it can drop live lanes. The user's
/// functions are `optnone`, and stay unoptimised.
pub const LEAST_LEVEL: &str = "-O1";

pub fn warning(listing: &Listing) -> Option<String> {
    let release = listing.release.filter(|release| !TESTED.contains(release))?;
    let (first, last) = TESTED.into_inner();
    let host =
        if has_readable_profiles(listing) { "" } else { ", and its host code is not counted" };
    Some(format!("trying clang {release}, though only {first} to {last} are tested{host}"))
}

/// Earlier releases write host profiles of a raw version below 9.
pub fn has_readable_profiles(listing: &Listing) -> bool {
    listing.release.is_none_or(|release| release >= *TESTED.start())
}

/// What to append to a command that links relocatable device code, which clang may have
/// instrumented by itself. The linker takes the runtime only if that is so.
pub fn device_runtime(listing: &Listing, scratch: &Path) -> Result<Vec<String>, Failure> {
    let links_device_code =
        listing.jobs.iter().any(|job| job.has("-unbundle") || job.name() == "clang-linker-wrapper");
    let release = listing.release.filter(|&release| release >= CALLS_A_RUNTIME);
    let Some(release) = release.filter(|_| links_device_code) else { return Ok(Vec::new()) };

    let (text, bitcode) = (scratch.join("runtime.ll"), scratch.join("runtime.bc"));
    fs_err::write(&text, lanecount_llvm::device_runtime(AMDGPU)?)?;
    // The command's own program may be a wrapper, which takes no `-cc1`.
    let program = listing.installed_dir.join(format!("clang-{release}"));
    let job = Job { program: program.to_string_lossy().into(), arguments: Vec::new() }
        .with(["-cc1", "-triple", AMDGPU, "-emit-llvm-bc", "-disable-llvm-passes"])
        .with(["-x", "ir", &text.to_string_lossy()])
        .with_path("-o", &bitcode);
    run_quietly(&job)?;

    let lazily = ["--start-lib", &bitcode.to_string_lossy(), "--end-lib"].map(String::from);
    Ok(for_device_linker(lazily))
}

/// With relocatable code it is the linker that generates the code. See [`LEAST_LEVEL`].
pub fn least_level_of_link(listing: &Listing) -> Vec<String> {
    let is_unoptimised = |job: &Job| {
        job.has(&format!("--device-compiler={AMDGPU}=-O0"))
            || (job.has("elf64_amdgpu") && job.has("-plugin-opt=O0"))
    };
    if !listing.jobs.iter().any(is_unoptimised) {
        return Vec::new();
    }
    for_device_linker(["--lto-CGO1".into()])
}

fn for_device_linker(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let passed_on = words.into_iter().flat_map(|it| [format!("-Xoffload-linker-{AMDGPU}"), it]);
    let [start, end] = ["start", "end"].map(|edge| format!("--{edge}-no-unused-arguments"));
    [start].into_iter().chain(passed_on).chain([end]).collect()
}
