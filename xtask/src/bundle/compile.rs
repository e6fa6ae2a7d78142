//! Builds each program in each variant, in parallel, keeping what is still current.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};
use lanecount_testkit::{cuda_clang_for, cuda_dir};
use serde::Serialize;

use super::copy_stripped;
use super::program::Program;
use super::variant::Variant;

pub const CUDA_RUNTIME: &str = "libcudart.so.13";

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolchain {
    Clang,
    Nvcc,
}

impl Toolchain {
    /// The compiler with the flags that go before the sources, and the flags that go last.
    fn words(self, arch: &str) -> (Vec<String>, Vec<String>) {
        let libraries = format!("-L{}", cuda_dir().join("lib").display());
        let runtime = format!("-l:{CUDA_RUNTIME}");
        match self {
            Self::Clang => {
                let clang = cuda_clang_for(arch);
                (
                    [vec![clang.program.display().to_string()], clang.compile].concat(),
                    vec![libraries, runtime, "-Wl,-rpath,$ORIGIN".into()],
                )
            }
            Self::Nvcc => (
                vec![cuda_dir().join("bin/nvcc").display().to_string(), format!("-arch={arch}")],
                vec!["-cudart=none".into(), libraries, runtime, "-Xlinker=-rpath=$ORIGIN".into()],
            ),
        }
    }
}

pub struct Builder<'a> {
    pub toolchain: Toolchain,
    pub arch: &'a str,
    pub lanecount: &'a Path,
    /// Keeps builds from one bundle to the next.
    pub cache: PathBuf,
    pub out: PathBuf,
}

impl Builder<'_> {
    /// Returns the builds that failed. The others are in `out`, as `PROGRAM.VARIANT`.
    pub fn build_all(&self, programs: &[Program], variants: &[Variant]) -> Result<Vec<String>> {
        fs_err::create_dir_all(&self.cache)?;
        let lanecount_hash = hash(fs_err::read(self.lanecount)?);
        let jobs = programs.iter().flat_map(|program| variants.iter().map(move |v| (program, v)));
        let jobs = Mutex::new(jobs);
        let next_job = || jobs.lock().expect("taking a job cannot panic").next();
        let work = || {
            let mut failed = Vec::new();
            while let Some((program, variant)) = next_job() {
                let name = format!("{}.{}", program.name, variant.name);
                if let Err(error) = self.build(program, variant, &name, lanecount_hash) {
                    eprintln!("error: {name}: {error:#}");
                    failed.push(name);
                }
            }
            failed
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Ok(thread::scope(|scope| {
            let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|w| w.join().expect("a worker panicked")).collect()
        }))
    }

    fn build(
        &self,
        program: &Program,
        variant: &Variant,
        name: &str,
        lanecount_hash: u64,
    ) -> Result<()> {
        let built = self.cache.join(name);
        let stamp_file = self.cache.join(format!("{name}.stamp"));
        let mut command = self.command(program, variant, &built);
        let tools = (format!("{command:?}"), variant.options.map(|_| lanecount_hash));
        let stamp = source_hash(program)?.map(|sources| hash((tools, sources)).to_string());

        if stamp.is_none() || !built.exists() || fs_err::read_to_string(&stamp_file).ok() != stamp {
            eprintln!("building {name}");
            fs_err::write(&stamp_file, "")?;
            let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
            std::io::stderr().write_all(&[output.stdout, output.stderr].concat())?;
            ensure!(output.status.success(), "{command:?} failed: {}", output.status);
            fs_err::write(&stamp_file, stamp.unwrap_or_default())?;
        }
        copy_stripped(&built, &self.out.join(name))
    }

    fn command(&self, program: &Program, variant: &Variant, output: &Path) -> Command {
        let (compiler, link) = self.toolchain.words(self.arch);
        let mut command = match variant.options {
            Some(options) => {
                let mut wrapper = Command::new(self.lanecount);
                wrapper.arg("cc").args(options.split(' ')).arg(&compiler[0]);
                wrapper
            }
            None => Command::new(&compiler[0]),
        };
        command.current_dir(&program.folder).args(&compiler[1..]).arg("-O3");
        command.args(&program.sources).args(&program.flags).arg("-o").arg(output).args(link);
        command
    }
}

/// `None` for a listed program, whose headers are unknown: it is always built again.
fn source_hash(program: &Program) -> Result<Option<u64>> {
    if !program.has_harness {
        return Ok(None);
    }
    let headers = ["gpu.h", "harness.h"].map(PathBuf::from);
    let files = program.sources.iter().chain(&headers);
    let texts: Result<Vec<_>, _> = files.map(|f| fs_err::read(program.folder.join(f))).collect();
    Ok(Some(hash(texts?)))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
