//! Builds with clang: asks its driver for the jobs, and runs them with our step put in.

mod advised;
mod cc1;
mod device;
mod files;
mod flags;
mod gaps;
mod host;
mod listing;
mod mcdc;
mod openmp;
mod readable;
mod release;
mod windows_host;

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::Manifest;

use crate::error::{Failure, without_panics};
use crate::job::Job;
use crate::scope::Scope;
use crate::transcript::{Transcript, run_quietly};
use crate::unit::{Setback, unit_id};
use crate::{Options, Outcome, host_unit, link};
use cc1::Cc1;
use device::{DeviceBuild, DeviceFailure};
use files::Roles;
use flags::OwnFlags;
pub use flags::without_our_flags;
use listing::Listing;

const HOST_COVERAGE: [&str; 4] = [
    "--start-no-unused-arguments",
    "-fprofile-instr-generate",
    "-fcoverage-mapping",
    "--end-no-unused-arguments",
];

pub fn build(options: &Options, given: &Job, scratch: &Path) -> Result<Outcome, Failure> {
    let (job, own) = OwnFlags::take(given);
    if job.has("-###") {
        return Ok(Outcome::NotOurs);
    }
    match &options.feedback {
        Some(_) if own.any => {
            crate::warn("--use is ignored: the command has its own profile flags")
        }
        Some(feedback) => return advised::build(feedback, &job, scratch),
        None => {}
    }
    let is_cc1 = job.arguments.first().is_some_and(|first| first == "-cc1");
    let listing = if is_cc1 {
        Listing { jobs: vec![job], ..Listing::default() }
    } else {
        match list(options, job, &own, scratch)? {
            Listed::Jobs(listing) => listing,
            Listed::Done(outcome) => return Ok(outcome),
        }
    };

    let build = Build { options, given, own, is_cc1, listing, scratch };
    let mut plain_units = BTreeMap::new();
    loop {
        match build.replay(&plain_units) {
            Ok(transcript) => return Ok(Outcome::Built(transcript)),
            Err(Setback::Unit(unit, failure)) => plain_units.insert(unit, failure.to_string()),
            Err(Setback::Whole(failure)) => return Err(failure),
        };
    }
}

enum Listed {
    Jobs(Listing),
    Done(Outcome),
}

/// Adds the host's coverage and the runtime. Without a source to compile, that is all to do.
fn list(options: &Options, plain: Job, own: &OwnFlags, scratch: &Path) -> Result<Listed, Failure> {
    let covers_host = !own.any && options.covers_host();
    let mut job = plain.clone().with(HOST_COVERAGE.into_iter().filter(|_| covers_host));
    let mut listing = Listing::of(&job, scratch)?;
    if covers_host && !release::has_readable_profiles(&listing) {
        job = plain.clone();
        listing = Listing::of(&job, scratch)?;
    }
    let compiles = listing.jobs.iter().any(|job| Cc1::of(job).is_some());
    let link = listing.jobs.iter().rfind(|job| link::is_final_link(job));
    if !compiles && link.is_none() {
        return Ok(Listed::Done(Outcome::NotOurs));
    }
    if listing.jobs.iter().any(|job| job.arguments.last().is_some_and(|input| input == "-")) {
        return Err(Failure::Ours("its source is standard input".into()));
    }

    let needs_replay = listing.jobs.iter().filter_map(Cc1::of).any(|cc1| cc1.is_offloaded())
        || listing.jobs.iter().any(|job| {
            windows_host::needs_handles(job)
                || (covers_host && windows_host::has_counters(job))
                || gaps::reason(job, &listing.jobs).is_some()
        })
        || listing.jobs.iter().any(|job| readable::too_new(job).is_some())
        || (covers_host && listing.jobs.iter().any(host::is_countable));
    if let Some(link) = link {
        let is_absent =
            |file: &String| file.contains("clang_rt.profile") && !Path::new(file).exists();
        let base = if link.arguments.iter().any(is_absent) { plain } else { job };
        job = base
            .with(link::arguments(link, scratch)?)
            .with(release::device_runtime(&listing, scratch)?)
            .with(release::least_level_of_link(&listing));
        if needs_replay {
            listing = Listing::of(&job, scratch)?;
        }
    }
    if needs_replay {
        return Ok(Listed::Jobs(listing));
    }
    let mut transcript = Transcript::default();
    transcript.run(&listing::with_terminal_colours(job))?;
    Ok(Listed::Done(Outcome::Built(transcript)))
}

