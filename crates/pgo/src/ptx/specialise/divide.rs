//! Division by a constant, which `ptxas` would do as it does any other.

use lanecount_counting::fill;
use lanecount_ptx::syntax::{Instruction, Operand};

pub fn by_constant(
    instruction: &Instruction,
    number_of: impl Fn(Operand) -> Option<i64>,
) -> Option<String> {
    let (operation @ ("div" | "rem"), kind @ ("u32" | "s32" | "u64" | "s64")) =
        instruction.opcode.split_once('.')?
    else {
        return None;
    };
    let bits = kind[1..].parse().ok()?;
    let [dividend, divisor] = instruction.operands[..] else { return None };
    let divisor = u64::try_from(number_of(divisor)?).ok().filter(|&divisor| divisor > 1)?;
    let (factor, shift) = reciprocal(divisor, bits);
    Some(fill(
        include_str!("../../../templates/divide.ptx"),
        &[
            ("dividend", &dividend),
            ("divisor", &divisor),
            ("kind", &kind),
            ("bits", &bits),
            ("factor", &factor),
            ("shift", &shift),
            ("operation", &operation),
            ("result", &instruction.result),
        ],
    ))
}

/// `2^bits + factor` is `2^(bits + 1 + shift) / divisor`, rounded up.
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let power = divisor.next_power_of_two();
    let factor = (u128::from(power - divisor) << bits).div_ceil(divisor.into());
    (factor as u64, power.ilog2() - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_divides_exactly() {
        let divisors = (2..300).chain([1_000_000_007, (1 << 31) - 1]);
        for (divisor, bits) in divisors.flat_map(|divisor| [(divisor, 32), (divisor, 64)]) {
            let (factor, shift) = reciprocal(divisor, bits);
            let most = u64::MAX >> (64 - bits);
            let last = most / divisor * divisor;
            for dividend in [0, 1, divisor - 1, divisor, most / 2 + 1, last - 1, last, most] {
                let high = ((u128::from(dividend) * u128::from(factor)) >> bits) as u64;
                assert_eq!((high + ((dividend - high) >> 1)) >> shift, dividend / divisor);
            }
        }
    }
}
