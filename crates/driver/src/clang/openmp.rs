//! OpenMP offload. Clang turns a unit into the host's IR, then compiles each device's code with that
//! at hand, and only then makes the host's object.

use std::path::{Path, PathBuf};

use super::cc1::{Cc1, is_for_gpu, without_instrumentation};
use super::device::after_placing;
use super::flags::NO_VALUES;
use crate::error::Failure;
use crate::job::Job;
use crate::read_text;
use crate::transcript::{Transcript, run_quietly};

pub fn is_device(job: &Job) -> bool {
    job.has("-fopenmp-is-target-device")
}

/// The host's IR that a device job reads.
pub fn host_ir(job: &Job) -> Option<&str> {
    job.value("-fopenmp-host-ir-file-path")
}

/// Whether the job's unit is offloaded to GPUs alone. Its descriptor must exist on every device.
pub fn is_countable(job: &Job, all: &[Job]) -> bool {
    let mut targets = all.iter().filter(|other| is_device(other) && host_ir(other) == host_ir(job));
    is_device(job) && targets.all(is_for_gpu)
}

/// The device job whose unit `job` turns from the host's IR into code.
pub fn device_of<'a>(job: &Job, all: &'a [Job]) -> Option<Cc1<'a>> {
    let input =
        job.arguments.last().filter(|_| job.has("-cc1") && job.value("-x") == Some("ir"))?;
    all.iter().filter(|device| host_ir(device) == Some(input)).find_map(Cc1::of)
}

/// The module with counters on its blocks. `job` emits textual IR with line tables.
pub fn placed(
    cc1: &Cc1,
    job: Job,
    scratch: &Path,
    said: &mut Transcript,
) -> Result<String, Failure> {
    let job = without_instrumentation(job).without(|word| word == "-discard-value-names");
    let front = front_end(job, scratch, said)?;
    let source = |path: &str| read_text(path).unwrap_or_default();
    let is_for_coverage = cc1.instrumentation() == "clang";
    fs_err::write(
        &front,
        lanecount_llvm::prepare_openmp(&read_text(&front)?, is_for_coverage, source)?,
    )?;
    place(cc1, &front, scratch, said)
}

/// The module with the same counters as [`placed`] gives it, and no other change.
pub fn placed_for_advice(
    cc1: &Cc1,
    scratch: &Path,
    said: &mut Transcript,
) -> Result<String, Failure> {
    place(cc1, &front_end(cc1.job.clone(), scratch, said)?, scratch, said)
}

/// The job that optimises a module whose blocks have the weights that `flags` give them.
pub fn weighted(
    cc1: &Cc1,
    flags: Vec<String>,
    scratch: &Path,
    said: &mut Transcript,
) -> Result<Job, Failure> {
    let (front, output) = (front_end(cc1.job.clone(), scratch, said)?, scratch.join("weighted.ll"));
    // The rest of the job inlines the runtime's call that starts a parallel region. OpenMP's passes
    // would then find none, and leave the kernel one thread.
    let job = unoptimised(cc1, &front, &output).with(flags);
    let job = job.with(["-mllvm", "-print-after=pgo-instr-use"]);
    fs_err::write(&output, after_placing(job, scratch, said)?)?;
    Ok(cc1.reading_ir(&output))
}

fn front_end(job: Job, scratch: &Path, said: &mut Transcript) -> Result<PathBuf, Failure> {
    let front = scratch.join("openmp.ll");
    said.run(&Cc1::emitting_ir(job, &front).with(["-disable-llvm-passes"]))?;
    Ok(front)
}

fn place(
    cc1: &Cc1,
    front: &Path,
    scratch: &Path,
    said: &mut Transcript,
) -> Result<String, Failure> {
    let job = unoptimised(cc1, front, &scratch.join("front.ll"));
    after_placing(job.with(["-fprofile-instrument=llvm"]), scratch, said)
}

/// Counters go in, and weights come back, before any optimisation and in both modes. OpenMP's own
/// passes come first in the optimiser, and change which threads run what.
fn unoptimised(cc1: &Cc1, input: &Path, output: &Path) -> Job {
    let job = Cc1::emitting_ir(cc1.reading_ir(input), output).with(["-O0"]);
    if job.has(NO_VALUES[1]) { job } else { job.with(NO_VALUES) }
}

/// `job`, which makes the host's object, with the unit's `header` linked in. The host's IR was made
/// before the manifests were known.
pub fn with_header(job: &Job, header: &str, scratch: &Path) -> Result<Job, Failure> {
    let (source, bitcode) = (scratch.join("unit.cpp"), scratch.join("unit.bc"));
    fs_err::write(&source, [include_str!("../../templates/openmp_unit.h"), header].concat())?;
    let unwanted = [
        "-std=",
        "-flto",
        "-fembed-",
        "-debug-info-kind",
        "-fopenmp-force-usm",
        "-fsanitize",
        "-fprofile-",
        "-coverage-",
    ];
    let mut side = without_instrumentation(job.clone())
        .without_pairs(&["-x", "-split-dwarf-output", "-serialize-diagnostic-file"])
        .without(|word| unwanted.iter().any(|start| word.starts_with(start)));
    side.arguments.retain(|word| Some(word) != job.arguments.last());
    let side = Cc1::with_ir_as_output(side, &bitcode).without(|word| word == "-emit-llvm");
    run_quietly(&side.with(["-emit-llvm-bc", "-w", "-x", "c++", &source.to_string_lossy()]))?;
    Ok(job.clone().with(["-mlink-bitcode-file", &bitcode.to_string_lossy()]))
}
