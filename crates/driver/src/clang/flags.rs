//! Clang's own profile flags, and what they mean for the device.

use std::path::Path;

use lanecount_profile::device::Mode;

use super::cc1::{release, without_instrumentation};
use super::listing::Listing;
use super::mcdc;
use crate::error::Failure;
use crate::job::Job;
use crate::{Lowering, Options, response_files};

const SAMPLING: &str = "offload-pgo-sampling=";
const DRIVER_FLAGS: &[&str] = &[
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-fprofile-use",
    "-fprofile-instr-use",
    "-fcoverage-mapping",
    "-fno-profile-generate",
    "-fno-profile-instr-generate",
    "-fno-profile-use",
    "-fno-profile-instr-use",
    "-fno-coverage-mapping",
];

/// With a profile, control-height reduction copies barriers under per-thread branches, and kernels
/// hang. Peeling copies them too, and code that few lanes run must not be optimised for size.
const SAFE_USE: [&str; 6] =
    ["-mllvm", "-disable-chr", "-mllvm", "-unroll-peel-max-count=0", "-mllvm", "-pgso=false"];
/// The device has no value profiles, so neither side may expect sites for them.
pub const NO_VALUES: [&str; 2] = ["-mllvm", "-disable-vp"];

#[derive(Default)]
pub struct OwnFlags {
    /// Then we add no mode of our own.
    pub any: bool,
    pub sample_bits: Option<u32>,
    pub mcdc: bool,
    /// Each driver flag, with what follows `-Xarch_` before it.
    driver: Vec<(Option<String>, String)>,
}

/// Leaves out the flag that only clang 23 knows, and that we carry out ourselves.
pub fn without_our_flags(mut job: Job) -> Job {
    while let Some(mut start) =
        job.arguments.iter().position(|argument| sample_bits(argument).is_some())
    {
        let end = start + 1;
        let mut needs_mllvm = !job.arguments[start].starts_with("-mllvm=");
        while let Some(before) = start.checked_sub(1).map(|index| &*job.arguments[index]) {
            match before {
                "-mllvm" if std::mem::take(&mut needs_mllvm) => {}
                _ if before == "-Xclang" || before.starts_with("-Xarch_") => {}
                _ => break,
            }
            start -= 1;
        }
        job.arguments.drain(start..end);
    }
    job
}

/// A device job that uses a profile. It optimises by itself, since a linker would not get our flags.
pub fn using_safely(job: Job) -> Job {
    // This keeps the call graph's profile out of bitcode. lld adds a second, and then aborts.
    let no_call_graph = job.has("-emit-llvm-bc").then_some("-no-integrated-as");
    job.without(|argument| argument.starts_with("-flto")).with(SAFE_USE).with(no_call_graph)
}

/// The link of AMDGPU bitcode runs some passes again.
pub fn linking_safely(job: &Job) -> Job {
    let options = SAFE_USE.into_iter().filter(|_| job.has("elf64_amdgpu"));
    job.clone().with(options)
}

fn sample_bits(argument: &str) -> Option<u32> {
    let option = argument.strip_prefix("-mllvm=").unwrap_or(argument);
    option.strip_prefix('-')?.trim_start_matches('-').strip_prefix(SAMPLING)?.parse().ok()
}

fn is_driver_flag(argument: &str) -> bool {
    DRIVER_FLAGS.contains(&argument.split('=').next().unwrap_or_default())
}

impl OwnFlags {
    /// Also returns the command to give clang.
    pub fn take(given: &Job) -> (Job, Self) {
        let arguments = response_files::expand(&given.arguments);
        let mut own = Self {
            sample_bits: arguments.iter().rev().find_map(|a| sample_bits(a)),
            ..Self::default()
        };
        own.mcdc = arguments
            .iter()
            .rfind(|it| it.ends_with("coverage-mcdc"))
            .is_some_and(|it| it == mcdc::FLAG);
        own.any = own.sample_bits.is_some();
        let mut previous = "";
        for argument in &arguments {
            if is_driver_flag(argument) && previous != "-Xclang" {
                own.driver
                    .push((previous.strip_prefix("-Xarch_").map(Into::into), argument.clone()));
            }
            let asks = is_driver_flag(argument) && !argument.starts_with("-fno-");
            own.any |= asks
                || argument.starts_with("-fprofile-instrument")
                || argument.contains("-pgo-instrument-");
            previous = argument;
        }

        let expanded = Job { program: given.program.clone(), arguments };
        let job =
            if own.sample_bits.is_some() { without_our_flags(expanded) } else { given.clone() };
        (if job.has("-cc1") { job } else { without_complaints(job) }, own)
    }

