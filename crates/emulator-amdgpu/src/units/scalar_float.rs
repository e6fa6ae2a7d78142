//! gfx12's floating-point instructions on scalar registers.

use super::Table;
use super::convert::pack_toward_zero;
use super::float::{fused_half, max, maximum, min, minimum};
use super::scalar::{apply, scalar};
use crate::isa::Instruction;
use crate::machine::{Bus, Half, Operation, Output, Step, Wave};

pub(super) const TABLES: &[Table] = &[SINGLE, HALF, CONVERSIONS, ACCUMULATING, TRANSCENDENTAL];

const SINGLE: Table = table! { Plain, scalar;
    "s_add_f32" => |a: f32, b: f32| a + b,
    "s_sub_f32" => |a: f32, b: f32| a - b,
    "s_mul_f32" => |a: f32, b: f32| a * b,
    "s_fmaak_f32" | "s_fmamk_f32" => f32::mul_add,
    "s_min_f32" => min::<f32>,
    "s_max_f32" => max::<f32>,
    "s_minimum_f32" => minimum::<f32>,
    "s_maximum_f32" => maximum::<f32>,
    "s_floor_f32" => f32::floor,
    "s_ceil_f32" => f32::ceil,
    "s_trunc_f32" => f32::trunc,
    "s_rndne_f32" => f32::round_ties_even,
};

const HALF: Table = table! { Plain, scalar;
    "s_add_f16" => |Half(a), Half(b)| Half(a + b),
    "s_sub_f16" => |Half(a), Half(b)| Half(a - b),
    "s_mul_f16" => |Half(a), Half(b)| Half(a * b),
    "s_min_f16" => |Half(a), Half(b)| Half(min(a, b)),
    "s_max_f16" => |Half(a), Half(b)| Half(max(a, b)),
    "s_minimum_f16" => |Half(a), Half(b)| Half(minimum(a, b)),
    "s_maximum_f16" => |Half(a), Half(b)| Half(maximum(a, b)),
    "s_floor_f16" => |Half(a)| Half(a.floor()),
    "s_ceil_f16" => |Half(a)| Half(a.ceil()),
    "s_trunc_f16" => |Half(a)| Half(a.trunc()),
    "s_rndne_f16" => |Half(a)| Half(a.round_ties_even()),
};

const CONVERSIONS: Table = table! { Plain, scalar;
    "s_cvt_f32_i32" => |a: i32| a as f32,
    "s_cvt_f32_u32" => |a: u32| a as f32,
    "s_cvt_i32_f32" => |a: f32| a as i32,
    "s_cvt_u32_f32" => |a: f32| a as u32,
    "s_cvt_f16_f32" => |a: f32| Half(a.into()),
    "s_cvt_f32_f16" => |Half(a)| a as f32,
    "s_cvt_hi_f32_f16" => |a: u32| Half::from_bits((a >> 16) as u16).0 as f32,
    "s_cvt_pkrtz_f16_f32" => pack_toward_zero,
};

const ACCUMULATING: Table = table! { Plain, accumulating;
    "s_fmac_f32" => f32::mul_add,
    "s_fmac_f16" => fused_half,
};

/// These run in the vector unit, and so take its modifiers.
const TRANSCENDENTAL: Table = table! { Float, in_one_lane;
    "v_s_rcp_f32" => f32::recip,
    "v_s_sqrt_f32" => f32::sqrt,
    "v_s_rsq_f32" => |a: f32| f64::from(a).sqrt().recip() as f32,
    "v_s_exp_f32" => f32::exp2,
    "v_s_log_f32" => f32::log2,
    "v_s_rcp_f16" => |Half(a)| Half(a.recip()),
    "v_s_sqrt_f16" => |Half(a)| Half(a.sqrt()),
    "v_s_rsq_f16" => |Half(a)| Half(a.sqrt().recip()),
    "v_s_exp_f16" => |Half(a)| Half(a.exp2()),
    "v_s_log_f16" => |Half(a)| Half(a.log2()),
};

fn accumulating<S>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: impl Operation<S>,
) -> Step {
    let [destination, a, b, ..] = &instruction.operands;
    apply(wave, destination, [a, b, destination], operation)
}

fn in_one_lane<S, F: Operation<S>>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let [destination, a, ..] = &instruction.operands;
    wave.compute(instruction, [a; 3], operation);
    wave.adjust_result(instruction, F::Output::VALUE);
    wave.set_scalar(destination.place, wave.result[0][0].into(), false);
    Ok(())
}
