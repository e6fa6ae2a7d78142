//! One run through nvcc's steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lanecount_profile::device::Manifest;

use super::arguments::Arguments;
use super::device::{Attempt, DeviceBuild};
use super::host_counters::HostBuild;
use super::script::{Script, Stage, Step};
use super::{dependencies, host, precompiled};
use crate::error::{Failure, without_panics};
use crate::job::Job;
use crate::scope::Scope;
use crate::transcript::Transcript;
use crate::unit::{Setback, unit_id};
use crate::{Options, link};

/// Units are known by the paths of their sources.
pub struct Replay<'a, 's: 'a> {
    options: &'a Options,
    given: &'a Job,
    arguments: &'a Arguments,
    script: &'s Script,
    attempts: &'a BTreeMap<&'s str, Attempt>,
    scratch: &'a Path,
    /// The `cicc` steps whose results no step has needed yet.
    waiting: Vec<&'s Step>,
    manifests: BTreeMap<&'s str, Vec<Manifest>>,
    /// By their inputs, the host halves that have been split off and wait for the device's code.
    hosts: BTreeMap<&'s str, HostBuild<'a>>,
    transcript: Transcript,
    /// Each target of a unit has the same to say.
    warnings: BTreeSet<String>,
}

impl<'a, 's> Replay<'a, 's> {
    pub fn new(
        options: &'a Options,
        given: &'a Job,
        arguments: &'a Arguments,
        script: &'s Script,
        attempts: &'a BTreeMap<&'s str, Attempt>,
        scratch: &'a Path,
    ) -> Self {
        let mut transcript = Transcript::default();
        transcript.stderr.extend(script.messages.bytes());
        if arguments.has(["-v", "--verbose"]) {
            transcript.stderr.extend(script.listing.bytes());
        }
        let (waiting, manifests, hosts, warnings) = Default::default();
        Self {
            options,
            given,
            arguments,
            script,
            attempts,
            scratch,
            waiting,
            manifests,
            hosts,
            transcript,
            warnings,
        }
    }

