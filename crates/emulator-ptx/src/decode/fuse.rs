//! Fuses a multiplication into the additions that use it, where neither names a rounding mode.
//!
//! PTX allows that, and `ptxas` does it. Without it, results would differ from the GPU's in last bits.

use super::body::{Body, Statement};
use super::order::Node;
use super::registers::{Life, lives};
use crate::read::{Instruction, Operand};

/// The modifiers that may fuse, and what they make.
const FUSED: [(&str, &str); 7] = [
    ("f32", "fma.rn.f32"),
    ("ftz.f32", "fma.rn.ftz.f32"),
    ("f64", "fma.rn.f64"),
    ("f16", "fma.rn.f16"),
    ("f16x2", "fma.rn.f16x2"),
    ("bf16", "fma.rn.bf16"),
    ("bf16x2", "fma.rn.bf16x2"),
];

pub fn fuse(body: &mut Body, nodes: &[Node]) {
    let lives = lives(body, nodes);
    // Of two products in one sum, `ptxas` fuses the left.
    for only_left in [true, false] {
        fuse_some(body, &lives, only_left);
    }
}

fn fuse_some(body: &mut Body, lives: &[Life], only_left: bool) {
    for at in 0..body.statements.len() {
        let Instruction { opcode, ref operands, .. } = body.statements[at].instruction;
        let kind =
            FUSED.iter().find(|(modifiers, _)| opcode.strip_prefix("mul.") == Some(modifiers));
        if let (Some(&kind), &[Operand::Register(product), ref a, ref b]) = (kind, &operands[..])
            && let Life::InBlock { last, .. } = lives[product]
        {
            let factors = [a.clone(), b.clone()];
            let later = &mut body.statements[at + 1..=last];
            let is_right = |it: &Statement| {
                it.instruction.operands.get(2..).is_some_and(|rest| mentions(rest, product))
            };
            if only_left && later.iter().any(is_right) {
                continue;
            }
            for (index, fused) in fused_uses(later, product, &factors, kind).unwrap_or_default() {
                later[index].instruction = fused;
            }
        }
    }
}

fn mentions(operands: &[Operand], register: usize) -> bool {
    let mut is_found = false;
    operands.iter().for_each(|it| it.each_register(&mut |other| is_found |= other == register));
    is_found
}

/// `None` unless every use can take the factors in place of their product.
fn fused_uses<'a>(
    later: &[Statement<'a>],
    product: usize,
    factors: &[Operand<'a>; 2],
    (modifiers, opcode): (&str, &'static str),
) -> Option<Vec<(usize, Instruction<'a>)>> {
    let (mut fused, mut are_intact) = (Vec::new(), !mentions(factors, product));
    for (index, Statement { instruction, .. }) in later.iter().enumerate() {
        if mentions(&instruction.operands, product) {
            let (operation, rest) = instruction.opcode.split_once('.')?;
            let [target, left, right] = &instruction.operands[..] else { return None };
            let is_product = |it: &Operand| mentions(std::slice::from_ref(it), product);
            let can_fuse = matches!(operation, "add" | "sub") && rest == modifiers && are_intact;
            if !can_fuse || is_product(target) || is_product(left) == is_product(right) {
                return None;
            }
            let signed = |it: &Operand<'a>| match operation {
                "sub" => Operand::Negated(Box::new(it.clone())),
                _ => it.clone(),
            };
            let [a, b] = factors.clone();
            let operands = match is_product(left) {
                true => vec![target.clone(), a, b, signed(right)],
                false => vec![target.clone(), signed(&a), b, left.clone()],
            };
            fused.push((index, Instruction { opcode, operands, guard: instruction.guard.clone() }));
        }
        let first = instruction.operands.first().filter(|_| instruction.operation() != "st");
        first.inspect(|it| {
            it.each_register(&mut |written| are_intact &= !mentions(factors, written))
        });
    }
    Some(fused)
}
