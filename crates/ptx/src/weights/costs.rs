//! What can be guessed of machine code from PTX alone.

use lanecount_counting::weights::{Comparison, Relation};

use crate::syntax::{Kind, Statement};

/// Of tests that are joined by `and` and `or`.
const DEEPEST_TEST: u32 = 4;

/// About how many machine instructions `ptxas` makes of it, on their usual path.
pub fn instructions(statement: &Statement) -> f64 {
    let has = |modifier: &str| statement.has_modifier(&[modifier]);
    let is_wide = has("s64") || has("u64") || has("b64");
    let is_exact = has("rn") || has("rz") || has("rm") || has("rp");
    match statement.opcode().split('.').next().unwrap_or_default() {
        "mov" if statement.operands().any(|it| it.starts_with('%') && it.contains('.')) => 0.75,
        "mov" | "cvta" | "lanecount" => 0.0,
        "ld" | "st" if has("param") => 0.5,
        "div" | "rem" if is_wide => 70.0,
        "div" | "rem" if !has("f32") && !has("f64") => 22.0,
        "div" | "sqrt" | "rcp" if is_exact && has("f64") => 16.0,
        "div" | "sqrt" | "rcp" if is_exact => 10.0,
        "div" => 2.0,
        "neg" | "abs" if has("f32") || has("f64") => 0.0,
        "cvt" if is_wide && !has("f32") && !has("f64") => 0.5,
        "mul" if has("wide") => 0.5,
        "mul" | "mad" if is_wide => 3.0,
        "add" | "sub" | "shl" | "shr" | "setp" | "selp" if is_wide => 1.5,
        "and" | "or" if has("pred") => 0.0,
        "bra" if statement.guard().is_some() => 1.5,
        "bra" => 0.5,
        _ => 1.0,
    }
}

/// The compiler puts a 64-bit division behind a test for operands that need it, which few do.
pub fn is_rare(statement: &Statement) -> bool {
    matches!(statement.opcode(), "trap" | "div.s64" | "div.u64" | "rem.s64" | "rem.u64")
}

/// For a block whose branch tests for a special value, whether that value takes the branch.
pub fn is_rarely_taken(block: &[Statement]) -> Option<bool> {
    let end = block.iter().rposition(|it| it.kind == Kind::Instruction)?;
    let guard = block[end].guard()?;
    Some(rare_value(&block[..end], guard.predicate, DEEPEST_TEST)? != guard.negated)
}

/// What a predicate is for a special value, after the statements `before`.
fn rare_value(before: &[Statement], predicate: &str, depth: u32) -> Option<bool> {
    let sets =
        |it: &Statement| it.kind == Kind::Instruction && it.written().next() == Some(predicate);
    let at = before.iter().rposition(sets)?;
    let (test, depth) = (&before[at], depth.checked_sub(1)?);
    if let "and.pred" | "or.pred" = test.opcode() {
        let operand = |index| rare_value(&before[..at], test.operands().nth(index)?, depth);
        let (operands, deciding) = ([operand(2), operand(4)], test.opcode() == "or.pred");
        // One operand that nearly always decides is enough, and otherwise both must agree.
        return match operands {
            _ if operands.contains(&Some(!deciding)) => Some(!deciding),
            [Some(_), Some(_)] => Some(deciding),
            _ => None,
        };
    }
    let relation = match test.opcode().strip_prefix("setp.")?.split('.').next()? {
        "eq" | "equ" => Relation::Equal,
        "ne" | "neu" => Relation::Unequal,
        "lt" | "ltu" | "le" | "leu" => Relation::Less,
        "gt" | "gtu" | "ge" | "geu" => Relation::Greater,
        "nan" => Relation::NotANumber,
        _ => return None,
    };
    let is_float = test.opcode().ends_with(".f32") || test.opcode().ends_with(".f64");
    let constant = test.operands().nth(4).and_then(number);
    Comparison { relation, is_float, constant }.rare_outcome()
}

fn number(token: &str) -> Option<f64> {
    match token.split_at_checked(2) {
        Some(("0f", bits)) => Some(f32::from_bits(u32::from_str_radix(bits, 16).ok()?).into()),
        Some(("0d", bits)) => Some(f64::from_bits(u64::from_str_radix(bits, 16).ok()?)),
        _ => token.parse().ok(),
    }
}
