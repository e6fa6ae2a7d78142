//! Instructions on two or more values in one operand: packed, mixed precision, and dot products.

use super::bits::join;
use super::float::{fused_half, max, maximum, min, minimum};
use super::integer::multiply_add_short;
use super::{Table, accumulating, lanewise};
use crate::isa::{Instruction, Part};
use crate::machine::{Bus, Half, Kind, Operation, Output, Step, Wave};

pub(super) const TABLES: &[Table] =
    &[PACKED, MIXED, DOT_PRODUCTS, EITHER_SIGN, ACCUMULATING_DOT_PRODUCTS];

const PACKED: Table = table! { Packed, on_both_halves;
    "v_pk_add_u16" | "v_pk_add_i16" => u16::wrapping_add,
    "v_pk_sub_u16" | "v_pk_sub_i16" => u16::wrapping_sub,
    "v_pk_add_u16 clamp" => u16::saturating_add,
    "v_pk_add_i16 clamp" => i16::saturating_add,
    "v_pk_sub_u16 clamp" => u16::saturating_sub,
    "v_pk_sub_i16 clamp" => i16::saturating_sub,
    "v_pk_mul_lo_u16" => u16::wrapping_mul,
    "v_pk_mad_u16" | "v_pk_mad_i16" => multiply_add_short,
    "v_pk_lshlrev_b16" => |by: u32, a: u16| a.wrapping_shl(by),
    "v_pk_lshrrev_b16" => |by: u32, a: u16| a.wrapping_shr(by),
    "v_pk_ashrrev_i16" => |by: u32, a: i16| a.wrapping_shr(by),
    "v_pk_min_u16" => u16::min,
    "v_pk_min_i16" => i16::min,
    "v_pk_max_u16" => u16::max,
    "v_pk_max_i16" => i16::max,
    "v_pk_add_f16" => |Half(a), Half(b)| Half(a + b),
    "v_pk_mul_f16" => |Half(a), Half(b)| Half(a * b),
    "v_pk_fma_f16" | "v_pk_fmac_f16" => fused_half,
    "v_pk_min_f16" => |Half(a), Half(b)| Half(min(a, b)),
    "v_pk_max_f16" => |Half(a), Half(b)| Half(max(a, b)),
    "v_pk_minimum_f16" => |Half(a), Half(b)| Half(minimum(a, b)),
    "v_pk_maximum_f16" => |Half(a), Half(b)| Half(maximum(a, b)),
    "v_pk_minimum3_f16" => |Half(a), Half(b), Half(c)| Half(minimum(minimum(a, b), c)),
    "v_pk_maximum3_f16" => |Half(a), Half(b), Half(c)| Half(maximum(maximum(a, b), c)),
    "v_pk_mov_b32" => |a: u32| a,
    "v_pk_add_f32" => |a: f32, b: f32| a + b,
    "v_pk_mul_f32" => |a: f32, b: f32| a * b,
    "v_pk_fma_f32" => f32::mul_add,
};

const MIXED: Table = table! { Mixed, lanewise;
    "v_fma_mix_f32" => f32::mul_add,
    "v_fma_mixlo_f16" | "v_fma_mixhi_f16" => |a: f32, b: f32, c: f32| Half(a.mul_add(b, c).into()),
};

const DOT_PRODUCTS: Table = table! { Plain, lanewise;
    "v_dot2_f32_f16" => dot_of_halves,
    "v_dot2_f32_bf16" => dot_of_brain_floats,
    "v_dot2_i32_i16" => signed_dot::<16>,
    "v_dot4_i32_i8" => signed_dot::<8>,
    "v_dot8_i32_i4" => signed_dot::<4>,
    "v_dot2_u32_u16" => unsigned_dot::<16>,
    "v_dot4_u32_u8" => unsigned_dot::<8>,
    "v_dot8_u32_u4" => unsigned_dot::<4>,
};

const EITHER_SIGN: Table = table! { Signs;
    "v_dot4_i32_iu8" => dot_of_either_sign::<8>,
    "v_dot8_i32_iu4" => dot_of_either_sign::<4>,
};

const ACCUMULATING_DOT_PRODUCTS: Table = table! { Integer, accumulating;
    "v_dot2c_f32_f16" => dot_of_halves,
    "v_dot2c_f32_bf16" => dot_of_brain_floats,
    "v_dot2c_i32_i16" => signed_dot::<16>,
    "v_dot4c_i32_i8" => signed_dot::<8>,
    "v_dot8c_i32_i4" => signed_dot::<4>,
};

fn on_both_halves<S, F: Operation<S>>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let halves = instruction.halves.as_deref().expect("decoding gives packed instructions halves");
    // The high half goes first, and waits in the result's second row.
    for (half, sources) in halves.iter().enumerate().rev() {
        wave.compute(instruction, sources.each_ref(), operation);
        wave.adjust_result(instruction, F::Output::VALUE);
        if half == 1 {
            wave.result[1] = wave.result[0];
        }
    }
    write_halves(wave, instruction, F::Output::VALUE);
    Ok(())
}

#[inline(never)]
fn write_halves(wave: &mut Wave, instruction: &Instruction, kind: Kind) {
    let shares_a_register = matches!(kind, Kind::Short | Kind::Half);
    if shares_a_register {
        let [lows, highs, _] = &mut wave.result;
        lows.iter_mut().zip(highs).for_each(|(low, high)| *low = join(*low as u16, *high as u16));
    }
    wave.write_rows(instruction.operands[0].row(), !shares_a_register, wave.exec());
}

fn dot_of_halves(a: u32, b: u32, sum: f32) -> f32 {
    let half = |word: u32, shift: u32| Half::from_bits((word >> shift) as u16).0;
    (half(a, 0) * half(b, 0) + half(a, 16) * half(b, 16) + f64::from(sum)) as f32
}

fn dot_of_brain_floats(a: u32, b: u32, sum: f32) -> f32 {
    let product = |a: u32, b: u32| f64::from(f32::from_bits(a)) * f64::from(f32::from_bits(b));
    (product(a << 16, b << 16) + product(a & !0xffff, b & !0xffff) + f64::from(sum)) as f32
}

/// `signs` has a bit for each of `a` and `b`.
#[inline(always)]
fn dot<const BITS: u32>(signs: u8, a: u32, b: u32, sum: u32) -> u32 {
    let field = |word: u32, index: u32, sign: u8| {
        Part { shift: (index * BITS) as u8, bits: BITS as u8 }.extract(word, signs & sign != 0)
    };
    let product = |index| field(a, index, 1).wrapping_mul(field(b, index, 2));
    (0..32 / BITS).map(product).fold(sum, u32::wrapping_add)
}

fn signed_dot<const BITS: u32>(a: u32, b: u32, sum: u32) -> u32 {
    dot::<BITS>(0b11, a, b, sum)
}

fn unsigned_dot<const BITS: u32>(a: u32, b: u32, sum: u32) -> u32 {
    dot::<BITS>(0, a, b, sum)
}

fn dot_of_either_sign<const BITS: u32>(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
) -> Step {
    let signs = instruction.flags;
    lanewise(wave, bus, instruction, move |a, b, sum| dot::<BITS>(signs, a, b, sum))
}
