//! Keeps counters from making a kernel too large to launch.
//!
//! Only the program can assemble its PTX, so it tells what that took. No kernel is capped
//! beforehand, since `ptxas` spends all the registers that a cap allows.

use std::collections::BTreeMap;

use lanecount_driver::Registers;

/// A line for each function of a cubin: its name and its registers.
pub fn registers_of(cubin: &[u8]) -> String {
    let functions = Registers::read(cubin).into_iter().flat_map(|registers| registers.0);
    functions.map(|(name, registers)| format!("{name} {registers}\n")).collect()
}

/// `request` has three parts between NULs: such lines for the build with counters, those for
/// the plain build, and the PTX of the first. Of a kernel without a line, the worst is assumed.
/// Gives the PTX with caps, if it needs any.
pub fn fit(request: &str, in_large_blocks: bool) -> Option<String> {
    let (used, rest) = request.split_once('\0')?;
    let (plain, ptx) = rest.split_once('\0')?;
    let of_each_kernel = |lines: &str, worst| {
        let known: BTreeMap<_, _> = lines.lines().filter_map(|it| it.split_once(' ')).collect();
        let registers = |kernel| known.get(kernel)?.parse().ok();
        lanecount_driver::kernels(ptx)
            .map(|it| (it.into(), registers(it).unwrap_or(worst)))
            .collect()
    };
    let (used, plain) = (of_each_kernel(used, u32::MAX), of_each_kernel(plain, 0));
    lanecount_driver::fit(ptx.into(), &used, plain, in_large_blocks)
}

#[cfg(test)]
mod tests {
    fn cap(used: &str, plain: &str, in_large_blocks: bool) -> Option<u32> {
        let ptx = super::fit(&format!("{used}\0{plain}\0.entry k()\n{{}}"), in_large_blocks)?;
        ptx.split(".maxnreg ").nth(1)?.lines().next()?.parse().ok()
    }

    /// Of 65,536 registers, a block of 1,024 threads has 64 for each, and one of 512 has 128.
    #[test]
    fn a_kernel_is_capped_only_if_its_largest_block_would_shrink() {
        assert_eq!(cap("k 64", "k 20", false), None);
        assert_eq!(cap("k 65", "k 20", false), Some(64));
        assert_eq!(cap("k 128", "k 100", false), None);
        assert_eq!(cap("k 129", "k 100", false), Some(128));
        assert_eq!(cap("k 128", "", false), Some(64));
        assert_eq!(cap("", "k 20", false), Some(64));
    }

    /// Two blocks of 1,024 threads have 32 for each.
    #[test]
    fn two_large_blocks_are_kept_if_that_sheds_few_registers() {
        assert_eq!(cap("k 40", "k 32", true), Some(32));
        assert_eq!(cap("k 40", "k 32", false), None);
        assert_eq!(cap("k 40", "k 33", true), None);
        assert_eq!(cap("k 41", "k 32", true), None);
        assert_eq!(cap("k 65", "k 32", true), Some(64));
    }
}
