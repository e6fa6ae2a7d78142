//! One unit's device code for one target: `cicc` writes PTX, we add counters, `ptxas` goes on.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Output;

use lanecount_profile::device::{Build, Detail, Manifest, Mode, NotMeasured, SourceMap};
use lanecount_profile::real_path;
use lanecount_ptx::FileRole;
use lanecount_source::{LineMarker, Marked};

use super::marking::{self, Compile};
use super::script::{Script, Stage, Step};
use super::{host, machine_code};
use crate::error::Failure;
use crate::job::Job;
use crate::scope::Scope;
use crate::transcript::Transcript;
use crate::{Lowering, Options, emulate, read_text, registers};

const LINES: &str = "-generate-line-info";

/// How a unit is built.
#[derive(Clone, Debug, Default)]
pub enum Attempt {
    #[default]
    Counted,
    NotMeasured(String),
}

pub struct DeviceBuild<'a> {
    pub options: &'a Options,
    pub script: &'a Script,
    pub cicc: &'a Step,
    pub attempt: &'a Attempt,
    pub scope: Scope<'a>,
    pub unit_id: u64,
    pub scratch: &'a Path,
}

/// `cicc` on one source.
struct Compilation<'a> {
    build: &'a DeviceBuild<'a>,
    source: Vec<u8>,
    /// Once it has been needed.
    plain_ptx: OnceCell<String>,
}

