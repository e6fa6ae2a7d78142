//! Conversions. Like Rust's, those to integers saturate, and turn a NaN into 0.

use super::bits::join;
use super::{Table, lanewise};
use crate::machine::{Half, HalfBits};

pub(super) const TABLES: &[Table] = &[CONVERSIONS, PACKING];

const CONVERSIONS: Table = table! { Float, lanewise;
    "v_cvt_f32_i32" => |a: i32| a as f32,
    "v_cvt_f32_u32" => |a: u32| a as f32,
    "v_cvt_f32_f16" => |Half(a)| a as f32,
    "v_cvt_f32_bf16" => |HalfBits(a)| f32::from_bits(u32::from(a) << 16),
    "v_cvt_f32_f64" => |a: f64| a as f32,
    "v_cvt_f32_ubyte0" => byte::<0>,
    "v_cvt_f32_ubyte1" => byte::<1>,
    "v_cvt_f32_ubyte2" => byte::<2>,
    "v_cvt_f32_ubyte3" => byte::<3>,
    "v_cvt_f64_i32" => |a: i32| f64::from(a),
    "v_cvt_f64_u32" => |a: u32| f64::from(a),
    "v_cvt_f64_f32" => |a: f32| f64::from(a),
    "v_cvt_f16_i16" => |a: i16| Half(a.into()),
    "v_cvt_f16_u16" => |a: u16| Half(a.into()),
    "v_cvt_f16_f32" => |a: f32| Half(a.into()),
    "v_cvt_i32_f32" => |a: f32| a as i32,
    "v_cvt_u32_f32" => |a: f32| a as u32,
    "v_cvt_i32_f64" => |a: f64| a as i32,
    "v_cvt_u32_f64" => |a: f64| a as u32,
    "v_cvt_i16_f16" => |Half(a)| a as i16,
    "v_cvt_u16_f16" => |Half(a)| a as u16,
    "v_cvt_flr_i32_f32" => |a: f32| a.floor() as i32,
    "v_cvt_rpi_i32_f32" => |a: f32| (a + 0.5).floor() as i32,
};

const PACKING: Table = table! { Integer, lanewise;
    "v_pack_b32_f16" => |HalfBits(low), HalfBits(high)| join(low, high),
    "v_cvt_pkrtz_f16_f32" => pack_toward_zero,
    "v_cvt_pk_f16_f32" => |low: f32, high: f32| {
        join(Half(low.into()).to_bits(), Half(high.into()).to_bits())
    },
    "v_cvt_pk_bf16_f32" => |low, high| join(to_brain_float(low), to_brain_float(high)),
    "v_cvt_i32_i16" => |a: i16| i32::from(a),
    "v_cvt_u32_u16" => |a: u16| u32::from(a),
    "v_ashr_pk_i8_i32" => |a: i32, b: i32, by: u32| {
        u16::from_le_bytes([a, b].map(|it| it.wrapping_shr(by).clamp(-128, 127) as u8))
    },
    "v_ashr_pk_u8_i32" => |a: i32, b: i32, by: u32| {
        u16::from_le_bytes([a, b].map(|it| it.wrapping_shr(by).clamp(0, 255) as u8))
    },
    "v_cvt_pk_u16_u32" => |low: u32, high: u32| join(low.min(0xffff) as u16, high.min(0xffff) as u16),
    "v_sat_pk_u8_i16" => |pair: u32| {
        u16::from_le_bytes([pair, pair >> 16].map(|half| (half as i16).clamp(0, 0xff) as u8))
    },
    "v_cvt_pk_i16_i32" => |low: i32, high: i32| {
        join(low.clamp(-0x8000, 0x7fff) as u16, high.clamp(-0x8000, 0x7fff) as u16)
    },
};

fn byte<const INDEX: usize>(word: u32) -> f32 {
    word.to_le_bytes()[INDEX].into()
}

pub(super) fn pack_toward_zero(low: f32, high: f32) -> u32 {
    join(Half(low.into()).to_bits_toward_zero(), Half(high.into()).to_bits_toward_zero())
}

/// Rounds to the upper half of the number.
pub(super) fn to_brain_float(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = if value.is_nan() { bits | 1 << 22 } else { bits + 0x7fff + (bits >> 16 & 1) };
    (rounded >> 16) as u16
}
