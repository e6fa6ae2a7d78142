//! A unit's host code in coverage mode: clang places the counters, we make them exact, clang goes on.

use std::path::Path;

use lanecount_llvm::FileRole;
use lanecount_profile::device::{Detail, Mode, NotMeasured, SourceMap};
use lanecount_source::Language;

use super::cc1::Cc1;
use super::files::Roles;
use super::mcdc;
use crate::error::Failure;
use crate::job::Job;
use crate::read_text;
use crate::transcript::Transcript;

/// Whether we can take over this job's counters. Modules need the one job that clang planned.
pub fn is_countable(job: &Job) -> bool {
    let is_elf = job.value("-triple").is_some_and(|triple| triple.contains("-linux"));
    let needs_one_job = |word: &String| word.starts_with("-fmodule");
    is_elf
        && job.has("-fcoverage-mapping")
        && !job.arguments.iter().any(needs_one_job)
        && Cc1::of(job).is_some_and(|cc1| !cc1.is_preprocessed())
}

pub fn compile(
    cc1: &Cc1,
    roles: &Roles,
    gaps: Vec<NotMeasured>,
    wants_mcdc: bool,
    scratch: &Path,
) -> Result<Transcript, Failure> {
    let (mut transcript, path) = (Transcript::default(), scratch.join("host.ll"));
    // The second job embeds the device's code, which must happen once.
    let front = cc1.job.clone().without(|word| word.starts_with("-fembed-offload-object"));
    let front = mcdc::asking(Cc1::with_ir_as_output(front, &path), wants_mcdc);
    let front = roles.mapping_all(front)?.with(["-disable-llvm-passes"]);
    transcript.run(&front)?;

    let mut outline =
        SourceMap { not_measured: gaps, ..SourceMap::empty(SourceMap::HOST, 1, Mode::Coverage) };
    roles.outline(
        lanecount_source::Options::host(Language::Cuda),
        Detail::Lanes,
        &mut outline,
        scratch,
    )?;
    mcdc::note(&mut outline, &front, roles, &transcript.stderr);
    let options = lanecount_llvm::Options {
        unit_id: 0,
        target: SourceMap::HOST,
        wave_size: 1,
        raw_version: cc1.raw_version(),
        detail: Detail::Lanes,
        wants_uniform: false,
        sample_bits: 0,
        survive_crash: false,
        relocatable: false,
        device_only: false,
        drop_debug_info: false,
        outline: &outline,
        build: &|| roles.scope.build(),
        role_of: &|path| roles.of(path, FileRole::Ignored),
    };
    fs_err::write(&path, lanecount_llvm::count_host(&read_text(&path)?, &options)?)?;
    // LLVM's bitmaps are shared by all threads. So they are written only where a bit is new.
    transcript
        .run(&cc1.with_ir_as_input(&path).with(wants_mcdc.then_some("-fprofile-update=atomic")))?;
    Ok(transcript)
}
