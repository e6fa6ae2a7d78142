//! Host code for Windows. It keeps LLVM's counters, and a HIP unit registers handles for the device's.

use std::path::Path;

use super::cc1::Cc1;
use crate::error::Failure;
use crate::job::Job;
use crate::read_text;
use crate::transcript::Transcript;

pub fn has_counters(job: &Job) -> bool {
    job.value("-triple").is_some_and(|triple| triple.contains("-windows"))
        && Cc1::of(job).is_some_and(|cc1| cc1.is_instrumented())
}

pub fn needs_handles(job: &Job) -> bool {
    has_counters(job)
        && job.joined("-cuid=").is_some()
        && Cc1::of(job).is_some_and(|cc1| cc1.is_instrumented_hip())
}

/// Runs any job of the host's, and such a one in two steps with the handles added in between.
/// `is_ours` says that we asked for the counters, and so must keep threads from losing counts.
pub fn run(
    job: &Job,
    is_ours: bool,
    scratch: &Path,
    transcript: &mut Transcript,
) -> Result<(), Failure> {
    let job =
        &job.clone().with((is_ours && has_counters(job)).then_some("-fprofile-update=atomic"));
    let Some(cc1) = Cc1::of(job).filter(|_| needs_handles(job)) else { return transcript.run(job) };
    let path = scratch.join("host.ll");
    // The second job embeds the device's code, which must happen once.
    let front = job.clone().without(|word| word.starts_with("-fembed-offload-object"));
    transcript.run(&Cc1::with_ir_as_output(front, &path).with(["-disable-llvm-passes"]))?;
    fs_err::write(
        &path,
        lanecount_llvm::register_handles(
            &read_text(&path)?,
            job.has("-fgpu-rdc"),
            job.joined("-flto").is_some(),
        )?,
    )?;
    transcript.run(&cc1.with_ir_as_input(&path))
}
