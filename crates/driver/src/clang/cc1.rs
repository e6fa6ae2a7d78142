//! A job of clang's compiler proper that turns source into code.

use std::path::{Path, PathBuf};

use lanecount_llvm::{Family, fusion};
use lanecount_profile::{indexed, real_path};

use super::openmp;
use crate::error::Failure;
use crate::job::Job;
use crate::transcript::run_quietly;

const ACTIONS: &[&str] = &["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const SOURCE_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "cu", "hip", "cl", "cui", "hipi"];
const SYSTEM_INCLUDES: &[&str] =
    &["-isystem", "-internal-isystem", "-internal-externc-isystem", "-idirafter"];

pub struct Cc1<'a> {
    pub job: &'a Job,
    pub input: &'a str,
    pub output: &'a str,
}

pub fn is_for_gpu(job: &Job) -> bool {
    job.has("-cc1") && job.value("-triple").is_some_and(|triple| Family::of_triple(triple).is_ok())
}

pub fn release(job: &Job) -> Option<u32> {
    job.value("-resource-dir")?.rsplit(['/', '\\']).next()?.split('.').next()?.parse().ok()
}

/// Keeps what uses a profile.
pub fn without_instrumentation(job: Job) -> Job {
    let prefixes = [
        "-fprofile-instrument=",
        "-fprofile-instrument-path=",
        "-fcoverage-mapping",
        "-fcoverage-mcdc",
    ];
    job.without(|argument| prefixes.iter().any(|prefix| argument.starts_with(prefix)))
}