    /// A device job with the profile flags that it is to have.
    pub fn for_device(
        &self,
        job: &Job,
        options: &Options,
        is_cc1: bool,
        scratch: &Path,
    ) -> Result<Job, Failure> {
        let mut job = job.clone();
        let is_nvptx = job.value("-triple").is_some_and(|triple| triple.starts_with("nvptx"));
        if !self.any && !is_cc1 {
            job = without_instrumentation(job).with(
                match options.mode {
                    Mode::Coverage => &["-fprofile-instrument=clang", "-fcoverage-mapping"][..],
                    Mode::Profile => &["-fprofile-instrument=llvm"],
                }
                .iter()
                .copied(),
            );
        } else if !is_cc1 && (is_nvptx || release(&job).is_some_and(|release| release < 21)) {
            let dropped = self.as_cc1_flags(&job, scratch)?;
            job = job.with(dropped);
        }

        let wants_mcdc = (options.mcdc || self.mcdc) && options.lowering == Lowering::Fast;
        job = mcdc::asking(job, wants_mcdc);
        let uses = job.joined("-fprofile-instrument-use").is_some();
        if uses || job.has("-fprofile-instrument=llvm") {
            job = job.with(NO_VALUES);
        }
        Ok(if uses { using_safely(job) } else { job })
    }

    /// The driver drops its profile flags from CUDA's device jobs, and before 21 from HIP's. This
    /// asks it what it would have made of them.
    fn as_cc1_flags(&self, device: &Job, scratch: &Path) -> Result<Vec<String>, Failure> {
        let applies = |scope: &str| scope == "device" || Some(scope) == device.value("-target-cpu");
        let flags = self.driver.iter().filter(|(scope, _)| scope.as_deref().is_none_or(applies));
        let flags: Vec<String> = flags.map(|(_, flag)| flag.clone()).collect();
        if flags.is_empty() {
            return Ok(flags);
        }
        let query =
            Job { program: device.program.clone(), arguments: flags }.with(["-c", "-x", "c", "-"]);
        let arguments =
            Listing::of(&query, scratch)?.jobs.into_iter().flat_map(|job| job.arguments);
        Ok(arguments
            .filter(|a| a.starts_with("-fprofile-instrument") || a == "-fcoverage-mapping")
            .collect())
    }
}

/// In a device-only CUDA compile the driver would call the flags unused, though we use them.
fn without_complaints(mut job: Job) -> Job {
    for index in (0..job.arguments.len()).rev() {
        let is_passed_on = index > 0 && job.arguments[index - 1].starts_with("-X");
        if is_driver_flag(&job.arguments[index]) {
            job.arguments.insert(index + 1, "--end-no-unused-arguments".into());
            job.arguments
                .insert(index - usize::from(is_passed_on), "--start-no-unused-arguments".into());
        }
    }
    job
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(arguments: &str) -> Job {
        Job { program: "clang".into(), arguments: arguments.split(' ').map(Into::into).collect() }
    }

    #[test]
    fn every_spelling_of_the_sampling_flag_is_taken() {
        for spelling in [
            "-mllvm -offload-pgo-sampling=2",
            "-mllvm=--offload-pgo-sampling=2",
            "-Xarch_device -mllvm=-offload-pgo-sampling=2",
            "-Xclang -mllvm -Xclang -offload-pgo-sampling=2",
        ] {
            let (rest, own) = OwnFlags::take(&job(&format!("-mllvm -other {spelling} a.cu")));
            assert_eq!((rest, own.sample_bits), (job("-mllvm -other a.cu"), Some(2)));
        }
    }
}
