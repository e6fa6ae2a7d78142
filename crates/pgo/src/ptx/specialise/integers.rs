//! Integer arithmetic on small numbers, whose results are the same in 32 bits and in 64.

use lanecount_ptx::syntax::{Instruction, Operand};

/// A predicate is 0 or 1.
pub fn fold<'a>(
    instruction: &Instruction<'a>,
    mut number_of: impl FnMut(Operand<'a>) -> Option<i64>,
) -> Option<i64> {
    let parts: Vec<&str> = instruction.opcode.split('.').collect();
    let (&kind, operation) = parts.split_last()?;
    let is_integer = |kind: &str| matches!(kind, "s32" | "u32" | "b32" | "s64" | "u64" | "b64");
    if !is_integer(kind) && kind != "pred" {
        return None;
    }
    let numbers: Vec<i64> =
        instruction.operands.iter().map(|&it| number_of(it)).collect::<Option<_>>()?;
    let is_natural = numbers.iter().all(|&number| number >= 0);
    let result = match (operation, &numbers[..]) {
        (["not"], &[a]) if kind == "pred" => i64::from(a == 0),
        (["mov"], &[a]) => a,
        (["add"], &[a, b]) => a + b,
        (["sub"], &[a, b]) => a - b,
        (["mul", "lo"], &[a, b]) => a * b,
        (["shl"], &[a, b @ 0..31]) => a << b,
        (["setp", "eq"], &[a, b]) => i64::from(a == b),
        (["setp", "ne"], &[a, b]) => i64::from(a != b),
        _ if !is_natural && !kind.starts_with('s') => return None,
        (["cvt", to], &[a]) if is_integer(to) => a,
        (["mul", "wide"], &[a, b]) => a * b,
        (["shr"], &[a, b @ 0..31]) => a >> b,
        (["div"], &[a, b @ (1..)]) => a / b,
        (["rem"], &[a, b @ (1..)]) => a % b,
        (["and"], &[a, b]) => a & b,
        (["setp", "lt"], &[a, b]) => i64::from(a < b),
        (["setp", "le"], &[a, b]) => i64::from(a <= b),
        (["setp", "gt"], &[a, b]) => i64::from(a > b),
        (["setp", "ge"], &[a, b]) => i64::from(a >= b),
        _ => return None,
    };
    i32::try_from(result).ok().map(i64::from)
}
