//! The host's half of a unit: the descriptor's registration, and the manifests.

use std::io::Write;
use std::path::Path;

use lanecount_counting::fill;
use lanecount_profile::device::Manifest;
use lanecount_ptx::descriptor_symbol;

use super::script::{Script, Step};
use crate::error::Failure;
use crate::host_unit;

/// Adds the descriptor to the preprocessed source that `step` reads, so that nvcc registers it.
pub fn declare_descriptor(script: &Script, step: &Step, unit_id: u64) -> Result<(), Failure> {
    let template = include_str!("../../templates/nvcc_descriptor.cu");
    append(script.own_input(step)?, &fill(template, &[("name", &descriptor_symbol(unit_id))]))
}

/// What to append to the host's half. `unit_id` is `None` for a unit without counters.
pub fn manifests(unit_id: Option<u64>, manifests: &[Manifest]) -> String {
    let header = host_unit::header(unit_id.map(descriptor_symbol).as_deref(), manifests);
    fill(include_str!("../../templates/nvcc_host_half.cpp"), &[("header", &header)])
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
