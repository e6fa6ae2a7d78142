//! Builds with nvcc: asks it for its steps, and runs them with ours put in.

mod advised;
mod arguments;
pub mod bypassed;
mod dependencies;
mod device;
mod host;
mod host_counters;
mod host_manifest;
mod machine_code;
mod marking;
mod precompiled;
mod replay;
pub mod script;
mod unroll;

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Failure;
use crate::job::Job;
use crate::unit::Setback;
use crate::{Options, Outcome};
use arguments::Arguments;
use device::Attempt;
use replay::Replay;
use script::{Script, Stage};

pub fn build(options: &Options, job: &Job, scratch: &Path) -> Result<Outcome, Failure> {
    let arguments = Arguments::of(job);
    if arguments.has(["-dryrun", "--dryrun"]) || arguments.has(["-clean", "--clean-targets"]) {
        return Ok(Outcome::NotOurs);
    }
    let Some(script) = Script::of(job, scratch)? else { return Ok(Outcome::NotOurs) };
    let has = |stage: Stage| script.in_stage(stage).next().is_some();
    let covers_host = options.covers_host() && has(Stage::Host);
    let has_device_code =
        has(Stage::Device) || !precompiled::inputs(&arguments, &script).is_empty();
    if !has_device_code && !has(Stage::FinalLink) && !covers_host {
        return Ok(Outcome::NotOurs);
    }
    if arguments.has(["-run", "--run"]) {
        return Err(Failure::Ours("it also runs the program; use `lanecount run` for that".into()));
    }
    if job.has("-") {
        return Err(Failure::Ours("its source is standard input".into()));
    }

    match &options.feedback {
        Some(_) if !has(Stage::Device) => return Ok(Outcome::NotOurs),
        Some(feedback) => return advised::build(feedback, &script, &arguments, scratch),
        None => {}
    }

    let mut attempts = BTreeMap::new();
    for cicc in script.in_stage(Stage::Device) {
        let attempt = attempts.entry(cicc.unit()).or_default();
        if ["-olto", "-lto", "--emit-optix-ir"].iter().any(|flag| cicc.job.has(flag)) {
            let reason = "it is compiled to NVIDIA's IR for link-time optimisation or OptiX";
            *attempt = Attempt::NotMeasured(reason.into());
        }
    }
    loop {
        let replay = Replay::new(options, job, &arguments, &script, &attempts, scratch);
        let (unit, failure) = match replay.run() {
            Ok(transcript) => return Ok(Outcome::Built(transcript)),
            Err(Setback::Whole(failure)) => return Err(failure),
            Err(Setback::Unit(unit, failure)) => (unit, failure),
        };
        if let Attempt::NotMeasured(_) = attempts[unit] {
            return Err(failure);
        }
        attempts.insert(unit, Attempt::NotMeasured(failure.to_string()));
    }
}