impl DeviceBuild<'_> {
    /// Also runs the steps that assemble the PTX. The third result warns of functions without marks.
    pub fn run(&self) -> Result<(Manifest, Transcript, Option<String>), Failure> {
        let mut transcript = Transcript::default();
        if let Attempt::NotMeasured(reason) = self.attempt {
            for step in std::iter::once(self.cicc).chain(self.assemblers()) {
                transcript.keep(self.script.run(step, &[""; 0])?);
            }
            let why = NotMeasured {
                what: self.scope.source.to_string_lossy().into(),
                reason: reason.clone(),
            };
            let manifest = lanecount_ptx::not_measured(
                &self.target(),
                self.options.mode,
                self.scope.build(),
                why,
            );
            return Ok((manifest, transcript, None));
        }

        if !self.stands_alone() {
            host::declare_descriptor(self.script, self.cicc, self.unit_id)?;
        }
        let source = fs_err::read(&self.cicc.input)?;
        let compilation = Compilation { build: self, source, plain_ptx: OnceCell::new() };
        let mut marked =
            (self.options.mode == Mode::Coverage).then(|| self.mark(&compilation.source));
        let ptx = match marked.as_mut() {
            Some(marked) if marked.has_marks() => {
                marking::compile(&compilation, marked, &mut transcript)?
            }
            _ => {
                let lines = self.line_flags().filter(|_| self.options.mode == Mode::Profile);
                transcript.keep(self.script.run(self.cicc, lines.as_slice())?);
                compilation.keep_plain_ptx()?.clone()
            }
        };
        let instrumented = self.instrument(&ptx, &compilation.source, marked.as_ref())?;
        fs_err::write(self.cicc.output(), instrumented.text)?;
        self.assemble(&compilation, &mut transcript)?;
        Ok((instrumented.manifest, transcript, marked.as_ref().and_then(marking::warning)))
    }

    fn mark(&self, source: &[u8]) -> Marked {
        let Options { detail, survive_crash, mcdc, .. } = *self.options;
        let options = lanecount_source::Options::device(detail != Detail::Hits, survive_crash);
        marking::mark(source, lanecount_source::Options { mcdc, ..options }, &self.scope)
    }

    /// `cicc` refuses to be told twice.
    fn line_flags(&self) -> Option<&'static str> {
        (!self.cicc.job.has(LINES) && !self.cicc.job.has("-g")).then_some(LINES)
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
        source: &[u8],
        marked: Option<&Marked>,
    ) -> Result<lanecount_ptx::Instrumented, Failure> {
        let system = OnceCell::<HashSet<PathBuf>>::new();
        let system_headers = || {
            LineMarker::all(source)
                .filter(|it| it.enters_system)
                .map(|it| real_path(it.file))
                .collect()
        };
        // An optimiser needs the counts of every function, the libraries' too.
        let role_of = |path: &Path| match self.scope.is_excluded(path) {
            true => FileRole::Ignored,
            false
                if self
                    .scope
                    .holds(path, system.get_or_init(system_headers).contains(&real_path(path))) =>
            {
                FileRole::Measured
            }
            false => FileRole::System,
        };
        let add_build = |map: &mut SourceMap| {
            let Build { compile_time, is_marked, decisions, .. } =
                map.build.take().unwrap_or_default();
            map.build = Some(Build { compile_time, is_marked, decisions, ..self.scope.build() });
        };
        let options = lanecount_ptx::Options {
            unit_id: self.unit_id,
            marked,
            drops_lines: self.line_flags().is_some(),
            detail: self.options.detail,
            sample_bits: self.options.sample_bits.unwrap_or(0),
            survive_crash: self.options.survive_crash,
            naive: self.options.lowering == Lowering::Plain,
            relocatable: self.cicc.job.has("--device-c"),
            stands_alone: self.stands_alone(),
            role_of: &role_of,
            has_waves: &|_| true,
            own_counters: None,
            revise: &|map, _| add_build(map),
            assemble: &|ptx| machine_code::of(self.script, self.cicc, ptx, self.scratch),
        };
        Ok(lanecount_ptx::instrument(ptx, &options)?)
    }

    fn assemble(
        &self,
        compilation: &Compilation,
        transcript: &mut Transcript,
    ) -> Result<(), Failure> {
        let scratch = tempfile::tempdir_in(self.scratch)?;
        let ptx = Path::new(self.cicc.output());
        let plain_ptx = |path: &Path| {
            if compilation.plain_ptx.get().is_none() {
                let counted = fs_err::read(ptx)?;
                compilation.plain()?;
                fs_err::write(ptx, counted)?;
            }
            Ok(fs_err::write(path, compilation.keep_plain_ptx()?)?)
        };
        let is_packed = self.script.steps.iter().any(|it| it.job.name() == "fatbinary");
        let annotate = |registers: &_, only_user: Option<&Job>| {
            if self.options.emulate { emulate::annotate(ptx, registers, only_user) } else { Ok(()) }
        };
        let program = self.script.find("ptxas")?;
        let (writers, checkers): (Vec<&Step>, Vec<_>) =
            self.assemblers().partition(|it| !it.output().is_empty());
        for step in &writers {
            let ptxas = Job { program: program.clone(), ..step.job.clone() }
                .without_pairs(&["-o"])
                .with_path("--output-file", step.output().as_ref());
            let registers =
                registers::assemble(&ptxas, ptx, scratch.path(), plain_ptx, transcript)?;
            annotate(&registers, Some(&ptxas).filter(|_| !is_packed))?;
        }
        if writers.is_empty() {
            // PTX for the driver is assembled too, to learn what registers it needs.
            let probe = Job { program, arguments: Vec::new() }
                .with(["--gpu-name", &self.target(), self.cicc.output()])
                .with(self.cicc.job.has("--device-c").then_some("-c"))
                .with_path("--output-file", &scratch.path().join("probe.cubin"));
            let registers = registers::assemble(
                &probe,
                ptx,
                scratch.path(),
                plain_ptx,
                &mut Transcript::default(),
            )?;
            annotate(&registers, None)?;
        }
        checkers
            .into_iter()
            .try_for_each(|step| self.script.run(step, &[""; 0]).map(|it| transcript.keep(it)))
    }
}

impl Compilation<'_> {
    /// The first call must come right after a compile without marks.
    fn keep_plain_ptx(&self) -> Result<&String, Failure> {
        if self.plain_ptx.get().is_none() {
            _ = self.plain_ptx.set(read_text(self.build.cicc.output())?);
        }
        Ok(self.plain_ptx.get().expect("it has just been set"))
    }
}

impl Compile for Compilation<'_> {
    type Result = String;

    fn marked(&self, marked: &Marked, is_quiet: bool) -> Result<(String, Output), Failure> {
        let DeviceBuild { script, cicc, .. } = self.build;
        let quiet = is_quiet && !cicc.job.has("-w");
        let flags =
            Vec::from_iter(self.build.line_flags().into_iter().chain(quiet.then_some("-w")));
        let output = script.run_on(cicc, &marking::text_of(marked, &self.source), &flags)?;
        Ok((read_text(cicc.output())?, output))
    }

    fn plain(&self) -> Result<Output, Failure> {
        let output = self.build.script.run(self.build.cicc, &[""; 0])?;
        self.keep_plain_ptx().map(|_| output)
    }

    fn is_particular(&self) -> bool {
        false
    }
}
