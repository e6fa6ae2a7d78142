//! One run through nvcc's steps.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::{Manifest, Mode};

use super::arguments::Arguments;
use super::device::{Attempt, DeviceBuild};
use super::script::{Script, Stage, Step};
use super::{dependencies, host, precompiled};
use crate::error::Failure;
use crate::job::Job;
use crate::transcript::Transcript;
use crate::unit::{Setback, unit_id};
use crate::{Options, link};

/// Units are known by the paths of their sources.
pub struct Replay<'a, 's> {
    options: &'a Options,
    given: &'a Job,
    arguments: &'a Arguments,
    script: &'s Script,
    attempts: &'a BTreeMap<&'s str, Attempt>,
    scratch: &'a Path,
    /// The `cicc` steps whose results no step has needed yet.
    waiting: Vec<&'s Step>,
    manifests: BTreeMap<&'s str, Vec<Manifest>>,
    transcript: Transcript,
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
        let (waiting, manifests) = Default::default();
        Self {
            options,
            given,
            arguments,
            script,
            attempts,
            scratch,
            waiting,
            manifests,
            transcript,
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
            match attempt {
                Attempt::First => {}
                Attempt::Inlined => self.transcript.warn(&format!(
                    "{unit} builds only with inlining, so lines without code of their own are left out"
                )),
                Attempt::NotMeasured(reason) => {
                    self.transcript.warn(&format!("the device code of {unit} is not measured: {reason}"));
                }
            }
        }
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
        Ok(self.pass_on(step, &[""; 0])?)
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
                unit_id: unit_id(self.given, cicc.unit()),
                scratch: self.scratch,
            });
            let results: Vec<_> = std::thread::scope(|scope| {
                let threads: Vec<_> =
                    builds.map(|build| scope.spawn(move || build.run())).collect();
                threads.into_iter().map(|thread| thread.join()).collect()
            });
            for (cicc, result) in batch.iter().zip(results) {
                let result = result.unwrap_or(Err(Failure::Ours("lanecount has a bug".into())));
                let (manifest, said) =
                    result.map_err(|failure| Setback::Unit(cicc.unit(), failure))?;
                self.manifests.entry(cicc.unit()).or_default().push(manifest);
                self.transcript.stdout.extend(said.stdout);
                self.transcript.stderr.extend(said.stderr);
            }
        }
        Ok(())
    }

    fn compile_host(&mut self, step: &Step) -> Result<(), Failure> {
        let input = step.input();
        let wrote_it = |split: &&Step| split.job.value("--gen_c_file_name") == Some(input);
        let unit = self.script.in_stage(Stage::Split).find(wrote_it).map(Step::unit);
        if let Some((unit, manifests)) = unit.and_then(|unit| self.manifests.get_key_value(unit)) {
            host::add_manifests(input, self.counted_unit_id(unit), manifests, self.scratch)?;
        }
        if self.options.mode != Mode::Coverage || !host::has_gcov(step) {
            return self.pass_on(step, &[""; 0]);
        }
        if unit.is_some() {
            host::exclude_generated_code(input)?;
        }
        let (source, result) = (unit.unwrap_or(input), self.arguments.output().unwrap_or("a"));
        let flags = host::coverage_flags(step, source, result, self.scratch);
        self.pass_on(step, &flags).or_else(|failure| {
            self.transcript.warn(&format!("the host code of {source} is not measured: {failure}"));
            self.pass_on(step, &[""; 0])
        })
    }

    fn link(&mut self, step: &Step) -> Result<(), Failure> {
        let mut extra = link::arguments(&step.job, self.scratch)?;
        extra.extend(host::has_gcov(step).then(|| link::GCOV.into()));
        self.pass_on(step, &extra)
    }
}
