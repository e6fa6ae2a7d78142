//! What a command of clang's builds for a GPU that we cannot count.

use lanecount_profile::device::NotMeasured;

use super::cc1::Cc1;
use super::openmp;
use crate::job::Job;

/// Why a job's device code gets no counters, if it is of such a kind.
pub fn reason(job: &Job, all: &[Job]) -> Option<&'static str> {
    if openmp::is_device(job) && !openmp::is_countable(job, all) {
        Some("OpenMP's offloaded code is counted only if all its targets are GPUs")
    } else if job.value("-triple").is_some_and(|triple| triple.starts_with("spirv")) {
        Some("its SPIR-V, which is compiled at run time, cannot be counted")
    } else {
        None
    }
}

/// Those of the unit that `host` belongs to.
pub fn of_unit(jobs: &[Job], host: &Cc1, source: &str) -> Vec<NotMeasured> {
    let is_its = |job: &&Job| job.value("-main-file-name") == host.job.value("-main-file-name");
    let mut reasons: Vec<&str> =
        jobs.iter().filter(is_its).filter_map(|job| reason(job, jobs)).collect();
    reasons.dedup();
    reasons.into_iter().map(|it| NotMeasured { what: source.into(), reason: it.into() }).collect()
}
