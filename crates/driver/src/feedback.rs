//! What both compilers' routes share of a build with `--use`.

use std::path::Path;

use lanecount_pgo::{AdvisedKernel, symbol_of};

use crate::error::Failure;
use crate::transcript::Transcript;
use crate::{read_text, registers};

/// Gives a compiler's PTX the advice that the compiler had no part in.
pub fn finish_ptx(ptx: &Path, kernels: &[AdvisedKernel]) -> Result<(), Failure> {
    let launches = kernels.iter().filter_map(|it| Some((&*it.symbol, it.launch.as_ref()?)));
    let launches: Vec<_> = launches.collect();
    if !launches.is_empty() {
        fs_err::write(ptx, lanecount_pgo::ptx::specialise(&read_text(ptx)?, &launches)?)?;
    }
    let caps = kernels.iter().filter_map(|it| Some((&*it.symbol, it.advice.registers?)));
    registers::cap(ptx, caps)
}

impl Transcript {
    pub fn warn_stale(&mut self, source: &str, functions: &[String]) {
        for function in functions.iter().map(|name| symbol_of(name)) {
            self.warn(&format!(
                "{source}: {function} has changed since it was profiled, and is built without advice"
            ));
        }
    }

    /// Says so if there are device counts, but only for other targets.
    pub fn warn_of_targets<'a>(&mut self, target: &str, known: impl Iterator<Item = &'a String>) {
        let known: Vec<&str> = known.map(String::as_str).collect();
        if !known.is_empty() && !known.contains(&target) {
            let known = known.join(", ");
            self.warn(&format!("{target} is built without advice: --use has only {known}"));
        }
    }
}
