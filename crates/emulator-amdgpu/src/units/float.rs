//! The vector ALU's floating-point instructions.
//!
//! Reciprocals, roots and transcendental functions are more exact than the hardware's, which may be
//! off by one in the last place. A division is a sequence that ends in `v_div_fixup`, and gives the
//! correctly rounded quotient. Here that instruction divides, so no earlier step needs to scale.

use std::f64::consts::TAU;
use std::ops::{Add, Neg};

use super::{Table, accumulating, lanewise, with_carry};
use crate::machine::{Half, Value, flush_denormal};
use crate::system::ldexp;

pub(super) const TABLES: &[Table] = &[SINGLE, DOUBLE, HALF, ORDER, ACCUMULATING, SCALING];

const SINGLE: Table = table! { Float, lanewise;
    "v_add_f32" => |a: f32, b: f32| a + b,
    "v_sub_f32" => |a: f32, b: f32| a - b,
    "v_subrev_f32" => |a: f32, b: f32| b - a,
    "v_mul_f32" => |a: f32, b: f32| a * b,
    "v_mul_legacy_f32" => |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b },
    "v_fma_f32" | "v_fmaak_f32" | "v_fmamk_f32" | "v_div_fmas_f32" => f32::mul_add,
    "v_mad_f32" | "v_madak_f32" | "v_madmk_f32" => unfused,
    "v_div_fixup_f32" => |_: f32, divisor: f32, dividend: f32| dividend / divisor,
    "v_min_f32" => min::<f32>,
    "v_max_f32" => max::<f32>,
    "v_min3_f32" => |a: f32, b: f32, c: f32| min(min(a, b), c),
    "v_max3_f32" => |a: f32, b: f32, c: f32| max(max(a, b), c),
    "v_med3_f32" => |a: f32, b: f32, c: f32| median(a.into(), b.into(), c.into()) as f32,
    "v_floor_f32" => f32::floor,
    "v_ceil_f32" => f32::ceil,
    "v_trunc_f32" => f32::trunc,
    "v_rndne_f32" => f32::round_ties_even,
    "v_fract_f32" => |a: f32| fraction(a.into(), 1f32.next_down().into()) as f32,
    "v_rcp_f32" | "v_rcp_iflag_f32" => f32::recip,
    "v_sqrt_f32" => f32::sqrt,
    "v_rsq_f32" => |a: f32| f64::from(a).sqrt().recip() as f32,
    "v_exp_f32" => f32::exp2,
    "v_log_f32" => f32::log2,
    "v_sin_f32" => |turns: f32| radians(turns.into()).sin() as f32,
    "v_cos_f32" => |turns: f32| radians(turns.into()).cos() as f32,
    "v_ldexp_f32" => |a: f32, by: i32| (f64::from(a) * power_of_two(by)) as f32,
    "v_frexp_mant_f32" => |a: f32| split(a.into()).0 as f32,
    "v_frexp_exp_i32_f32" => |a: f32| split(a.into()).1,
};

const DOUBLE: Table = table! { Float, lanewise;
    "v_add_f64" => |a: f64, b: f64| a + b,
    "v_mul_f64" => |a: f64, b: f64| a * b,
    "v_fma_f64" | "v_div_fmas_f64" => f64::mul_add,
    "v_div_fixup_f64" => |_: f64, divisor: f64, dividend: f64| dividend / divisor,
    "v_min_f64" => min::<f64>,
    "v_max_f64" => max::<f64>,
    "v_floor_f64" => f64::floor,
    "v_ceil_f64" => f64::ceil,
    "v_trunc_f64" => f64::trunc,
    "v_rndne_f64" => f64::round_ties_even,
    "v_fract_f64" => |a: f64| fraction(a, 1f64.next_down()),
    "v_rcp_f64" => f64::recip,
    "v_sqrt_f64" => f64::sqrt,
    "v_rsq_f64" => |a: f64| a.sqrt().recip(),
    "v_ldexp_f64" => |a: f64, by: i32| ldexp(a, by),
    "v_frexp_mant_f64" => |a: f64| split(a).0,
    "v_frexp_exp_i32_f64" => |a: f64| split(a).1,
    "v_trig_preop_f64" => segment_of_two_over_pi,
};

const HALF: Table = table! { Float, lanewise;
    "v_add_f16" => |Half(a), Half(b)| Half(a + b),
    "v_sub_f16" => |Half(a), Half(b)| Half(a - b),
    "v_subrev_f16" => |Half(a), Half(b)| Half(b - a),
    "v_mul_f16" => |Half(a), Half(b)| Half(a * b),
    "v_fma_f16" | "v_fma_legacy_f16" | "v_fmaak_f16" | "v_fmamk_f16" => fused_half,
    "v_div_fixup_f16" | "v_div_fixup_legacy_f16" => |_: Half, Half(b), Half(a)| Half(a / b),
    "v_min_f16" => |Half(a), Half(b)| Half(min(a, b)),
    "v_max_f16" => |Half(a), Half(b)| Half(max(a, b)),
    "v_min3_f16" => |Half(a), Half(b), Half(c)| Half(min(min(a, b), c)),
    "v_max3_f16" => |Half(a), Half(b), Half(c)| Half(max(max(a, b), c)),
    "v_med3_f16" => |Half(a), Half(b), Half(c)| Half(median(a, b, c)),
    "v_floor_f16" => |Half(a)| Half(a.floor()),
    "v_ceil_f16" => |Half(a)| Half(a.ceil()),
    "v_trunc_f16" => |Half(a)| Half(a.trunc()),
    "v_rndne_f16" => |Half(a)| Half(a.round_ties_even()),
    "v_fract_f16" => |Half(a)| Half(fraction(a, 2047.0 / 2048.0)),
    "v_rcp_f16" => |Half(a)| Half(a.recip()),
    "v_sqrt_f16" => |Half(a)| Half(a.sqrt()),
    "v_rsq_f16" => |Half(a)| Half(a.sqrt().recip()),
    "v_exp_f16" => |Half(a)| Half(a.exp2()),
    "v_log_f16" => |Half(a)| Half(a.log2()),
    "v_sin_f16" => |Half(turns)| Half(radians(turns).sin()),
    "v_cos_f16" => |Half(turns)| Half(radians(turns).cos()),
    "v_ldexp_f16" => |Half(a), by: i16| Half(a * power_of_two(by.into())),
    "v_frexp_mant_f16" => |Half(a)| Half(split(a).0),
    "v_frexp_exp_i16_f16" => |Half(a)| split(a).1 as i16,
};

