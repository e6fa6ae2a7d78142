//! The vector ALU's integer instructions. CDNA and RDNA have different names for some.

use super::bits::{
    add_with_carry, first_unlike_sign, found, mul_high_signed, mul_high_unsigned,
    subtract_with_borrow,
};
use super::{Table, lanewise, with_carry};
use crate::machine::HalfBits;

pub(super) const TABLES: &[Table] =
    &[ARITHMETIC, CARRIES, MULTIPLICATION, ORDER, BITS, BY_TABLE, SHORT];

const ARITHMETIC: Table = table! { Integer, lanewise;
    "v_mov_b64" => |a: u64| a,
    "v_cndmask_b32" => |a: u32, b: u32, chosen: bool| if chosen { b } else { a },
    "v_add_u32" | "v_add_nc_u32" | "v_add_i32" | "v_add_nc_i32" => u32::wrapping_add,
    "v_sub_u32" | "v_sub_nc_u32" | "v_sub_i32" | "v_sub_nc_i32" => u32::wrapping_sub,
    "v_subrev_u32" | "v_subrev_nc_u32" => |a: u32, b: u32| b.wrapping_sub(a),
    "v_add_u32 clamp" | "v_add_nc_u32 clamp" => u32::saturating_add,
    "v_add_i32 clamp" | "v_add_nc_i32 clamp" => i32::saturating_add,
    "v_sub_u32 clamp" | "v_sub_nc_u32 clamp" => u32::saturating_sub,
    "v_sub_i32 clamp" | "v_sub_nc_i32 clamp" => i32::saturating_sub,
    "v_subrev_u32 clamp" | "v_subrev_nc_u32 clamp" => |a: u32, b: u32| b.saturating_sub(a),
    "v_add3_u32" => |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c),
    "v_lshl_add_u32" => |a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c),
    "v_lshl_add_u64" => |a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c),
    "v_add_lshl_u32" => |a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by),
    "v_xad_u32" => |a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c),
    "v_sad_u32" => |a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c),
    "v_sad_u16" => |a: u32, b: u32, c: u32| c.wrapping_add(sum_of_differences(a, b, 16)),
    "v_sad_u8" => |a: u32, b: u32, c: u32| c.wrapping_add(sum_of_differences(a, b, 8)),
};

const CARRIES: Table = table! { Carry, with_carry;
    "v_add_co_u32" => |a: u32, b: u32| add_with_carry(a, b, false),
    "v_sub_co_u32" => |a: u32, b: u32| subtract_with_borrow(a, b, false),
    "v_subrev_co_u32" => |a: u32, b: u32| subtract_with_borrow(b, a, false),
    "v_add_co_u32 clamp" => |a: u32, b: u32| (a.saturating_add(b), a.checked_add(b).is_none()),
    "v_sub_co_u32 clamp" => |a: u32, b: u32| (a.saturating_sub(b), a < b),
    "v_addc_co_u32" | "v_add_co_ci_u32" => add_with_carry,
    "v_subb_co_u32" | "v_sub_co_ci_u32" => subtract_with_borrow,
    "v_subbrev_co_u32" | "v_subrev_co_ci_u32" => |a, b, borrow| subtract_with_borrow(b, a, borrow),
    "v_mad_u64_u32" => |a: u32, b: u32, c: u64| {
        let sum = (u64::from(a) * u64::from(b)).wrapping_add(c);
        (sum, sum < c)
    },
    // The flag is bit 64 of the exact sum, which is its sign.
    "v_mad_i64_i32" => |a: i32, b: i32, c: i64| {
        let product = i64::from(a) * i64::from(b);
        (product.wrapping_add(c), c < -product)
    },
};

const MULTIPLICATION: Table = table! { Integer, lanewise;
    "v_mul_lo_u32" => u32::wrapping_mul,
    "v_mul_hi_u32" => mul_high_unsigned,
    "v_mul_hi_i32" => mul_high_signed,
    "v_mul_u32_u24" => |a, b| u24(a).wrapping_mul(u24(b)),
    "v_mul_i32_i24" => |a, b| i24(a).wrapping_mul(i24(b)),
    "v_mul_hi_u32_u24" => |a, b| mul_high_unsigned(u24(a), u24(b)),
    "v_mul_hi_i32_i24" => |a, b| mul_high_signed(i24(a), i24(b)),
    "v_mad_u32_u24" => |a, b, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c),
    "v_mad_i32_i24" => |a, b, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c),
    "v_mad_u32_u16" => |a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).wrapping_add(c),
    "v_mad_i32_i16" => |a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).wrapping_add(c),
};