impl<'a> Cc1<'a> {
    pub fn of(job: &'a Job) -> Option<Self> {
        if !job.has("-cc1")
            || !ACTIONS.iter().any(|action| job.has(action))
            || job.value("-x") == Some("ir")
        {
            return None;
        }
        // The driver puts the input after its language. People put it anywhere.
        let is_source = |file: &str| {
            file.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_EXTENSIONS.contains(&ending))
        };
        let after_language =
            job.arguments.windows(3).rev().find(|w| w[0] == "-x" && !w[2].starts_with('-'));
        let by_name = || {
            job.arguments.windows(2).rev().find(|w| w[0] != "-main-file-name" && is_source(&w[1]))
        };
        let input = after_language.or_else(by_name)?.last()?;
        Some(Self { job, input, output: job.value("-o")? })
    }

    /// Under `-save-temps` the input is made from one that the user's command names.
    pub fn source(&self, given: &'a Job) -> &'a str {
        let name = self.job.value("-main-file-name").filter(|_| self.is_preprocessed());
        let is_named = |word: &&String| name.is_some_and(|name| Path::new(word).ends_with(name));
        given.arguments.iter().find(is_named).map_or(self.input, String::as_str)
    }

    pub fn is_offloaded(&self) -> bool {
        self.job.has("-fcuda-is-device") || openmp::is_device(self.job)
    }

    pub fn is_instrumented(&self) -> bool {
        self.instrumentation() != "none"
    }

    pub fn is_instrumented_hip(&self) -> bool {
        self.is_instrumented() && self.job.value("-x").is_some_and(|it| it.starts_with("hip"))
    }

    /// `clang` for the front end's counters, `llvm` for those in the IR.
    pub fn instrumentation(&self) -> &str {
        self.job.joined("-fprofile-instrument=").unwrap_or("none")
    }

    /// The same for the jobs of the host and of each target that compile one source.
    pub fn unit(&self) -> (Option<&str>, Option<&str>) {
        if openmp::is_device(self.job) {
            return (None, Some(self.input));
        }
        (self.job.joined("-cuid="), self.job.value("-main-file-name"))
    }

    pub fn is_host_of(&self, device: &Self) -> bool {
        !is_for_gpu(self.job) && self.unit() == device.unit()
    }

    pub fn is_nvptx(&self) -> bool {
        self.job.value("-triple").is_some_and(|triple| triple.starts_with("nvptx"))
    }

    pub fn target(&self) -> &str {
        self.job.value("-target-cpu").unwrap_or(if self.is_nvptx() { "nvptx" } else { "amdgpu" })
    }

    pub fn wave_size(&self) -> u32 {
        let chosen = self
            .job
            .values("-target-feature")
            .filter_map(|feature| feature.strip_prefix("+wavefrontsize"))
            .last();
        let is_narrow = self.is_nvptx() || self.target().starts_with("gfx1");
        chosen.and_then(|size| size.parse().ok()).unwrap_or(if is_narrow { 32 } else { 64 })
    }

    /// The one that this clang's own `llvm-profdata` reads.
    pub fn raw_version(&self) -> u32 {
        if release(self.job).is_some_and(|release| release >= 23) { 11 } else { 10 }
    }

    /// The newest that it reads.
    pub fn indexed_version(job: &Job) -> indexed::Version {
        match release(job) {
            Some(23..) => indexed::Version::V14,
            Some(22) | None => indexed::Version::V13,
            Some(19..) => indexed::Version::V12,
            Some(_) => indexed::Version::V11,
        }
    }

    pub fn cuda_dir(&self) -> Option<&Path> {
        let libdevice = self
            .job
            .values("-mlink-builtin-bitcode")
            .find(|file| file.contains("nvvm/libdevice"))?;
        Path::new(libdevice).ancestors().nth(3)
    }

    /// Where system and toolkit headers are. The toolkits' count also when `-I` names them.
    pub fn system_dirs(&self) -> Vec<PathBuf> {
        let system =
            SYSTEM_INCLUDES.iter().flat_map(|flag| self.job.values(flag)).map(PathBuf::from);
        let cuda = self
            .cuda_dir()
            .into_iter()
            .flat_map(|cuda| [cuda.join("include"), cuda.join("targets")]);
        let hip = self
            .job
            .values("-I")
            .map(|folder| Path::new(folder).join("hip"))
            .filter(|hip| hip.join("hip_runtime.h").exists());
        system.chain(cuda).chain(hip).filter(|folder| folder.exists()).map(real_path).collect()
    }

    pub fn is_preprocessed(&self) -> bool {
        self.job.value("-x").is_some_and(|language| language.ends_with("cpp-output"))
    }

    pub fn preprocess(&self, scratch: &Path) -> Result<Vec<u8>, Failure> {
        let output = scratch.join("preprocessed");
        let job =
            self.job.clone().without_pairs(&["-dependency-file", "-serialize-diagnostic-file"]);
        let job = job.without(|argument| ACTIONS.contains(&argument));
        run_quietly(&job.with(["-E"]).with_path("-o", &output))?;
        Ok(fs_err::read(output)?)
    }

    /// This job with textual IR as its result.
    pub fn emitting_ir(job: Job, output: &Path) -> Job {
        Self::with_ir_as_output(job.without(|argument| argument.starts_with("-flto")), output)
    }

    /// The same for a job that runs no passes, and so may keep what its front end does for LTO.
    pub fn with_ir_as_output(job: Job, output: &Path) -> Job {
        let is_replaced =
            |argument: &str| ACTIONS.contains(&argument) || argument == "-emit-llvm-uselists";
        job.without(is_replaced).with(["-emit-llvm"]).with_path("-o", output)
    }

    /// Writes a module for [`Self::reading_ir`], with what the source's language allowed it.
    pub fn write_ir(&self, text: &str, path: &Path) -> Result<(), Failure> {
        let is_cuda = self.job.value("-x").is_some_and(|language| language.starts_with("cuda"));
        match self.job.joined("-ffp-contract=").map_or(is_cuda, |it| it == "fast") {
            true => Ok(fs_err::write(path, fusion::allow_fusion(text)?)?),
            false => Ok(fs_err::write(path, text)?),
        }
    }

    /// This job for IR whose counters are ours by now.
    pub fn reading_ir(&self, input: &Path) -> Job {
        without_instrumentation(self.with_ir_as_input(input))
            .without(|argument| argument.starts_with("-fprofile-instrument-use"))
    }

    /// This job with textual IR, in which the device libraries are linked already, as its input.
    /// The source's warnings have been given by then.
    pub fn with_ir_as_input(&self, input: &Path) -> Job {
        let mut job = self.job.clone();
        if let Some(index) = job.arguments.iter().rposition(|argument| argument == self.input) {
            job.arguments.remove(index);
        }
        job.without_pairs(&[
            "-x",
            "-mlink-builtin-bitcode",
            "-mlink-bitcode-file",
            "-serialize-diagnostic-file",
        ])
        .without(|argument| {
            matches!(
                argument,
                "-discard-value-names" | "-disable-llvm-passes" | "-disable-llvm-verifier"
            )
        })
        .with(["-w", "-x", "ir", &input.to_string_lossy()])
    }
}
