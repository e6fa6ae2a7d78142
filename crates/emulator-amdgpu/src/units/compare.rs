//! Comparisons. Decoding takes the condition out of the name: `v_cmp_lt_f32` is `v_cmp_f32`.

use super::Table;
use super::scalar::in_place;
use crate::isa::Instruction;
use crate::machine::{Bus, Half, HalfBits, Operation, Step, Value, Wave};

pub(super) const TABLES: &[Table] = &[SCALAR, VECTOR, CLASSES];

const SCALAR: Table = table! { Plain;
    "s_cmp_i32" => scalar::<i32, i32>,
    "s_cmp_u32" => scalar::<u32, u32>,
    "s_cmp_u64" => scalar::<u64, u64>,
    "s_cmp_f16" => scalar::<Half, Half>,
    "s_cmp_f32" => scalar::<f32, f32>,
    "s_cmpk_i32" => scalar::<i32, i16>,
    "s_cmpk_u32" => scalar::<u32, u16>,
};

const VECTOR: Table = table! { Float;
    "v_cmp_i16" => vector::<i16>,
    "v_cmp_u16" => vector::<u16>,
    "v_cmp_i32" => vector::<i32>,
    "v_cmp_u32" => vector::<u32>,
    "v_cmp_i64" => vector::<i64>,
    "v_cmp_u64" => vector::<u64>,
    "v_cmp_f16" => vector::<Half>,
    "v_cmp_f32" => vector::<f32>,
    "v_cmp_f64" => vector::<f64>,
};

const CLASSES: Table = table! { Float, test;
    "v_cmp_class_f16" => |HalfBits(a), classes: u32| in_class::<5, 10>(a.into(), classes),
    "v_cmp_class_f32" => |a: u32, classes: u32| in_class::<8, 23>(a.into(), classes),
    "v_cmp_class_f64" => |a: f64, classes: u32| in_class::<11, 52>(a.to_bits(), classes),
};

#[inline(always)]
fn holds<T: PartialOrd>(condition: u8, a: T, b: T) -> bool {
    let accepts = |outcome: u8| condition & outcome != 0;
    let (less, equal, greater) = (a < b, a == b, a > b);
    let unordered = !(less | equal | greater);
    less & accepts(1) | equal & accepts(2) | greater & accepts(4) | unordered & accepts(8)
}

fn scalar<A, B>(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction) -> Step
where
    A: Value + PartialOrd + From<B>,
    B: Value,
{
    in_place(wave, bus, instruction, |a: A, b: B| holds(instruction.condition, a, b.into()))
}

fn vector<T: Value + PartialOrd>(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
) -> Step {
    let condition = instruction.condition;
    test(wave, bus, instruction, move |a: T, b: T| holds(condition, a, b))
}

fn test<S>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: impl Operation<S>,
) -> Step {
    let [destination, a, b, ..] = &instruction.operands;
    wave.compute(instruction, [a, b, b], operation);
    wave.write_flags(instruction, destination);
    Ok(())
}

/// `classes` has a bit each for signalling and quiet NaN, then from minus to plus infinity.
fn in_class<const EXPONENT: u32, const FRACTION: u32>(bits: u64, classes: u32) -> bool {
    let fraction = bits & ((1 << FRACTION) - 1);
    let exponent = bits >> FRACTION & ((1 << EXPONENT) - 1);
    let is_special = exponent == (1 << EXPONENT) - 1;
    let magnitude = match (exponent, fraction) {
        (0, 0) => 0,
        (0, _) => 1,
        _ => 2 + u64::from(is_special),
    };
    let class = if is_special && fraction != 0 {
        fraction >> (FRACTION - 1)
    } else if bits >> (EXPONENT + FRACTION) == 1 {
        5 - magnitude
    } else {
        6 + magnitude
    };
    classes >> class & 1 == 1
}