/// Those that came with gfx11, gfx12 and gfx950.
const ORDER: Table = table! { Float, lanewise;
    "v_minmax_f32" => |a: f32, b: f32, c: f32| max(min(a, b), c),
    "v_maxmin_f32" => |a: f32, b: f32, c: f32| min(max(a, b), c),
    "v_minmax_f16" => |Half(a), Half(b), Half(c)| Half(max(min(a, b), c)),
    "v_maxmin_f16" => |Half(a), Half(b), Half(c)| Half(min(max(a, b), c)),
    "v_minimum_f64" => minimum::<f64>,
    "v_maximum_f64" => maximum::<f64>,
    "v_minimum_f32" => minimum::<f32>,
    "v_maximum_f32" => maximum::<f32>,
    "v_minimum3_f32" => |a: f32, b: f32, c: f32| minimum(minimum(a, b), c),
    "v_maximum3_f32" => |a: f32, b: f32, c: f32| maximum(maximum(a, b), c),
    "v_minimummaximum_f32" => |a: f32, b: f32, c: f32| maximum(minimum(a, b), c),
    "v_maximumminimum_f32" => |a: f32, b: f32, c: f32| minimum(maximum(a, b), c),
    "v_minimum_f16" => |Half(a), Half(b)| Half(minimum(a, b)),
    "v_maximum_f16" => |Half(a), Half(b)| Half(maximum(a, b)),
    "v_minimum3_f16" => |Half(a), Half(b), Half(c)| Half(minimum(minimum(a, b), c)),
    "v_maximum3_f16" => |Half(a), Half(b), Half(c)| Half(maximum(maximum(a, b), c)),
};

const ACCUMULATING: Table = table! { Float, accumulating;
    "v_fmac_f16" => fused_half,
    "v_fmac_f32" => f32::mul_add,
    "v_fmac_f64" => f64::mul_add,
    "v_mac_f32" => unfused,
};

const SCALING: Table = table! { Carry, with_carry;
    "v_div_scale_f32" => |a: f32| (a, false),
    "v_div_scale_f64" => |a: f64| (a, false),
};

/// The first 1200 bits after the binary point of 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

pub(super) fn fused_half(Half(a): Half, Half(b): Half, Half(c): Half) -> Half {
    Half(a * b + c)
}

/// Rounds the product, and never keeps subnormal numbers.
fn unfused(a: f32, b: f32, c: f32) -> f32 {
    let flush = |value: f32| f32::from_bits(flush_denormal(value.to_bits()));
    flush(flush(flush(a) * flush(b)) + flush(c))
}

/// Prefers a number to a NaN, and puts -0 below +0.
#[inline(always)]
pub(super) fn min<T: Value + PartialOrd>(a: T, b: T) -> T {
    let is_negative = a.to_words()[usize::from(T::KIND.is_wide())] >> 31 == 1;
    if (a < b) | b.partial_cmp(&b).is_none() | (a == b) & is_negative { a } else { b }
}

#[inline(always)]
pub(super) fn max<T: Value + PartialOrd + Neg<Output = T>>(a: T, b: T) -> T {
    -min(-a, -b)
}

/// Like [`min`], but prefers a NaN.
#[inline(always)]
pub(super) fn minimum<T: Value + PartialOrd + Add<Output = T>>(a: T, b: T) -> T {
    if a.partial_cmp(&b).is_none() { a + b } else { min(a, b) }
}

#[inline(always)]
pub(super) fn maximum<T: Value + PartialOrd + Add<Output = T> + Neg<Output = T>>(a: T, b: T) -> T {
    -minimum(-a, -b)
}

fn median(a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return min(min(a, b), c);
    }
    max(min(a, b), min(max(a, b), c))
}

fn fraction(value: f64, below_one: f64) -> f64 {
    let fraction = value - value.floor();
    if fraction > below_one { below_one } else { fraction }
}

fn radians(turns: f64) -> f64 {
    (turns - turns.round_ties_even()) * TAU
}

/// Limited to a range that takes any number of single precision to zero or infinity.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-400, 400) + 1023) as u64) << 52)
}

/// A mantissa from 0.5 up to 1, and an exponent.
fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_normal() { 0 } else { 64 };
    let bits = (value * power_of_two(boost)).to_bits();
    let exponent = (bits >> 52 & 0x7ff) as i32 - 1022 - boost;
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), exponent)
}

/// 53 bits of 2/pi, from among those that matter when `angle` is reduced to a quarter turn.
fn segment_of_two_over_pi(angle: f64, segment: u32) -> f64 {
    let exponent = (angle.to_bits() >> 52 & 0x7ff) as usize;
    let skipped = segment as usize % 32 * 53 + exponent.saturating_sub(1077);
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
    let boost = if exponent >= 1968 { 128 } else { 0 };
    ldexp((window >> (128 - 53)) as u64 as f64, boost - 53 - skipped as i32)
}
