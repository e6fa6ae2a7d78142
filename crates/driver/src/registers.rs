//! Keeps counters from making an NVIDIA kernel too large to launch.
//!
//! A block's threads share one register file. A kernel without launch bounds may be launched with
//! as many threads as its plain build allowed, so it is capped at the registers which allow that.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_ptx::Module;

use crate::error::Failure;
use crate::job::Job;
use crate::relocatable::{self, Registers};
use crate::transcript::{Transcript, run_quietly};

/// Each of a multiprocessor's four schedulers has this many registers for each lane.
const SCHEDULER_REGISTERS: u32 = 512;
const GRANULE: u32 = 8;
/// The warps that one scheduler holds of the largest block, and of a full multiprocessor.
const BLOCK_WARPS: u32 = 8;
const RESIDENT_WARPS: u32 = 16;

/// Runs `ptxas`, whose input is `ptx`, capping kernels there as needed. `plain_ptx` writes the
/// uninstrumented build's PTX to a path, and is called only if some function is large.
/// Returns each kernel's registers.
pub fn assemble(
    ptxas: &Job,
    ptx: &Path,
    scratch: &Path,
    plain_ptx: impl FnOnce(&Path) -> Result<(), Failure>,
    transcript: &mut Transcript,
) -> Result<BTreeMap<String, u32>, Failure> {
    let (mut used, mut messages) = registers_used(ptxas)?;
    let text = fs_err::read_to_string(ptx)?;
    let warps = warps_to_keep(&text);
    let assemble_plain = || {
        let plain = scratch.join("plain.ptx");
        plain_ptx(&plain)?;
        let on_plain = ptxas
            .clone()
            .without(|argument| ptx == Path::new(argument))
            .with([plain.to_string_lossy()])
            .with_path("--output-file", &scratch.join("plain.cubin"));
        registers_used(&on_plain).map(|(used, _)| (used, on_plain))
    };

    let is_relocatable = ptxas.has("-c") || ptxas.has("--compile-only");
    let module = is_relocatable.then(|| Module::parse(&text)).transpose()?;
    let capped = if let Some(module) = module.filter(Module::can_limit_functions) {
        let plain = || Registers::written_by(&assemble_plain()?.1);
        let used = Registers::written_by(ptxas)?;
        let limits = relocatable::limits(&module, &used, plain, |plain| limit(plain, warps))?;
        (!limits.is_empty()).then(|| module.with_limits(&limits))
    } else {
        cap_large_kernels(text, &used, || Ok(assemble_plain()?.0), warps)?
    };
    if let Some(text) = capped {
        fs_err::write(ptx, text)?;
        (used, messages) = registers_used(ptxas)?;
    }
    transcript.stderr.extend(messages.bytes());
    Ok(used)
}

fn warps_to_keep(ptx: &str) -> u32 {
    // A cooperative launch, whose kernel reads this register, needs all its blocks resident at once.
    if ptx.contains("%envreg") { RESIDENT_WARPS } else { BLOCK_WARPS }
}

/// `None` if no kernel needs a cap.
fn cap_large_kernels(
    mut text: String,
    used: &BTreeMap<String, u32>,
    plain_used: impl FnOnce() -> Result<BTreeMap<String, u32>, Failure>,
    warps: u32,
) -> Result<Option<String>, Failure> {
    let large: Vec<(&String, &u32)> = used
        .iter()
        .filter(|(kernel, used)| {
            **used > SCHEDULER_REGISTERS / warps && body_start(&text, kernel).is_some()
        })
        .collect();

    let mut any_capped = false;
    if !large.is_empty() {
        let plain_used = plain_used()?;
        for (kernel, &used) in large {
            let limit = plain_used.get(kernel).map(|&plain| limit(plain, warps));
            if let Some((limit, at)) =
                limit.filter(|&limit| used > limit).zip(body_start(&text, kernel))
            {
                text.insert_str(at, &format!(".maxnreg {limit}\n"));
                any_capped = true;
            }
        }
    }
    Ok(any_capped.then_some(text))
}

