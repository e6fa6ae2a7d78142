//! Floating-point arithmetic on constants. `ptxas` would leave divisions and roots to every thread.

use lanecount_ptx::syntax::{Instruction, Operand};

/// The bits of a number as compilers write it.
pub fn literal(value: Operand) -> Option<u64> {
    match value.text.split_at_checked(2) {
        Some(("0f" | "0d", digits)) if !value.is_negative => u64::from_str_radix(digits, 16).ok(),
        // Inline assembly may have octal numbers.
        Some((start, _)) if start.starts_with('0') => None,
        _ => value.number().map(|number| number as u64),
    }
}

/// A `double` is so much wider than a `float` that rounding to both in turn loses nothing here.
/// Subnormal numbers, infinities and NaNs are left to the GPU.
pub fn float<'a>(
    instruction: &Instruction<'a>,
    bits_of: impl Fn(Operand<'a>) -> Option<u64>,
    number_of: impl Fn(Operand<'a>) -> Option<i64>,
) -> Option<u64> {
    let parts: Vec<&str> = instruction.opcode.split('.').filter(|&part| part != "rn").collect();
    let read = |kind: &str, value: Operand<'a>| match kind {
        "s32" | "s64" => Some(number_of(value)? as f64),
        "u32" | "u64" => Some(number_of(value).filter(|&number| number >= 0)? as f64),
        _ => decode(kind, operand_bits(kind, value, &bits_of)?),
    };
    let (kind, result) = match (&parts[..], &instruction.operands[..]) {
        (["mov", "b32" | "b64"], &[a]) => return bits_of(a),
        (&["cvt", to, from], &[a]) => (to, read(from, a)?),
        (&[operation, kind], &[a]) => match (operation, read(kind, a)?) {
            ("mov", a) => (kind, a),
            ("neg", a) => (kind, -a),
            ("rcp", a) => (kind, 1.0 / a),
            ("sqrt", a) => (kind, a.sqrt()),
            _ => return None,
        },
        (&[operation, kind], &[a, b]) => match (operation, read(kind, a)?, read(kind, b)?) {
            ("add", a, b) => (kind, a + b),
            ("sub", a, b) => (kind, a - b),
            ("mul", a, b) => (kind, a * b),
            ("div", a, b) => (kind, a / b),
            _ => return None,
        },
        _ => return None,
    };
    encode(kind, result)
}

/// The product with the reciprocal is the same number. With `.rn` it is never fused with a sum.
pub fn by_power_of_two<'a>(
    instruction: &Instruction<'a>,
    bits_of: impl Fn(Operand<'a>) -> Option<u64>,
) -> Option<String> {
    const FRACTION: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;
    let kind = instruction.opcode.strip_prefix("div.rn.")?;
    let [dividend, divisor] = instruction.operands[..] else { return None };
    let divisor = decode(kind, operand_bits(kind, divisor, bits_of)?)?;
    let factor = encode(kind, 1.0 / divisor).filter(|_| divisor.to_bits() & FRACTION == 0)?;
    let factor = if kind == "f32" { format!("0f{factor:08X}") } else { format!("0d{factor:016X}") };
    Some(format!("mul.rn.{kind} {}, {dividend}, {factor};", instruction.result))
}

/// A literal of another type would be converted, so its bits say nothing.
fn operand_bits<'a>(
    kind: &str,
    value: Operand<'a>,
    bits_of: impl Fn(Operand<'a>) -> Option<u64>,
) -> Option<u64> {
    let own = if kind == "f32" { "0f" } else { "0d" };
    bits_of(value).filter(|_| value.text.starts_with('%') || value.text.starts_with(own))
}

fn decode(kind: &str, bits: u64) -> Option<f64> {
    match kind {
        "f32" => Some(f32::from_bits(bits as u32))
            .filter(|it| it.is_normal() || *it == 0.0)
            .map(f64::from),
        "f64" => Some(f64::from_bits(bits)).filter(|it| it.is_normal() || *it == 0.0),
        _ => None,
    }
}

fn encode(kind: &str, number: f64) -> Option<u64> {
    let bits = if kind == "f32" { (number as f32).to_bits().into() } else { number.to_bits() };
    decode(kind, bits).map(|_| bits)
}
