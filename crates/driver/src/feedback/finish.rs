//! Gives a compiler's PTX the advice that the compiler had no part in.

use std::path::Path;

use lanecount_lowering::AdvisedKernel;

use crate::error::Failure;
use crate::{read_text, registers};

pub fn finish_ptx(ptx: &Path, kernels: &[AdvisedKernel]) -> Result<(), Failure> {
    let launches = kernels.iter().filter_map(|it| Some((&*it.symbol, it.launch.as_ref()?)));
    let launches: Vec<_> = launches.collect();
    if !launches.is_empty() {
        fs_err::write(ptx, lanecount_ptx::specialise(&read_text(ptx)?, &launches)?)?;
    }
    let caps = kernels.iter().filter_map(|it| Some((&*it.symbol, it.advice.registers?)));
    registers::cap(ptx, caps)
}