/// Caps these kernels, unless they have bounds already. No cap makes a launch fail that worked: the
/// largest block always fits it, and a module with cooperative kernels is left alone.
pub fn cap<'a>(ptx: &Path, caps: impl Iterator<Item = (&'a str, u8)>) -> Result<(), Failure> {
    let mut text = fs_err::read_to_string(ptx)?;
    for (kernel, cap) in caps {
        if let Some(at) = body_start(&text, kernel).filter(|_| !text.contains("%envreg")) {
            let cap = u32::from(cap).min(SCHEDULER_REGISTERS / BLOCK_WARPS);
            text.insert_str(at, &format!(".maxnreg {cap}\n"));
        }
    }
    Ok(fs_err::write(ptx, text)?)
}

/// Caps PTX that the program assembles itself, given each kernel's registers with counters and
/// without. Blocks are large if just two fill a multiprocessor. `None` if no kernel needs a cap.
pub fn fit(
    ptx: String,
    used: &BTreeMap<String, u32>,
    plain: BTreeMap<String, u32>,
    in_large_blocks: bool,
) -> Option<String> {
    // One granule too many costs such blocks half of a multiprocessor, and shedding it costs less.
    // Shedding two was slower than the loss.
    let is_near = |&used: &u32| used <= SCHEDULER_REGISTERS / RESIDENT_WARPS + GRANULE;
    let keeps_all = in_large_blocks && used.values().all(is_near);
    let warps = if keeps_all { RESIDENT_WARPS } else { warps_to_keep(&ptx) };
    cap_large_kernels(ptx, used, || Ok(plain), warps).ok()?
}

/// The names of a module's kernels.
pub fn kernels(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split(".entry ").skip(1).filter_map(|rest| rest.split(['(', ' ', '\n']).next())
}

/// The most registers with which as many warps fit as with `plain`, up to `wanted_warps`.
fn limit(plain: u32, wanted_warps: u32) -> u32 {
    let warps = (SCHEDULER_REGISTERS / plain.max(1).next_multiple_of(GRANULE)).min(wanted_warps);
    SCHEDULER_REGISTERS / warps / GRANULE * GRANULE
}

/// Each kernel's registers, and the messages that the job prints when it is not asked for those.
fn registers_used(ptxas: &Job) -> Result<(BTreeMap<String, u32>, String), Failure> {
    let is_verbose = ptxas.has("-v") || ptxas.has("--verbose");
    let output = run_quietly(&ptxas.clone().with((!is_verbose).then_some("-v")))?;
    let mut used = BTreeMap::new();
    let mut messages = String::new();
    let mut kernel = None;
    for line in String::from_utf8_lossy(&output.stderr).split_inclusive('\n') {
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            kernel = rest.split('\'').next().map(String::from);
        } else if let Some((_, rest)) = line.split_once(": Used ") {
            used.extend(
                kernel.take().zip(rest.split(' ').next().and_then(|count| count.parse().ok())),
            );
        }
        if is_verbose || !(line.starts_with("ptxas info") || line.contains(" bytes stack frame,")) {
            messages += line;
        }
    }
    Ok((used, messages))
}

/// Where a directive for `kernel` can go, unless it has bounds already, which `ptxas` keeps.
fn body_start(ptx: &str, kernel: &str) -> Option<usize> {
    let name = format!(".entry {kernel}");
    let mentions = ptx.match_indices(&name).map(|(at, _)| at + name.len());
    let mut headers = mentions.filter(|&at| ptx[at..].starts_with(['(', ' ', '\n']));
    let (start, end) = headers.find_map(|start| {
        let end = start + ptx[start..].find(['{', ';'])?;
        ptx[end..].starts_with('{').then_some((start, end))
    })?;
    let has_bounds =
        [".maxnreg", ".maxntid", ".reqntid"].iter().any(|bound| ptx[start..end].contains(bound));
    (!has_bounds).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of NVIDIA's occupancy rules: 65,536 registers, given out in 256s.
    #[test]
    fn the_limit_keeps_the_largest_block() {
        for (plain, expected) in
            [(20, 64), (64, 64), (65, 72), (81, 96), (100, 128), (129, 168), (169, 256)]
        {
            assert_eq!(limit(plain, BLOCK_WARPS), expected);
        }
        assert_eq!(limit(30, RESIDENT_WARPS), 32);
    }
}
