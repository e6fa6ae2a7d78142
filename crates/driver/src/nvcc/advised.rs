//! Builds with nvcc and `--use`: its own steps, with advice put into the source and the PTX.

use std::borrow::Cow;
use std::path::Path;

use lanecount_pgo::ptx::{HotLoop, add_hints};
use lanecount_pgo::{Feedback, Guide, Guided};

use super::arguments::Arguments;
use super::script::{Script, Stage, Step};
use super::{dependencies, unroll};
use crate::error::Failure;
use crate::feedback::finish_ptx;
use crate::job::Job;
use crate::transcript::Transcript;
use crate::{Outcome, read_text, registers};

const LINES: &str = "-generate-line-info";

pub fn build(
    feedback: &Feedback,
    script: &Script,
    arguments: &Arguments,
    scratch: &Path,
) -> Result<Outcome, Failure> {
    let mut transcript = Transcript::default();
    transcript.stderr.extend(script.messages.bytes());
    if arguments.has(["-v", "--verbose"]) {
        transcript.stderr.extend(script.listing.bytes());
    }
    let mut build = Build { feedback, script, scratch, transcript };
    for (index, step) in script.steps.iter().enumerate() {
        let is_ours = || script.in_stage(Stage::Device).any(|cicc| step.job.has(cicc.output()));
        match step.stage {
            Stage::Device => build.device_code(step)?,
            Stage::Assemble if is_ours() => {}
            Stage::Dependencies => dependencies::write(step, &script.steps[..index], arguments)?,
            Stage::Removal => build.transcript.keep(script.run(step, &["-f"])?),
            _ => build.transcript.keep(script.run(step, &[""; 0])?),
        }
    }
    Ok(Outcome::Built(build.transcript))
}

struct Build<'a> {
    feedback: &'a Feedback,
    script: &'a Script,
    scratch: &'a Path,
    transcript: Transcript,
}

impl<'a> Build<'a> {
    /// Also runs the steps that assemble the PTX.
    fn device_code(&mut self, cicc: &Step) -> Result<(), Failure> {
        if ["-olto", "-lto", "--emit-optix-ir"].iter().any(|flag| cicc.job.has(flag)) {
            return Err(Failure::Ours(
                "it is compiled to NVIDIA's IR, which takes no hints".into(),
            ));
        }
        let guide = self.guide(&cicc.job.value("-arch").unwrap_or("").replace("compute", "sm"));
        let (plain, guided) = self.compile(cicc, &guide)?;
        let ptx = Path::new(cicc.output());
        self.transcript.warn_stale(cicc.unit(), &guided.stale);
        if let Some(text) = &guided.text {
            fs_err::write(ptx, text)?;
            finish_ptx(ptx, &guided.kernels)?;
        }

        for step in self.script.in_stage(Stage::Assemble).filter(|it| it.job.has(cicc.output())) {
            if guided.text.is_none() || step.output().is_empty() {
                self.transcript.keep(self.script.run(step, &[""; 0])?);
                continue;
            }
            let ptxas = Job { program: self.script.find("ptxas")?, ..step.job.clone() }
                .without_pairs(&["-o"])
                .with_path("--output-file", step.output().as_ref());
            let plain_ptx = |path: &Path| Ok(fs_err::write(path, &plain)?);
            registers::assemble(&ptxas, ptx, self.scratch, plain_ptx, &mut self.transcript)?;
        }
        Ok(())
    }

    /// Returns the plain PTX too. To unroll, a first compile finds the lines of the loops that were
    /// counted. Those that a second one changes no longer fit their counts, and get no hints.
    fn compile(&mut self, cicc: &Step, guide: &Guide) -> Result<(String, Guided), Failure> {
        let unrolls = guide.kernels.values().any(|advice| advice.unroll.is_some());
        let needs_lines = unrolls && !cicc.job.has(LINES) && !cicc.job.has("-g");
        self.transcript.keep(self.script.run(cicc, needs_lines.then_some(LINES).as_slice())?);
        let (plain, relocatable) = (read_text(cicc.output())?, cicc.job.has("--device-c"));
        let (mut guided, loops) = add_hints(&plain, guide, relocatable)?;
        if needs_lines || !loops.is_empty() {
            let unrolled = self.unrolled(cicc, &loops)?;
            let hinted = add_hints(&unrolled, guide, relocatable)?.0.text;
            guided.text = guided.text.and(hinted.or(Some(unrolled)));
        }
        Ok((plain, guided))
    }

    fn unrolled(&self, cicc: &Step, loops: &[HotLoop]) -> Result<String, Failure> {
        let text = unroll::with_pragmas(&fs_err::read(&cicc.input)?, loops);
        self.script.run_on(cicc, &text, &[""; 0])?;
        Ok(read_text(cicc.output())?)
    }

    fn guide(&mut self, target: &str) -> Cow<'a, Guide> {
        match self.feedback {
            Feedback::Tuning(tuning) => {
                self.transcript.warn_of_targets(target, tuning.0.keys());
                tuning.0.get(target).map_or_else(Cow::default, Cow::Borrowed)
            }
            Feedback::Profiles(profiles) => {
                let guide = profiles.guide(target);
                if guide.kernels.is_empty() {
                    self.transcript.warn(&format!(
                        "{target} is built without advice: nvcc needs counts that \
                         `lanecount cc --mode profile` took on that target"
                    ));
                }
                Cow::Owned(guide)
            }
        }
    }
}
