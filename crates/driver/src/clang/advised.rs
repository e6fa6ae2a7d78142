//! Builds with clang and `--use`. Clang reads profiles itself; a tuning file's advice we put in.

use std::path::Path;

use lanecount_pgo::{AdvisedKernel, Feedback, Profiles, Tuning};
use lanecount_profile::{Flags, Format, Profile};

use super::cc1::Cc1;
use super::device::after_placing;
use super::flags::{NO_VALUES, linking_safely, using_safely};
use super::listing::Listing;
use super::openmp;
use crate::error::Failure;
use crate::feedback::finish_ptx;
use crate::job::Job;
use crate::transcript::{Transcript, run_quietly};
use crate::{Outcome, read_text, registers};

/// We name stale functions ourselves: clang omits templates, and for front-end profiles all names.
const QUIET: [&str; 6] = [
    "-mllvm",
    "-no-pgo-warn-mismatch",
    "-Wno-profile-instr-out-of-date",
    "-Wno-profile-instr-unprofiled",
    "-Wno-profile-instr-missing",
    "-Wno-error=backend-plugin",
];
/// For GPUs clang hoists what it takes for cheap out of branches, even a square root of doubles.
const KEEP_BRANCHES: [&str; 4] = [
    "-mllvm",
    "-spec-exec-max-speculation-cost=0",
    "-mllvm",
    "-speculate-one-expensive-inst=false",
];

pub fn build(feedback: &Feedback, given: &Job, scratch: &Path) -> Result<Outcome, Failure> {
    let listing = if given.has("-cc1") {
        Listing { jobs: vec![given.clone()], ..Listing::default() }
    } else {
        Listing::of(given, scratch)?
    };
    if listing.jobs.iter().all(|job| Cc1::of(job).is_none() && linking_safely(job) == *job) {
        return Ok(Outcome::NotOurs);
    }
    if listing.jobs.iter().any(|job| job.arguments.last().is_some_and(|input| input == "-")) {
        return Err(Failure::Ours("its source is standard input".into()));
    }
    let transcript = Transcript { stderr: listing.messages.into(), ..Transcript::default() };
    let mut build = Build { scratch, transcript };
    let mut pending: Vec<&Job> = listing.jobs.iter().collect();
    while !pending.is_empty() {
        let job = pending.remove(0);
        let Some(cc1) = Cc1::of(job) else {
            build.transcript.run(&linking_safely(job))?;
            continue;
        };
        let advised = match feedback {
            Feedback::Profiles(profiles) => build.with_profile(&cc1, profiles)?.then(Vec::new),
            Feedback::Tuning(tuning) => build.with_tuning(&cc1, tuning)?,
        };
        if let Some(kernels) = advised {
            assemble(&cc1, &kernels, &mut pending, scratch, &mut build.transcript)?;
        }
    }
    Ok(Outcome::Built(build.transcript))
}

/// Runs the `ptxas` among `pending` that follows `cc1`, so that advice costs no kernel its launch.
pub fn assemble(
    cc1: &Cc1,
    kernels: &[AdvisedKernel],
    pending: &mut Vec<&Job>,
    scratch: &Path,
    transcript: &mut Transcript,
) -> Result<(), Failure> {
    let ptx = Path::new(cc1.output);
    if cc1.is_nvptx() && cc1.job.has("-S") && ptx.is_file() {
        finish_ptx(ptx, kernels)?;
    }
    let assembles = |next: &&Job| next.name() == "ptxas" && next.has(cc1.output);
    let Some(index) = pending.iter().position(assembles) else { return Ok(()) };
    let plain = cc1.job.clone().without(|it| it.starts_with("-fprofile-instrument-use"));
    let plain_ptx = |path: &Path| run_quietly(&plain.with_path("-o", path)).map(drop);
    registers::assemble(pending.remove(index), ptx, scratch, plain_ptx, transcript).map(drop)
}

struct Build<'a> {
    scratch: &'a Path,
    transcript: Transcript,
}

