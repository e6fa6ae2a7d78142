//! An nvcc that was started past lanecount, but whose host compiler is a shim.
//!
//! Its kernels are compiled by then. The host's half can still say that they have no counters.

use std::path::Path;

use lanecount_profile::device::NotMeasured;
use lanecount_source::LineMarker;

use super::host_manifest;
use crate::error::Failure;
use crate::job::Job;
use crate::scope::Scope;
use crate::transcript::Transcript;
use crate::{Options, Outcome};

const REASON: &str = "the build started nvcc by its own path; name lanecount's shim in its place";

/// The file that `cudafe++` wrote, if `job` compiles one.
pub fn host_half(job: &Job) -> Option<&str> {
    let half = job.arguments.iter().find(|word| word.ends_with(".cudafe1.cpp"))?;
    job.has("-c").then_some(half)
}

pub fn build(options: &Options, job: &Job, half: &str, scratch: &Path) -> Result<Outcome, Failure> {
    let Some(source) = LineMarker::all(&fs_err::read(half)?).next() else {
        return Ok(Outcome::NotOurs);
    };
    let scope = Scope::new(options, job, &source.file, job.value("-o").unwrap_or_default());
    if options.feedback.is_some() || !scope.holds(&source.file, false) {
        return Ok(Outcome::NotOurs);
    }
    let what = scope.source.to_string_lossy().into_owned();
    let warning = format!("{what} is not measured: {REASON}");
    let header = scratch.join("not_measured.h");
    let why = NotMeasured { what, reason: REASON.into() };
    fs_err::write(&header, host_manifest::not_measured(why, scope.build()))?;

    let mut transcript = Transcript::default();
    transcript.run(&job.clone().with(["-include", &header.to_string_lossy()]))?;
    transcript.warn(&warning);
    Ok(Outcome::Built(transcript))
}
