//! One unit's device code for one target: `cicc` writes PTX, we add counters, `ptxas` goes on.

use std::path::Path;
use std::process::Output;

use lanecount_profile::device::{Manifest, Mode, NotMeasured};
use lanecount_ptx::FileRole;

use super::preprocessed::{self, SystemFiles};
use super::script::{Script, Stage, Step};
use super::{definitions, host};
use crate::error::Failure;
use crate::job::Job;
use crate::transcript::Transcript;
use crate::{Lowering, Options, read_text, registers};

/// How a unit is built. Each failure moves it one further.
#[derive(Clone, Debug, Default)]
pub enum Attempt {
    #[default]
    First,
    /// Coverage with `__forceinline__` honoured, as assembly that spans functions needs.
    Inlined,
    NotMeasured(String),
}

pub struct DeviceBuild<'a> {
    pub options: &'a Options,
    pub script: &'a Script,
    pub cicc: &'a Step,
    pub attempt: &'a Attempt,
    pub unit_id: u64,
    pub scratch: &'a Path,
}

impl DeviceBuild<'_> {
    /// Also runs the steps that assemble the PTX.
    pub fn run(&self) -> Result<(Manifest, Transcript), Failure> {
        let mut transcript = Transcript::default();
        if let Attempt::NotMeasured(reason) = self.attempt {
            for step in std::iter::once(self.cicc).chain(self.assemblers()) {
                transcript.keep(self.script.run(step, &[""; 0])?);
            }
            let why = NotMeasured { what: self.cicc.unit().into(), reason: reason.clone() };
            let options = lanecount_ptx::Options { mode: self.options.mode, ..Default::default() };
            return Ok((lanecount_ptx::not_measured(&self.target(), &options, why), transcript));
        }

        if !self.stands_alone() {
            host::declare_descriptor(self.script, self.cicc, self.unit_id)?;
        }
        let source = read_text(self.cicc.input())?;
        let system = SystemFiles::of(&source);
        let role_of = |path: &Path| self.role_of(path, &system);
        transcript.keep(self.compile(&role_of)?);
        let ptx = read_text(self.cicc.output())?;
        let instrumented = self.instrument(&ptx, &source, &role_of)?;
        fs_err::write(self.cicc.output(), instrumented.text)?;
        self.assemble(&ptx, &mut transcript)?;
        Ok((instrumented.manifest, transcript))
    }

    fn role_of(&self, path: &Path, system: &SystemFiles) -> FileRole {
        match self.options.filter.wants(path) {
            Some(false) => FileRole::Ignored,
            // An optimiser needs every function.
            None if system.contains(path) && self.options.mode == Mode::Profile => FileRole::System,
            None if system.contains(path) => FileRole::Ignored,
            Some(true) | None => FileRole::Measured,
        }
    }

    /// Under `-g`, the PTX does not tell a function's inlined copies apart, so it may have none.
    fn compile(&self, role_of: &dyn Fn(&Path) -> FileRole) -> Result<Output, Failure> {
        let run = || self.script.run(self.cicc, &self.flags());
        if self.options.mode == Mode::Profile || !matches!(self.attempt, Attempt::First) {
            return run();
        }
        let input = self.script.own_input(self.cicc)?;
        let original = fs_err::read(input)?;
        let is_measured = |path: &Path| role_of(path) == FileRole::Measured;
        fs_err::write(input, preprocessed::without_forced_inlining(&original, is_measured))?;
        let output = run();
        fs_err::write(input, original)?;
        output
    }

    /// What `cicc` is given beside its own arguments.
    fn flags(&self) -> Vec<&'static str> {
        let wanted: &[&str] = match (self.options.mode, self.attempt) {
            (Mode::Profile, _) if self.is_debug() => &[],
            (Mode::Profile, _) => &["-generate-line-info"],
            // Only with `-g` does each statement leave an instruction.
            (Mode::Coverage, Attempt::First) => &["-g", "-O0"],
            (Mode::Coverage, _) => &["-generate-line-info", "-O0"],
        };
        // It refuses to be told twice.
        wanted.iter().copied().filter(|flag| !self.cicc.job.has(flag)).collect()
    }

    fn is_debug(&self) -> bool {
        self.cicc.job.has("-g")
    }

    fn stands_alone(&self) -> bool {
        self.script.in_stage(Stage::Split).all(|split| split.unit() != self.cicc.unit())
    }

    fn target(&self) -> String {
        self.cicc.job.value("-arch").unwrap_or_default().replace("compute", "sm")
    }

    fn assemblers(&self) -> impl Iterator<Item = &Step> {
        self.script.in_stage(Stage::Assemble).filter(|ptxas| ptxas.job.has(self.cicc.output()))
    }

    fn instrument(
        &self,
        ptx: &str,
        source: &str,
        role_of: &dyn Fn(&Path) -> FileRole,
    ) -> Result<lanecount_ptx::Instrumented, Failure> {
        let Options { mode, detail, .. } = *self.options;
        let definitions = match mode {
            Mode::Coverage => definitions::find(source, |path| role_of(path) == FileRole::Measured),
            Mode::Profile => Vec::new(),
        };
        let options = lanecount_ptx::Options {
            unit_id: self.unit_id,
            mode,
            detail,
            sample_bits: self.options.sample_bits.unwrap_or(0),
            survive_crash: self.options.survive_crash,
            naive: self.options.lowering == Lowering::Plain,
            relocatable: self.cicc.job.has("--device-c"),
            stands_alone: self.stands_alone(),
            optimise: mode == Mode::Coverage && !self.is_debug(),
            definitions: &definitions,
            role_of,
            revise: &|_| {},
        };
        Ok(lanecount_ptx::instrument(ptx, &options)?)
    }

    fn assemble(&self, uncounted: &str, transcript: &mut Transcript) -> Result<(), Failure> {
        let scratch = tempfile::tempdir_in(self.scratch)?;
        let ptx = Path::new(self.cicc.output());
        let plain_ptx = |path: &Path| {
            if self.options.mode == Mode::Profile {
                return Ok(fs_err::write(path, uncounted)?);
            }
            let counted = fs_err::read(ptx)?;
            self.script.run(self.cicc, &[""; 0])?;
            fs_err::copy(ptx, path)?;
            Ok(fs_err::write(ptx, counted)?)
        };
        let program = self.script.find("ptxas")?;
        for step in self.assemblers() {
            let ptxas = Job { program: program.clone(), ..step.job.clone() }
                .without_pairs(&["-o"])
                .with_path("--output-file", step.output().as_ref());
            registers::assemble(&ptxas, ptx, scratch.path(), plain_ptx, transcript)?;
        }
        if self.assemblers().next().is_some() {
            return Ok(());
        }
        // PTX for the driver is assembled too, to learn what registers it needs.
        let probe = Job { program, arguments: Vec::new() }
            .with(["--gpu-name", &self.target(), self.cicc.output()])
            .with(self.cicc.job.has("--device-c").then_some("-c"))
            .with_path("--output-file", &scratch.path().join("probe.cubin"));
        registers::assemble(&probe, ptx, scratch.path(), plain_ptx, &mut Transcript::default())
    }
}