impl Build<'_> {
    /// Returns whether there was a profile for this job.
    fn with_profile(&mut self, cc1: &Cc1, profiles: &Profiles) -> Result<bool, Failure> {
        let is_device = super::cc1::is_for_gpu(cc1.job);
        let profile = if is_device { profiles.of_device(cc1.target()) } else { profiles.of_host() };
        if is_device {
            self.transcript.warn_of_targets(cc1.target(), profiles.targets());
        }
        let Some(profile) = profile.filter(|profile| !profile.records.is_empty()) else {
            return self.transcript.run(cc1.job).map(|()| false);
        };
        let stale = self.stale_functions(cc1, profile, is_device)?;
        self.transcript.warn_stale(cc1.input, &stale);

        let path = self.scratch.join("use.profdata");
        fs_err::write(&path, profile.to_bytes(Format::Indexed(Cc1::indexed_version(cc1.job))))?;
        let flags = [self.use_flags(cc1, &path)?, QUIET.map(String::from).into()].concat();
        let mut job = match is_device && openmp::is_device(cc1.job) {
            true => openmp::weighted(cc1, flags, self.scratch, &mut self.transcript)?,
            false => cc1.job.clone().with(flags),
        };
        if is_device {
            job = using_safely(job.with(NO_VALUES));
        }
        self.transcript.run(&job)?;
        if let Some(dependencies) = job.value("-dependency-file") {
            crate::host_unit::remove_dependency(dependencies.as_ref(), &path)?;
        }
        Ok(true)
    }

    /// Releases spell these differently, so the driver is asked.
    fn use_flags(&self, cc1: &Cc1, profile: &Path) -> Result<Vec<String>, Failure> {
        let arguments = vec![format!("-fprofile-instr-use={}", profile.display())];
        let query = Job { program: cc1.job.program.clone(), arguments };
        let jobs = Listing::of(&query.with(["-c", "-x", "c", "/dev/null"]), self.scratch)?.jobs;
        let arguments = jobs.into_iter().flat_map(|job| job.arguments);
        Ok(arguments.filter(|argument| argument.starts_with("-fprofile-instrument")).collect())
    }

    /// Those that the profile knows only under other hashes than clang gives them now.
    fn stale_functions(
        &self,
        cc1: &Cc1,
        profile: &Profile,
        is_device: bool,
    ) -> Result<Vec<String>, Failure> {
        let text = if profile.flags.contains(Flags::IR) {
            self.placed(cc1, is_device, &mut Transcript::default())?
        } else {
            let output = self.scratch.join("front.ll");
            let job = Cc1::emitting_ir(cc1.job.clone(), &output);
            run_quietly(&job.with(["-fprofile-instrument=clang", "-disable-llvm-passes"]))?;
            read_text(output)?
        };
        let is_stale = |(name, hash): &(Vec<u8>, u64)| {
            let first = profile.records.partition_point(|record| record.name[..] < name[..]);
            let known = || profile.records[first..].iter().take_while(|it| it.name == *name);
            known().next().is_some() && known().all(|record| record.hash != *hash)
        };
        let stale = lanecount_pgo::llvm::counted_functions(&text)?.into_iter().filter(is_stale);
        Ok(stale.map(|(name, _)| String::from_utf8_lossy(&name).into()).collect())
    }

    /// The module as a profile-mode build would have counted it.
    fn placed(&self, cc1: &Cc1, is_device: bool, said: &mut Transcript) -> Result<String, Failure> {
        if is_device && openmp::is_device(cc1.job) {
            return openmp::placed_for_advice(cc1, self.scratch, said);
        }
        let job = Cc1::emitting_ir(cc1.job.clone(), &self.scratch.join("front.ll"))
            .without(|argument| argument == "-disable-llvm-passes")
            .with(["-fprofile-instrument=llvm"])
            .with(NO_VALUES.into_iter().filter(|_| is_device));
        after_placing(job, self.scratch, said)
    }

    /// Returns the advised kernels, if any function got advice.
    fn with_tuning(
        &mut self,
        cc1: &Cc1,
        tuning: &Tuning,
    ) -> Result<Option<Vec<AdvisedKernel>>, Failure> {
        if super::cc1::is_for_gpu(cc1.job) {
            self.transcript.warn_of_targets(cc1.target(), tuning.0.keys());
            if let Some(guide) = tuning.0.get(cc1.target()) {
                let mut said = Transcript::default();
                let guided =
                    lanecount_pgo::llvm::advise(&self.placed(cc1, true, &mut said)?, guide)?;
                self.transcript.warn_stale(cc1.input, &guided.stale);
                if let Some(text) = guided.text {
                    let input = self.scratch.join("advised.ll");
                    cc1.write_ir(&text, &input)?;
                    self.transcript.stderr.extend(said.stderr);
                    let keeps = guided.kernels.iter().any(|it| it.advice.keep_branches);
                    let job =
                        cc1.reading_ir(&input).with(KEEP_BRANCHES.into_iter().filter(|_| keeps));
                    self.transcript.run(&using_safely(job))?;
                    return Ok(Some(guided.kernels));
                }
            }
        }
        self.transcript.run(cc1.job).map(|()| None)
    }
}