const ORDER: Table = table! { Integer, lanewise;
    "v_min_u32" => u32::min,
    "v_min_i32" => i32::min,
    "v_max_u32" => u32::max,
    "v_max_i32" => i32::max,
    "v_min3_u32" => min3::<u32>,
    "v_min3_i32" => min3::<i32>,
    "v_max3_u32" => max3::<u32>,
    "v_max3_i32" => max3::<i32>,
    "v_minmax_u32" => |a: u32, b: u32, c: u32| a.min(b).max(c),
    "v_minmax_i32" => |a: i32, b: i32, c: i32| a.min(b).max(c),
    "v_maxmin_u32" => |a: u32, b: u32, c: u32| a.max(b).min(c),
    "v_maxmin_i32" => |a: i32, b: i32, c: i32| a.max(b).min(c),
    "v_med3_u32" => median::<u32>,
    "v_med3_i32" => median::<i32>,
};

const BITS: Table = table! { Integer, lanewise;
    "v_not_b32" => |a: u32| !a,
    "v_and_b32" => |a: u32, b: u32| a & b,
    "v_or_b32" => |a: u32, b: u32| a | b,
    "v_xor_b32" => |a: u32, b: u32| a ^ b,
    "v_xnor_b32" => |a: u32, b: u32| !(a ^ b),
    "v_or3_b32" => |a: u32, b: u32, c: u32| a | b | c,
    "v_xor3_b32" => |a: u32, b: u32, c: u32| a ^ b ^ c,
    "v_and_or_b32" => |a: u32, b: u32, c: u32| a & b | c,
    "v_lshl_or_b32" => |a: u32, by: u32, c: u32| a.wrapping_shl(by) | c,
    "v_lshlrev_b32" => |by: u32, a: u32| a.wrapping_shl(by),
    "v_lshrrev_b32" => |by: u32, a: u32| a.wrapping_shr(by),
    "v_ashrrev_i32" => |by: u32, a: i32| a.wrapping_shr(by),
    "v_lshlrev_b64" => |by: u32, a: u64| a.wrapping_shl(by),
    "v_lshrrev_b64" => |by: u32, a: u64| a.wrapping_shr(by),
    "v_ashrrev_i64" => |by: u32, a: i64| a.wrapping_shr(by),
    "v_bfe_u32" => |a: u32, at: u32, width: u32| a.wrapping_shr(at) & !u32::MAX.wrapping_shl(width),
    "v_bfe_i32" => |a: i32, at: u32, width: u32| {
        let unused = 32 - width % 32;
        a.wrapping_shr(at).unbounded_shl(unused).wrapping_shr(unused)
    },
    "v_bfi_b32" => |mask: u32, a: u32, b: u32| mask & a | !mask & b,
    "v_bfm_b32" => |width: u32, at: u32| (!u32::MAX.wrapping_shl(width)).wrapping_shl(at),
    "v_bfrev_b32" => u32::reverse_bits,
    "v_bcnt_u32_b32" => |a: u32, b: u32| a.count_ones().wrapping_add(b),
    "v_ffbh_u32" => |a: u32| found(a.leading_zeros(), 32),
    "v_ffbl_b32" => |a: u32| found(a.trailing_zeros(), 32),
    "v_ffbh_i32" => first_unlike_sign,
    "v_alignbit_b32" => |high, low, by: u32| (wide(high, low) >> (by % 32)) as u32,
    "v_alignbyte_b32" => |high, low, by: u32| (wide(high, low) >> (by % 4 * 8)) as u32,
    "v_perm_b32" => |high, low, selectors: u32| {
        u32::from_le_bytes(selectors.to_le_bytes().map(|which| select_byte(wide(high, low), which)))
    },
};

