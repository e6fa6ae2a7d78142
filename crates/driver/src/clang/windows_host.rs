//! The host's half of a HIP unit for Windows, which registers handles for the device's counters.

use std::path::Path;

use super::cc1::Cc1;
use crate::error::Failure;
use crate::job::Job;
use crate::read_text;
use crate::transcript::Transcript;

pub fn needs_handles(job: &Job) -> bool {
    job.value("-triple").is_some_and(|triple| triple.contains("-windows"))
        && job.joined("-cuid=").is_some()
        && Cc1::of(job).is_some_and(|cc1| cc1.is_instrumented_hip())
}

/// Runs any job of the host's, and such a one in two steps with the handles added in between.
pub fn run(job: &Job, scratch: &Path, transcript: &mut Transcript) -> Result<(), Failure> {
    let Some(cc1) = Cc1::of(job).filter(|_| needs_handles(job)) else { return transcript.run(job) };
    let path = scratch.join("host.ll");
    transcript.run(&Cc1::emitting_ir(job.clone(), &path).with(["-disable-llvm-passes"]))?;
    fs_err::write(
        &path,
        lanecount_llvm::register_handles(&read_text(&path)?, job.has("-fgpu-rdc"))?,
    )?;
    transcript.run(&cc1.with_ir_as_input(&path))
}
