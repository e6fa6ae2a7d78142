//! Builds with nvcc and `--use`: its own steps, with hints put into the PTX.

use std::borrow::Cow;
use std::path::Path;

use lanecount_lowering::Guide;

use super::arguments::Arguments;
use super::dependencies;
use super::script::{Script, Stage, Step};
use crate::error::Failure;
use crate::feedback::Feedback;
use crate::job::Job;
use crate::transcript::Transcript;
use crate::{Outcome, read_text, registers};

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
        self.transcript.keep(self.script.run(cicc, &[""; 0])?);
        let (ptx, plain) = (Path::new(cicc.output()), read_text(cicc.output())?);
        let guided = lanecount_ptx::add_hints(&plain, &guide, cicc.job.has("--device-c"))?;
        self.transcript.warn_stale(cicc.unit(), &guided.stale);
        if let Some(text) = &guided.text {
            fs_err::write(ptx, text)?;
            registers::cap(ptx, &guided.caps)?;
        }

        for step in self.script.in_stage(Stage::Assemble).filter(|it| it.job.has(cicc.output())) {
            if guided.text.is_none() {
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