struct Build<'a> {
    options: &'a Options,
    given: &'a Job,
    own: OwnFlags,
    is_cc1: bool,
    listing: Listing,
    scratch: &'a Path,
}

impl Build<'_> {
    /// `plain_units` get no counters, for the reasons given.
    fn replay(&self, plain_units: &BTreeMap<u64, String>) -> Result<Transcript, Setback<u64>> {
        let mut transcript =
            Transcript { stderr: self.listing.messages.clone().into(), ..Transcript::default() };
        let mut manifests = BTreeMap::<u64, Vec<Manifest>>::new();
        let mut pending: Vec<&Job> = self.listing.jobs.iter().collect();

        // The host's half of a unit needs the manifests, though HIP may list it first.
        let all = &self.listing.jobs;
        let is_device = |job: &Job| {
            let is_offloaded = job.has("-fcuda-is-device") || openmp::is_countable(job, all);
            cc1::is_for_gpu(job) && (self.is_cc1 || is_offloaded)
        };
        // OpenMP's device jobs read the host's IR, so all up to that goes first.
        let is_read = |job: &&Job| {
            all.iter().filter_map(openmp::host_ir).any(|it| job.value("-o") == Some(it))
        };
        let last_read = pending.iter().rposition(is_read).map_or(0, |index| index + 1);
        let is_front = |job: &mut &Job| {
            is_read(&&**job) || (job.has("-cc1") && job.has("-E") && !openmp::is_device(job))
        };
        for job in pending.extract_if(..last_read, is_front) {
            self.run_on_host(job, &mut transcript)?;
        }
        while let Some(job) =
            pending.iter().position(|job| is_device(job)).map(|index| pending.remove(index))
        {
            let job = self.own.for_device(job, self.options, self.is_cc1, self.scratch)?;
            let job = readable::job(&job, self.scratch)?;
            let Some(cc1) = Cc1::of(&job).filter(Cc1::is_instrumented) else {
                transcript.run(&cc1::without_instrumentation(job.clone()))?;
                let uses = job.joined("-fprofile-instrument-use").is_some();
                if let Some(cc1) = Cc1::of(&job).filter(|_| uses) {
                    advised::assemble(&cc1, &[], &mut pending, self.scratch, &mut transcript)?;
                }
                continue;
            };
            let unit = unit_id(self.given, cc1.unit());
            let device = DeviceBuild {
                options: self.options,
                own: &self.own,
                cc1: &cc1,
                roles: self.roles(&cc1),
                unit_id: unit,
                is_packed: pending.iter().any(|it| it.name() == "fatbinary"),
                device_only: !openmp::is_device(&job)
                    && !pending
                        .iter()
                        .copied()
                        .filter_map(Cc1::of)
                        .any(|host| host.is_host_of(&cc1)),
                scratch: self.scratch,
            };
            let unit_manifests = manifests.entry(unit).or_default();
            if let Some(reason) = plain_units.get(&unit) {
                transcript.run(&cc1::without_instrumentation(job.clone()))?;
                if unit_manifests.is_empty() {
                    transcript.warn(&format!(
                        "the device code of {} is not measured: {reason}",
                        cc1.input
                    ));
                }
                unit_manifests.push(device.not_measured(reason));
                continue;
            }
            let assembles = |next: &&Job| next.name() == "ptxas" && next.has(cc1.output);
            let ptxas = pending.iter().position(assembles).map(|index| pending.remove(index));
            unit_manifests.push(device.run(ptxas, &mut transcript).map_err(
                |failure| match failure {
                    DeviceFailure::Source(failure) => Setback::Whole(failure),
                    DeviceFailure::Counters(failure) => Setback::Unit(unit, failure),
                },
            )?);
        }

        if let Some(warning) = release::warning(&self.listing).filter(|_| !manifests.is_empty()) {
            transcript.warn(&warning);
        }
        for job in pending {
            let of_openmp = openmp::device_of(job, all);
            let unit = Cc1::of(job)
                .as_ref()
                .or(of_openmp.as_ref())
                .map(|cc1| unit_id(self.given, cc1.unit()));
            match unit.and_then(|unit| manifests.get_key_value(&unit)) {
                Some((&unit, manifests)) => {
                    let descriptor = (!plain_units.contains_key(&unit))
                        .then(|| lanecount_llvm::descriptor_symbol(unit));
                    let header = host_unit::header(descriptor.as_deref(), manifests);
                    if of_openmp.is_some() {
                        let job = openmp::with_header(job, &header, self.scratch)?;
                        self.run_on_host(&job, &mut transcript)?;
                    } else {
                        self.compile_host(job, &header, &mut transcript)?;
                    }
                }
                None if !self.is_cc1 && Cc1::of(job).is_some_and(|it| it.is_instrumented_hip()) => {
                    self.compile_host(job, &host_unit::header(None, &[]), &mut transcript)?;
                }
                None => self.run_on_host(job, &mut transcript)?,
            }
        }
        all.iter().try_for_each(|job| readable::mend_dependencies(job, self.scratch))?;
        Ok(transcript)
    }

    fn roles<'a>(&'a self, cc1: &'a Cc1) -> Roles<'a> {
        let scope = Scope::new(
            self.options,
            self.given,
            cc1.source(self.given),
            self.given.value("-o").unwrap_or("."),
        );
        Roles::new(scope, cc1, self.own.any)
    }

    /// Runs any job but the device's. Where ours fail, LLVM's own counters still count the host.
    fn run_on_host(&self, job: &Job, transcript: &mut Transcript) -> Result<(), Failure> {
        let job = &readable::job(job, self.scratch)?;
        if let Some((cc1, reason)) =
            Cc1::of(job).zip(gaps::reason(job, &self.listing.jobs)).filter(|_| !self.own.any)
        {
            transcript.warn(&format!("the device code of {} is not measured: {reason}", cc1.input));
            return transcript.run(&cc1::without_instrumentation(job.clone()));
        }
        let cc1 = Cc1::of(job).filter(|_| !self.own.any && !self.is_cc1 && host::is_countable(job));
        let compile = |cc1: &Cc1| {
            let roles = self.roles(cc1);
            let gaps =
                gaps::of_unit(&self.listing.jobs, cc1, &roles.scope.source.to_string_lossy());
            without_panics(|| {
                host::compile(cc1, &roles, gaps, self.options.mcdc || self.own.mcdc, self.scratch)
            })
        };
        let failure = match cc1.as_ref().map(compile) {
            Some(Ok(said)) => {
                transcript.append(said);
                return Ok(());
            }
            Some(Err(failure)) => Some(failure),
            None => None,
        };
        windows_host::run(job, !self.own.any && !self.is_cc1, self.scratch, transcript)?;
        if let Some((cc1, failure)) = cc1.zip(failure) {
            transcript.warn(&format!(
                "threads may lose some of the host's counts of {}: {failure}",
                cc1.input
            ));
        }
        Ok(())
    }

    fn compile_host(
        &self,
        job: &Job,
        header: &str,
        transcript: &mut Transcript,
    ) -> Result<(), Failure> {
        let path = self.scratch.join("unit.h");
        fs_err::write(&path, header)?;
        // After `-save-temps` has preprocessed the source, macros are no longer expanded.
        if let Some(language) = job.value("-x").and_then(|it| it.strip_suffix("-cpp-output")) {
            let triple = job.value("-triple").unwrap_or_default();
            let expand = Job { program: job.program.clone(), arguments: Vec::new() }.with([
                "-cc1",
                "-E",
                "-triple",
                triple,
                "-x",
                language,
                &path.to_string_lossy(),
            ]);
            fs_err::write(&path, run_quietly(&expand)?.stdout)?;
        }
        let with_header = job.clone().with(["-include", &path.to_string_lossy()]);
        self.run_on_host(&with_header, transcript)?;
        if let Some(dependencies) = job.value("-dependency-file") {
            host_unit::remove_dependency(dependencies.as_ref(), &path)?;
        }
        Ok(())
    }
}
