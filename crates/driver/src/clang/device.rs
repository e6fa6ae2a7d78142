//! One unit's device code for one target: clang places the counters, we lower them, clang goes on.

use std::path::Path;

use lanecount_llvm::{FileRole, Lowered, Marked, fusion};
use lanecount_profile::device::{Manifest, Mode, NotMeasured, SourceMap};

use super::cc1::{Cc1, release, without_instrumentation};
use super::files::Roles;
use super::flags::OwnFlags;
use super::openmp;
use crate::error::{Failure, without_panics};
use crate::job::Job;
use crate::transcript::{Transcript, run_quietly};
use crate::{Lowering, Options, emulate, read_text, registers};

/// One pass, which LLVM's releases know by either name.
const PLACING_PASS: &str = "-print-after=pgo-instr-gen,ctx-instr-gen";

/// Each run of this pass may swap the operands of an addition, and with them the multiplication
/// that is fused. The plain build's runs are over when we have the module. The option is LLVM 22's.
const KEEP_ORDER: [&str; 4] =
    ["-mllvm", "-opt-disable=reassociate", "-mllvm", "-opt-bisect-verbose=false"];

/// The program's loops have had their turn. A second one can triple a kernel's registers on AMDGPU.
const WIDENING: [&str; 3] = ["-vectorize-loops", "-vectorize-slp", "-funroll-loops"];

pub struct DeviceBuild<'a> {
    pub options: &'a Options,
    pub own: &'a OwnFlags,
    pub cc1: &'a Cc1<'a>,
    pub roles: Roles<'a>,
    pub unit_id: u64,
    pub device_only: bool,
    /// Whether its PTX goes into a fat binary.
    pub is_packed: bool,
    pub scratch: &'a Path,
}

pub enum DeviceFailure {
    /// The source has an error.
    Source(Failure),
    Counters(Failure),
}