const BY_TABLE: Table = table! { Logic;
    "v_bitop3_b32" => |wave, bus, instruction| {
        let table = instruction.flags;
        lanewise(wave, bus, instruction, move |a, b, c| look_up(table, [a, b, c]))
    },
    "v_bitop3_b16" => |wave, bus, instruction| {
        let table = instruction.flags;
        lanewise(wave, bus, instruction, move |a, b, c| look_up(table, [a, b, c]) as u16)
    },
};

const SHORT: Table = table! { Integer, lanewise;
    "v_mov_b16" => |a: HalfBits| a,
    "v_cndmask_b16" => |a: HalfBits, b: HalfBits, chosen: bool| if chosen { b } else { a },
    "v_not_b16" => |a: u16| !a,
    "v_and_b16" => |a: u16, b: u16| a & b,
    "v_or_b16" => |a: u16, b: u16| a | b,
    "v_xor_b16" => |a: u16, b: u16| a ^ b,
    "v_add_u16" | "v_add_nc_u16" | "v_add_i16" | "v_add_nc_i16" => u16::wrapping_add,
    "v_sub_u16" | "v_sub_nc_u16" | "v_sub_i16" | "v_sub_nc_i16" => u16::wrapping_sub,
    "v_subrev_u16" => |a: u16, b: u16| b.wrapping_sub(a),
    "v_add_u16 clamp" | "v_add_nc_u16 clamp" => u16::saturating_add,
    "v_add_i16 clamp" | "v_add_nc_i16 clamp" => i16::saturating_add,
    "v_sub_u16 clamp" | "v_sub_nc_u16 clamp" => u16::saturating_sub,
    "v_sub_i16 clamp" | "v_sub_nc_i16 clamp" => i16::saturating_sub,
    "v_subrev_u16 clamp" => |a: u16, b: u16| b.saturating_sub(a),
    "v_mul_lo_u16" => u16::wrapping_mul,
    "v_mad_u16" | "v_mad_i16" | "v_mad_legacy_u16" | "v_mad_legacy_i16" => multiply_add_short,
    "v_lshlrev_b16" => |by: u32, a: u16| a.wrapping_shl(by),
    "v_lshrrev_b16" => |by: u32, a: u16| a.wrapping_shr(by),
    "v_ashrrev_i16" => |by: u32, a: i16| a.wrapping_shr(by),
    "v_min_u16" => u16::min,
    "v_min_i16" => i16::min,
    "v_max_u16" => u16::max,
    "v_max_i16" => i16::max,
    "v_min3_u16" => min3::<u16>,
    "v_min3_i16" => min3::<i16>,
    "v_max3_u16" => max3::<u16>,
    "v_max3_i16" => max3::<i16>,
    "v_med3_u16" => median::<u16>,
    "v_med3_i16" => median::<i16>,
};

/// Each bit of the result is the table's at the index that the three sources' bits spell.
#[inline(always)]
fn look_up(table: u8, [a, b, c]: [u32; 3]) -> u32 {
    let matches = |word: u32, bit: u32| word ^ (bit & 1).wrapping_sub(1);
    let term = |index| matches(a, index >> 2) & matches(b, index >> 1) & matches(c, index);
    (0..8)
        .fold(0, |bits, index| bits | term(index) & (u32::from(table) >> index & 1).wrapping_neg())
}

fn u24(value: u32) -> u32 {
    value & 0xff_ffff
}

fn i24(value: i32) -> i32 {
    value << 8 >> 8
}

fn wide(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub(super) fn multiply_add_short(a: u16, b: u16, c: u16) -> u16 {
    a.wrapping_mul(b).wrapping_add(c)
}

fn min3<T: Ord>(a: T, b: T, c: T) -> T {
    a.min(b).min(c)
}

fn max3<T: Ord>(a: T, b: T, c: T) -> T {
    a.max(b).max(c)
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

fn sum_of_differences(a: u32, b: u32, width: u32) -> u32 {
    let field = |word: u32, index: u32| word >> (index * width) & ((1 << width) - 1);
    (0..32 / width).map(|index| field(a, index).abs_diff(field(b, index))).sum()
}

fn select_byte(bytes: u64, selector: u8) -> u8 {
    match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        // The sign of one of the four 16-bit words.
        8..12 => ((bytes >> (16 * (selector - 8))) as i16 >> 15) as u8,
        12 => 0,
        _ => 0xff,
    }
}
