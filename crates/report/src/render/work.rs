//! Where the instructions went: the hot lines, and each kernel's share.

use std::cmp::Reverse;

use super::words;
use crate::model::{File, Function, Instance, Report, Tally};

pub const GUESSED_NOTE: &str =
    "Instructions are estimated from the compiler's intermediate code, not from machine code.";

pub struct HotLine<'a> {
    pub file: &'a File,
    pub line: u32,
    pub instructions: u64,
    pub share: f64,
    pub tally: Tally,
    pub function: String,
    pub excerpt: String,
}

pub struct Kernel<'a> {
    pub file: &'a File,
    pub function: &'a Function,
    pub instance: &'a Instance,
    /// Of all kernels' instructions, where those are known.
    pub share: Option<f64>,
}

/// Each line that has instructions, the hottest first.
pub fn ranked_lines(report: &Report) -> Vec<(&File, u32, u64)> {
    let mut lines = Vec::new();
    for file in &report.files {
        lines.extend(file.device.instructions.iter().map(|&(line, count)| (file, line, count)));
    }
    lines.sort_by_key(|it| Reverse(it.2));
    lines
}

pub fn hot_lines(report: &Report, limit: usize) -> Vec<HotLine<'_>> {
    let all = report.instructions() as f64;
    let hottest = ranked_lines(report).into_iter().take(limit);
    hottest
        .map(|(file, line, instructions)| HotLine {
            file,
            line,
            instructions,
            share: instructions as f64 / all,
            tally: file.device.line(line).copied().unwrap_or(Tally::NEVER_COMPILED),
            function: words::function_at(&file.device, line),
            excerpt: words::excerpt(file, line),
        })
        .collect()
}

/// The one with most instructions first, or without those the one that loses most.
pub fn kernels(report: &Report) -> Vec<Kernel<'_>> {
    let mut kernels = Vec::new();
    for file in &report.files {
        for function in &file.device.functions {
            let instances = function.instances.iter().filter(|instance| instance.kernel);
            kernels.extend(instances.map(|instance| Kernel {
                file,
                function,
                instance,
                share: None,
            }));
        }
    }
    let all: f64 = kernels.iter().map(|it| it.instance.instructions as f64).sum();
    for kernel in kernels.iter_mut().filter(|it| it.instance.instructions > 0) {
        kernel.share = Some(kernel.instance.instructions as f64 / all);
    }
    kernels.sort_by_cached_key(|it| {
        Reverse((it.instance.instructions, it.occupancy().map(|occupancy| occupancy.lost)))
    });
    kernels
}

impl Kernel<'_> {
    pub fn occupancy(&self) -> Option<crate::model::Occupancy> {
        self.function.occupancy_with_calls(self.instance)
    }
}

/// To three digits, as `1.23M`, which is all that an estimate is worth.
pub fn rounded(count: u64) -> String {
    let (mut value, mut units) = (count as f64, ["", "k", "M", "G", "T", "P", "E"].as_slice());
    while value >= 999.5 {
        (value, units) = (value / 1000.0, &units[1..]);
    }
    let decimals = match value {
        _ if units[0].is_empty() => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}{}", units[0])
}

#[test]
fn counts_keep_three_digits() {
    let found = [7, 999, 1000, 12_345, 999_499, 999_500, u64::MAX].map(rounded);
    assert_eq!(found, ["7", "999", "1.00k", "12.3k", "999k", "1.00M", "18.4E"]);
}
