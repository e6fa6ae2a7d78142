//! Asks clang for MC/DC, and learns from its warnings which decisions it has passed over.

use lanecount_profile::device::{Decision, NotMeasured, SourceMap};
use lanecount_profile::real_path;

use super::cc1::release;
use super::files::Roles;
use crate::job::Job;

pub const FLAG: &str = "-fcoverage-mcdc";
/// Earlier releases number vectors in another way, and stop at six conditions.
const FIRST_RELEASE: u32 = 19;
/// From this one on, the warnings are in a group, and the user's flags apply to them.
const FIRST_WITH_GROUP: u32 = 22;
const WARNING: &str = "unsupported MC/DC boolean expression; ";

fn is_at_least(job: &Job, least: u32) -> bool {
    release(job).is_none_or(|release| release >= least)
}

/// A front end's job with MC/DC as we need it, or with none.
pub fn asking(job: Job, is_wanted: bool) -> Job {
    let job = job.without(|word| word == FLAG);
    if !is_wanted || !job.has("-fcoverage-mapping") || !is_at_least(&job, FIRST_RELEASE) {
        return job;
    }
    let job = job.with([FLAG, &format!("-fmcdc-max-conditions={}", Decision::MOST_CONDITIONS)]);
    if !is_at_least(&job, FIRST_WITH_GROUP) {
        return job;
    }
    let is_quiet = job.has("-w");
    job.without(|word| word == "-w")
        .with(is_quiet.then_some("-Wno-everything"))
        .with(["-Wpgo-coverage", "-Wno-error=pgo-coverage"])
}

/// Has the lowering follow decisions, if `job` has asked for them. It has printed `messages`.
pub fn note(outline: &mut SourceMap, job: &Job, roles: &Roles, messages: &[u8]) {
    if !job.has(FLAG) {
        return;
    }
    outline.build.get_or_insert_default().decisions = Some(Vec::new());
    let messages = anstream::adapter::strip_str(&String::from_utf8_lossy(messages)).to_string();
    let gap = |line: &str| {
        let (before, why) = line.split_once(WARNING)?;
        let mut place = before.rsplit_once(": warning")?.0.rsplitn(3, ':').skip(1);
        let (line, path) = (place.next()?.parse().ok()?, real_path(place.next()?));
        let why = if why.contains("nested") {
            "clang cannot follow a decision that has another inside a condition"
        } else {
            Decision::TOO_LARGE
        };
        let ignored = lanecount_llvm::FileRole::Ignored;
        (roles.of(&path, ignored) != ignored)
            .then(|| NotMeasured::of_decision(&path.to_string_lossy(), line, why))
    };
    outline.not_measured.extend(messages.lines().filter_map(gap));
}
