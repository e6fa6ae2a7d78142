//! The host's half of a unit: the descriptor's registration, the manifests, and gcc's coverage.

use std::io::Write;
use std::path::Path;

use lanecount_lowering::fill;
use lanecount_profile::device::Manifest;
use lanecount_ptx::descriptor_symbol;

use super::script::{Script, Step};
use crate::error::Failure;
use crate::host_unit;
use crate::job::Job;
use crate::transcript::run_quietly;

/// How `cudafe++` starts the body that it gives a device function on the host.
const DUMMY_BODY: &[u8] = b"{int volatile ___ = 1;";
/// How the line starts on which it defines helpers, as if they were on the source's first.
const PRELUDE: &[u8] = b"static char __nv_inited_managed_rt";
const UNUSED: &[u8] = b"__attribute__((unused))";

/// Adds the descriptor to the preprocessed source that `step` reads, so that nvcc registers it.
pub fn declare_descriptor(script: &Script, step: &Step, unit_id: u64) -> Result<(), Failure> {
    let template = include_str!("../../templates/nvcc_descriptor.cu");
    append(script.own_input(step)?, &fill(template, &[("name", &descriptor_symbol(unit_id))]))
}

/// `unit_id` is `None` for a unit without counters.
pub fn add_manifests(
    host_half: &str,
    unit_id: Option<u64>,
    manifests: &[Manifest],
    scratch: &Path,
) -> Result<(), Failure> {
    let header = scratch.join("unit.h");
    let shadow = unit_id.map(descriptor_symbol);
    fs_err::write(&header, host_unit::header(shadow.as_deref(), manifests))?;
    let template = include_str!("../../templates/nvcc_host_half.cpp");
    append(host_half, &fill(template, &[("header", &header.display())]))
}

/// The flags that put manifests without counters into an object.
pub fn including(manifests: &[Manifest], scratch: &Path) -> Result<Vec<String>, Failure> {
    if manifests.is_empty() {
        return Ok(Vec::new());
    }
    let header = scratch.join("unit.h");
    fs_err::write(&header, host_unit::header(None, manifests))?;
    Ok(vec!["-include".into(), header.to_string_lossy().into()])
}

fn append(path: &str, text: &str) -> Result<(), Failure> {
    Ok(fs_err::OpenOptions::new().append(true).open(path)?.write_all(text.as_bytes())?)
}

/// Whether the step's compiler is a gcc with its coverage library.
pub fn has_gcov(step: &Step) -> bool {
    let ask = |question: &str| {
        let job = Job { program: step.job.program.clone(), arguments: vec![question.into()] };
        run_quietly(&job).map(|output| output.stdout).unwrap_or_default()
    };
    // Clang finds gcc's libraries too.
    ask("-print-file-name=libgcov.a").starts_with(b"/") && ask("-print-resource-dir").is_empty()
}

/// gcc's notes and counts go beside the object. If that is temporary, they go beside `result`.
pub fn coverage_flags(step: &Step, source: &str, result: &str, scratch: &Path) -> Vec<String> {
    let mut flags = vec!["--coverage".into()];
    if Path::new(step.output()).starts_with(scratch) {
        let stem = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
        flags.extend(["-dumpdir".into(), format!("{result}-"), "-dumpbase".into(), stem.into()]);
    }
    flags
}

/// Otherwise each device function would be shown as host code that never ran, and nvcc's helpers
/// as the user's code.
pub fn exclude_generated_code(host_half: &str) -> Result<(), Failure> {
    let find = |line: &[u8], text: &[u8]| line.windows(text.len()).rposition(|it| it == text);
    let mut edited = Vec::new();
    for line in fs_err::read(host_half)?.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(PRELUDE) {
            edited.extend(b"# 1 \"<lanecount>.cudafe1.stub.c\"\n");
        }
        let at = find(line, DUMMY_BODY).and_then(|body| find(&line[..body], UNUSED));
        let (before, after) = line.split_at(at.unwrap_or(0));
        edited.extend(before);
        if at.is_some() {
            edited.extend(b"__attribute__((no_profile_instrument_function)) ");
        }
        edited.extend(after);
    }
    Ok(fs_err::write(host_half, edited)?)
}