    pub fn run(mut self) -> Result<Transcript, Setback<&'s str>> {
        let script = self.script;
        let precompiled = precompiled::inputs(self.arguments, script);
        for (index, step) in script.steps.iter().enumerate() {
            if matches!(step.stage, Stage::Host | Stage::Embed | Stage::FinalLink | Stage::Other) {
                self.build_device_code()?;
            }
            let is_ours = || script.in_stage(Stage::Device).any(|cicc| step.job.has(cicc.output()));
            match step.stage {
                Stage::Device => self.waiting.push(step),
                Stage::Assemble if is_ours() => {}
                Stage::Dependencies => {
                    dependencies::write(step, &script.steps[..index], self.arguments)?;
                }
                Stage::Split => self.split(step)?,
                Stage::Host => self.compile_host(step)?,
                Stage::Embed => {
                    let earlier = &script.steps[..index];
                    let manifests =
                        precompiled::manifests(&precompiled, earlier, self.options.mode);
                    self.pass_on(step, &host::including(&manifests, self.scratch)?)?;
                }
                Stage::FinalLink => self.link(step)?,
                Stage::Removal => self.pass_on(step, &["-f"])?,
                Stage::Preprocess | Stage::Assemble | Stage::Other => {
                    self.pass_on(step, &[""; 0])?
                }
            }
        }
        self.build_device_code()?;
        for (unit, attempt) in self.attempts {
            if let Attempt::NotMeasured(reason) = attempt {
                self.transcript
                    .warn(&format!("the device code of {unit} is not measured: {reason}"));
            }
        }
        self.warnings.iter().for_each(|warning| self.transcript.warn(warning));
        if !precompiled.is_empty() {
            let (inputs, reason) = (precompiled.join(", "), precompiled::REASON);
            self.transcript.warn(&format!("the device code of {inputs} is not measured: {reason}"));
        }
        Ok(self.transcript)
    }

    fn pass_on(&mut self, step: &Step, extra: &[impl AsRef<str>]) -> Result<(), Failure> {
        self.transcript.keep(self.script.run(step, extra)?);
        Ok(())
    }

    fn counted_unit_id(&self, unit: &str) -> Option<u64> {
        let attempt = self.attempts.get(unit)?;
        (!matches!(attempt, Attempt::NotMeasured(_))).then(|| unit_id(self.given, unit))
    }

    fn split(&mut self, step: &'s Step) -> Result<(), Setback<&'s str>> {
        if let Some(id) = self.counted_unit_id(step.unit()) {
            host::declare_descriptor(self.script, step, id)
                .map_err(|failure| Setback::Unit(step.unit(), failure))?;
        }
        let compile = self.script.in_stage(Stage::Host).find(|it| it.input == step.host_half());
        let Some(compile) = compile.filter(|_| self.options.covers_host()) else {
            return Ok(self.pass_on(step, &[""; 0])?);
        };
        let mut host = HostBuild::new(
            self.script,
            compile,
            self.scope(step.unit()),
            self.options.mcdc,
            self.scratch,
        );
        host.split(step, &mut self.transcript)?;
        self.hosts.insert(&compile.input, host);
        Ok(())
    }

    fn build_device_code(&mut self) -> Result<(), Setback<&'s str>> {
        let waiting = std::mem::take(&mut self.waiting);
        // Without `cudafe++`, the first target writes a file that the others read.
        let is_parallel = self.script.is_parallel && self.script.in_stage(Stage::Split).count() > 0;
        let threads =
            self.arguments.value(["-t", "--threads"]).and_then(|count| count.parse().ok());
        let width =
            if is_parallel { threads.filter(|&count| count > 0).unwrap_or(usize::MAX) } else { 1 };
        for batch in waiting.chunks(width) {
            let builds = batch.iter().map(|&cicc| DeviceBuild {
                options: self.options,
                script: self.script,
                cicc,
                attempt: &self.attempts[cicc.unit()],
                scope: self.scope(cicc.unit()),
                unit_id: unit_id(self.given, cicc.unit()),
                scratch: self.scratch,
            });
            let results: Vec<_> = std::thread::scope(|scope| {
                let threads: Vec<_> = builds
                    .map(|build| scope.spawn(move || without_panics(|| build.run())))
                    .collect();
                threads
                    .into_iter()
                    .map(|thread| thread.join().expect("it catches its panics"))
                    .collect()
            });
            for (cicc, result) in batch.iter().zip(results) {
                let (manifest, said, warning) =
                    result.map_err(|failure| Setback::Unit(cicc.unit(), failure))?;
                self.manifests.entry(cicc.unit()).or_default().push(manifest);
                self.transcript.append(said);
                self.warnings.extend(warning);
            }
        }
        Ok(())
    }

    fn scope(&self, source: &str) -> Scope<'a> {
        Scope::new(self.options, self.given, source, self.arguments.output().unwrap_or("."))
    }

    fn compile_host(&mut self, step: &'s Step) -> Result<(), Failure> {
        let unit = self
            .script
            .in_stage(Stage::Split)
            .find(|it| it.host_half() == step.input)
            .map(Step::unit);
        let manifests = unit.and_then(|unit| self.manifests.get_key_value(unit));
        let ending = manifests
            .map(|(unit, manifests)| host::manifests(self.counted_unit_id(unit), manifests));
        let ending = ending.unwrap_or_default();
        let host = self.hosts.remove(&*step.input).unwrap_or_else(|| {
            HostBuild::new(
                self.script,
                step,
                self.scope(unit.unwrap_or(&step.input)),
                self.options.mcdc,
                self.scratch,
            )
        });
        if self.options.covers_host() {
            self.warnings.extend(host.run(&ending, &mut self.transcript)?);
        } else {
            self.transcript.keep(host.run_plain(&ending)?);
        }
        Ok(())
    }

    fn link(&mut self, step: &Step) -> Result<(), Failure> {
        self.pass_on(step, &link::arguments(&step.job, self.scratch)?)
    }
}
