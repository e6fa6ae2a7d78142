//! Division of 64 bits by a constant, for which `ptxas` would call a long routine.

use lanecount_lowering::fill;

use super::access::Value;
use super::constants::Formula;

pub fn by_constant(formula: &Formula, number_of: impl Fn(Value) -> Option<i64>) -> Option<String> {
    let (operation @ ("div" | "rem"), kind @ ("u64" | "s64")) = formula.opcode.split_once('.')?
    else {
        return None;
    };
    let [dividend, divisor] = formula.operands[..] else { return None };
    let divisor = u64::try_from(number_of(divisor)?).ok().filter(|&divisor| divisor > 1)?;
    let (factor, shift) = reciprocal(divisor);
    Some(fill(
        include_str!("../../templates/divide.ptx"),
        &[
            ("dividend", &dividend),
            ("divisor", &divisor),
            ("kind", &kind),
            ("factor", &factor),
            ("shift", &shift),
            ("operation", &operation),
            ("result", &formula.result),
        ],
    ))
}

/// `2^64 + factor` is `2^(65 + shift) / divisor`, rounded up.
fn reciprocal(divisor: u64) -> (u64, u32) {
    let power = divisor.next_power_of_two();
    let factor = (u128::from(power - divisor) << 64).div_ceil(divisor.into());
    (factor as u64, power.ilog2() - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_divides_exactly() {
        for divisor in (2..300).chain([1_000_000_007, (1 << 31) - 1]) {
            let (factor, shift) = reciprocal(divisor);
            let last = u64::MAX / divisor * divisor;
            for dividend in [0, 1, divisor - 1, divisor, 1 << 63, last - 1, last, u64::MAX] {
                let high = ((u128::from(dividend) * u128::from(factor)) >> 64) as u64;
                assert_eq!((high + ((dividend - high) >> 1)) >> shift, dividend / divisor);
            }
        }
    }
}