impl DeviceBuild<'_> {
    /// Also runs `ptxas`, the job that follows.
    pub fn run(
        &self,
        ptxas: Option<&Job>,
        transcript: &mut Transcript,
    ) -> Result<Manifest, DeviceFailure> {
        // Its runtime is linked statically there, where no hook would see its launches.
        if self.cc1.is_nvptx()
            && self.cc1.job.value("-aux-triple").is_some_and(|it| it.contains("-windows"))
        {
            return Err(DeviceFailure::Counters(Failure::Ours(
                "CUDA is not supported on Windows".into(),
            )));
        }
        let text = self.front_end(transcript).map_err(|failure| match failure {
            Failure::Job { status, .. } if status.code() == Some(1) => {
                DeviceFailure::Source(failure)
            }
            _ => DeviceFailure::Counters(failure),
        })?;
        let lowered = without_panics(|| self.lower(&text, &transcript.stderr))
            .map_err(DeviceFailure::Counters)?;
        self.back_end(&lowered.text, ptxas, transcript).map_err(DeviceFailure::Counters)?;
        Ok(lowered.manifest)
    }

    pub fn not_measured(&self, reason: &str) -> Manifest {
        let mut map = self.empty_map();
        let what = self.roles.scope.source.to_string_lossy().into();
        map.not_measured.push(NotMeasured { what, reason: reason.into() });
        Manifest::of_map(&map, self.cc1.raw_version())
    }

    fn empty_map(&self) -> SourceMap {
        let map = SourceMap::empty(self.cc1.target(), self.cc1.wave_size(), self.options.mode);
        SourceMap { build: Some(self.roles.scope.build()), ..map }
    }

    /// Positions match regions with blocks, and sums with those of the plain build.
    fn adds_line_tables(&self) -> bool {
        self.cc1.job.joined("-debug-info-kind=").is_none()
    }

    fn emitting_ir(&self, output: &Path) -> Job {
        Cc1::emitting_ir(self.cc1.job.clone(), output)
            .without(|argument| argument == "-disable-llvm-passes")
            .with(self.adds_line_tables().then_some("-debug-info-kind=line-tables-only"))
    }

    /// The module as soon as clang has placed its counters, so that the hashes are its own.
    fn front_end(&self, transcript: &mut Transcript) -> Result<String, Failure> {
        let output = self.scratch.join("front.ll");
        let job = self.emitting_ir(&output);
        match self.cc1.instrumentation() {
            _ if openmp::is_device(self.cc1.job) => {
                openmp::placed(self.cc1, job, self.scratch, transcript)
            }
            "clang" => {
                // The names of blocks tell operands from statements.
                let job = job.without(|argument| argument == "-discard-value-names");
                transcript.run(&self.roles.mapping_all(job)?.with(["-disable-llvm-passes"]))?;
                Ok(read_text(&output)?)
            }
            "llvm" => after_placing(job, self.scratch, transcript),
            other => Err(Failure::Ours(format!(
                "the instrumentation `{other}` is not supported on GPUs"
            ))),
        }
    }

    fn lower(&self, text: &str, messages: &[u8]) -> Result<Lowered, Failure> {
        // An optimiser needs every function, and `llvm-cov` each that clang has mapped.
        let is_needed = self.own.any || !self.cc1.job.has("-fcoverage-mapping");
        let outside = if is_needed { FileRole::System } else { FileRole::Ignored };
        let options = lanecount_llvm::Options {
            unit_id: self.unit_id,
            target: self.cc1.target(),
            wave_size: self.cc1.wave_size(),
            raw_version: self.cc1.raw_version(),
            detail: self.options.detail,
            wants_uniform: is_needed,
            sample_bits: self.own.sample_bits.or(self.options.sample_bits).unwrap_or(0),
            survive_crash: self.options.survive_crash,
            relocatable: self.cc1.job.has("-fgpu-rdc") || openmp::is_device(self.cc1.job),
            device_only: self.device_only,
            drop_debug_info: self.adds_line_tables(),
            outline: &self.outline(messages)?,
            build: &|| self.roles.scope.build(),
            role_of: &|path| self.roles.of(path, outside),
        };
        if self.options.lowering == Lowering::Plain {
            return Ok(Lowered::plain(text, &options)?);
        }
        let (marked, with_markers) = Marked::new(text, &options)?;
        let mut optimised = self.optimise("marked", &with_markers)?;
        if self.keeps_order() && fusion::has_choices(&optimised)? {
            optimised = fusion::restore_order(&optimised, &self.optimised_plain(text)?)?;
        }
        Ok(marked.lower(&optimised)?)
    }

    /// In profile mode, passes that the plain build lacks have run before we have the module.
    fn optimised_plain(&self, text: &str) -> Result<String, Failure> {
        if self.cc1.instrumentation() != "llvm" || openmp::is_device(self.cc1.job) {
            return self.optimise("plain", &fusion::without_counters(text)?);
        }
        let output = self.scratch.join("plain.optimised.ll");
        run_quietly(&without_instrumentation(self.emitting_ir(&output)))?;
        Ok(read_text(&output)?)
    }

    fn optimise(&self, name: &str, text: &str) -> Result<String, Failure> {
        let [input, output] =
            ["ll", "optimised.ll"].map(|it| self.scratch.join(format!("{name}.{it}")));
        fs_err::write(&input, text)?;
        run_quietly(&Cc1::emitting_ir(self.cc1.reading_ir(&input), &output))?;
        Ok(read_text(&output)?)
    }

    fn keeps_order(&self) -> bool {
        self.options.lowering != Lowering::Plain && release(self.cc1.job) >= Some(22)
    }

    /// Clang maps every unused function but the templates that were never instantiated.
    fn outline(&self, messages: &[u8]) -> Result<SourceMap, Failure> {
        let mut map = SourceMap::empty(self.cc1.target(), self.cc1.wave_size(), Mode::Coverage);
        super::mcdc::note(&mut map, self.cc1.job, &self.roles, messages);
        if self.own.any || !self.cc1.job.has("-fcoverage-mapping") {
            return Ok(map);
        }
        if self.cc1.is_preprocessed() {
            let reason = "clang's coverage cannot map preprocessed source, as under -save-temps";
            return Err(Failure::Ours(reason.into()));
        }
        let options = lanecount_source::Options::device(false, false);
        self.roles.outline(options, self.options.detail, &mut map, self.scratch).map(|()| map)
    }

    fn back_end(
        &self,
        text: &str,
        ptxas: Option<&Job>,
        transcript: &mut Transcript,
    ) -> Result<(), Failure> {
        let input = self.scratch.join("lowered.ll");
        self.cc1.write_ir(text, &input)?;
        let is_optimised = self.cc1.job.joined("-O").is_some_and(|level| level != "0");
        let level = (!self.cc1.is_nvptx() && !is_optimised).then_some(super::release::LEAST_LEVEL);
        let keeps_order = KEEP_ORDER.into_iter().filter(|_| self.keeps_order());
        let mut job = self.cc1.reading_ir(&input).with(level).with(keeps_order);
        if !self.cc1.is_nvptx() && self.options.lowering != Lowering::Plain {
            job = job.without(|it| WIDENING.contains(&it)).with(["-fno-unroll-loops"]);
        }
        transcript.run(&job)?;

        let plain_ptx = |path: &Path| {
            run_quietly(&without_instrumentation(self.cc1.job.clone()).with_path("-o", path))
                .map(drop)
        };
        let ptx = Path::new(self.cc1.output);
        let registers = match (ptxas, self.own_ptxas()) {
            (Some(ptxas), _) => {
                registers::assemble(ptxas, ptx, self.scratch, plain_ptx, transcript)?
            }
            (None, Some(ptxas)) => registers::assemble(
                &ptxas,
                ptx,
                self.scratch,
                plain_ptx,
                &mut Transcript::default(),
            )?,
            (None, None) => return Ok(()),
        };
        if self.options.emulate {
            emulate::annotate(ptx, &registers, ptxas.filter(|_| !self.is_packed))?;
        }
        Ok(())
    }

    /// PTX that is the command's result is assembled too, to learn what registers it needs.
    fn own_ptxas(&self) -> Option<Job> {
        let program = self.cc1.cuda_dir()?.join("bin/ptxas");
        let is_ptx_file = self.cc1.job.has("-S")
            && !self.cc1.job.has("-emit-llvm")
            && Path::new(self.cc1.output).is_file();
        let job = Job { program: program.to_string_lossy().into(), arguments: Vec::new() }
            .with(["--gpu-name", self.cc1.target(), self.cc1.output])
            .with(self.cc1.job.has("-fgpu-rdc").then_some("-c"))
            .with_path("--output-file", &self.scratch.join("probe.cubin"));
        (is_ptx_file && program.exists()).then_some(job)
    }
}

/// Runs a job that places counters in the IR, and returns the module as it was right then.
pub fn after_placing(job: Job, scratch: &Path, said: &mut Transcript) -> Result<String, Failure> {
    let dumps = tempfile::tempdir_in(scratch)?;
    let folder = format!("-ir-dump-directory={}", dumps.path().display());
    said.run(&job.with(["-mllvm", PLACING_PASS, "-mllvm", &folder]))?;
    let dump = fs_err::read_dir(dumps.path())?.next();
    let dump = dump.ok_or_else(|| Failure::Ours("the compiler placed no counters".into()))??;
    Ok(read_text(dump.path())?)
}
