//! The scalar ALU. An operation that takes a `bool` reads SCC, and one that returns it sets SCC.

use super::Table;
use super::bits::{
    add_with_carry, first_unlike_sign, found, join, low_mask, mul_high_signed, mul_high_unsigned,
    sign_extend, subtract_with_borrow,
};
use crate::isa::{EXEC, Instruction, M0, Operand, Place};
use crate::machine::{Bus, Kind, Operation, Output, Step, Value, Wave};

pub(super) const TABLES: &[Table] = &[ARITHMETIC, LOGIC, BITS, IN_PLACE, SAVE_EXEC, INDEXED];

const ARITHMETIC: Table = table! { Plain, scalar;
    "s_mov_b32" => |a: u32| a,
    "s_mov_b64" => |a: u64| a,
    "s_movk_i32" => |a: i16| i32::from(a),
    "s_cselect_b32" => |a: u32, b: u32, scc: bool| if scc { a } else { b },
    "s_cselect_b64" => |a: u64, b: u64, scc: bool| if scc { a } else { b },
    "s_add_u32" => u32::overflowing_add,
    "s_add_i32" => i32::overflowing_add,
    "s_sub_u32" => u32::overflowing_sub,
    "s_sub_i32" => i32::overflowing_sub,
    "s_addc_u32" => add_with_carry,
    "s_subb_u32" => subtract_with_borrow,
    "s_add_nc_u64" => u64::wrapping_add,
    "s_sub_nc_u64" => u64::wrapping_sub,
    "s_mul_u64" => u64::wrapping_mul,
    "s_mul_i32" => i32::wrapping_mul,
    "s_mul_hi_u32" => mul_high_unsigned,
    "s_mul_hi_i32" => mul_high_signed,
    "s_min_u32" => |a: u32, b: u32| (a.min(b), a < b),
    "s_min_i32" => |a: i32, b: i32| (a.min(b), a < b),
    "s_max_u32" => |a: u32, b: u32| (a.max(b), a > b),
    "s_max_i32" => |a: i32, b: i32| (a.max(b), a > b),
    "s_abs_i32" => |a: i32| tested(a.wrapping_abs()),
    "s_absdiff_i32" => |a: i32, b: i32| tested(a.wrapping_sub(b).wrapping_abs()),
    "s_lshl1_add_u32" => shift_and_add::<1>,
    "s_lshl2_add_u32" => shift_and_add::<2>,
    "s_lshl3_add_u32" => shift_and_add::<3>,
    "s_lshl4_add_u32" => shift_and_add::<4>,
    "s_sext_i32_i8" => |a: u32| i32::from(a as i8),
    "s_sext_i32_i16" => |a: i16| i32::from(a),
};

const LOGIC: Table = table! { Plain, scalar;
    "s_not_b32" => |a: u32| tested(!a),
    "s_not_b64" => |a: u64| tested(!a),
    "s_and_b32" => |a: u32, b: u32| tested(a & b),
    "s_and_b64" => |a: u64, b: u64| tested(a & b),
    "s_or_b32" => |a: u32, b: u32| tested(a | b),
    "s_or_b64" => |a: u64, b: u64| tested(a | b),
    "s_xor_b32" => |a: u32, b: u32| tested(a ^ b),
    "s_xor_b64" => |a: u64, b: u64| tested(a ^ b),
    "s_andn2_b32" => |a: u32, b: u32| tested(a & !b),
    "s_andn2_b64" => |a: u64, b: u64| tested(a & !b),
    "s_orn2_b32" => |a: u32, b: u32| tested(a | !b),
    "s_orn2_b64" => |a: u64, b: u64| tested(a | !b),
    "s_nand_b32" => |a: u32, b: u32| tested(!(a & b)),
    "s_nand_b64" => |a: u64, b: u64| tested(!(a & b)),
    "s_nor_b32" => |a: u32, b: u32| tested(!(a | b)),
    "s_nor_b64" => |a: u64, b: u64| tested(!(a | b)),
    "s_xnor_b32" => |a: u32, b: u32| tested(!(a ^ b)),
    "s_xnor_b64" => |a: u64, b: u64| tested(!(a ^ b)),
};

const BITS: Table = table! { Plain, scalar;
    "s_lshl_b32" => |a: u32, by: u32| tested(a.wrapping_shl(by)),
    "s_lshl_b64" => |a: u64, by: u32| tested(a.wrapping_shl(by)),
    "s_lshr_b32" => |a: u32, by: u32| tested(a.wrapping_shr(by)),
    "s_lshr_b64" => |a: u64, by: u32| tested(a.wrapping_shr(by)),
    "s_ashr_i32" => |a: i32, by: u32| tested(a.wrapping_shr(by)),
    "s_ashr_i64" => |a: i64, by: u32| tested(a.wrapping_shr(by)),
    "s_bfm_b32" => |width: u32, at: u32| (low_mask(width % 32) as u32).wrapping_shl(at),
    "s_bfm_b64" => |width: u32, at: u32| low_mask(width % 64).wrapping_shl(at),
    "s_bfe_u32" => |a: u32, field: u32| tested(a.wrapping_shr(field) & low_mask(width(field)) as u32),
    "s_bfe_u64" => |a: u64, field: u32| tested(a.wrapping_shr(field) & low_mask(width(field))),
    "s_bfe_i32" => |a: i32, field: u32| {
        tested(sign_extend(a.wrapping_shr(field).into(), width(field)) as i32)
    },
    "s_bfe_i64" => |a: i64, field: u32| tested(sign_extend(a.wrapping_shr(field), width(field))),
    "s_brev_b32" => u32::reverse_bits,
    "s_brev_b64" => u64::reverse_bits,
    "s_bcnt0_i32_b32" => |a: u32| tested(a.count_zeros()),
    "s_bcnt0_i32_b64" => |a: u64| tested(a.count_zeros()),
    "s_bcnt1_i32_b32" => |a: u32| tested(a.count_ones()),
    "s_bcnt1_i32_b64" => |a: u64| tested(a.count_ones()),
    "s_ff0_i32_b32" => |a: u32| found(a.trailing_ones(), 32),
    "s_ff0_i32_b64" => |a: u64| found(a.trailing_ones(), 64),
    "s_ff1_i32_b32" => |a: u32| found(a.trailing_zeros(), 32),
    "s_ff1_i32_b64" => |a: u64| found(a.trailing_zeros(), 64),
    "s_flbit_i32_b32" => |a: u32| found(a.leading_zeros(), 32),
    "s_flbit_i32_b64" => |a: u64| found(a.leading_zeros(), 64),
    "s_flbit_i32" => first_unlike_sign,
    "s_flbit_i32_i64" => |a: i64| found((a ^ a >> 63).leading_zeros(), 64),
    "s_pack_ll_b32_b16" => join,
    "s_pack_lh_b32_b16" => |a: u16, b: u32| join(a, (b >> 16) as u16),
    "s_pack_hl_b32_b16" => |a: u32, b: u16| join((a >> 16) as u16, b),
    "s_pack_hh_b32_b16" => |a: u32, b: u32| join((a >> 16) as u16, (b >> 16) as u16),
};

const IN_PLACE: Table = table! { Plain, in_place;
    "s_addk_i32" => |old: i32, a: i16| old.overflowing_add(a.into()),
    "s_mulk_i32" => |old: i32, a: i16| old.wrapping_mul(a.into()),
    "s_cmov_b32" => |old: u32, a: u32, scc: bool| if scc { a } else { old },
    "s_cmov_b64" => |old: u64, a: u64, scc: bool| if scc { a } else { old },
    "s_cmovk_i32" => |old: i32, a: i16, scc: bool| if scc { a.into() } else { old },
    "s_bitset0_b32" => |old: u32, bit: u32| old & !1u32.wrapping_shl(bit),
    "s_bitset0_b64" => |old: u64, bit: u32| old & !1u64.wrapping_shl(bit),
    "s_bitset1_b32" => |old: u32, bit: u32| old | 1u32.wrapping_shl(bit),
    "s_bitset1_b64" => |old: u64, bit: u32| old | 1u64.wrapping_shl(bit),
    "s_bitcmp0_b32" => |a: u32, bit: u32| a.wrapping_shr(bit) & 1 == 0,
    "s_bitcmp0_b64" => |a: u64, bit: u32| a.wrapping_shr(bit) & 1 == 0,
    "s_bitcmp1_b32" => |a: u32, bit: u32| a.wrapping_shr(bit) & 1 == 1,
    "s_bitcmp1_b64" => |a: u64, bit: u32| a.wrapping_shr(bit) & 1 == 1,
};

/// The compiler only uses the width that matches the wave's.
const SAVE_EXEC: Table = table! { Plain, save_exec;
    "s_and_saveexec_b32" | "s_and_saveexec_b64" => |a, exec| a & exec,
    "s_or_saveexec_b32" | "s_or_saveexec_b64" => |a, exec| a | exec,
    "s_xor_saveexec_b32" | "s_xor_saveexec_b64" => |a, exec| a ^ exec,
    "s_andn1_saveexec_b32" | "s_andn1_saveexec_b64" => |a, exec| !a & exec,
    "s_andn2_saveexec_b32" | "s_andn2_saveexec_b64" => |a, exec| a & !exec,
    "s_orn1_saveexec_b32" | "s_orn1_saveexec_b64" => |a, exec| !a | exec,
    "s_orn2_saveexec_b32" | "s_orn2_saveexec_b64" => |a, exec| a | !exec,
    "s_nand_saveexec_b32" | "s_nand_saveexec_b64" => |a, exec| !(a & exec),
    "s_nor_saveexec_b32" | "s_nor_saveexec_b64" => |a, exec| !(a | exec),
    "s_xnor_saveexec_b32" | "s_xnor_saveexec_b64" => |a, exec| !(a ^ exec),
};

/// Moves that add M0 to the number of the destination or of the source.
const INDEXED: Table = table! { Plain, indexed_move;
    "s_movreld_b32" => (0, Kind::Word),
    "s_movreld_b64" => (0, Kind::Wide),
    "s_movrels_b32" => (1, Kind::Word),
    "s_movrels_b64" => (1, Kind::Wide),
};

/// With SCC set if the value is not zero.
fn tested<T: Value>(value: T) -> (T, bool) {
    (value, value.to_words() != [0, 0])
}

fn width(field: u32) -> u32 {
    field >> 16 & 0x7f
}

fn shift_and_add<const BY: u32>(a: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << BY) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

pub(super) fn scalar<S>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: impl Operation<S>,
) -> Step {
    let [destination, a, b, c, _] = &instruction.operands;
    apply(wave, destination, [a, b, c], operation)
}

/// The first operand is a source, and also the destination if there is a value.
pub(super) fn in_place<S>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: impl Operation<S>,
) -> Step {
    let [first, second, ..] = &instruction.operands;
    apply(wave, first, [first, second, second], operation)
}

#[inline(always)]
pub(super) fn apply<S, F: Operation<S>>(
    wave: &mut Wave,
    destination: &Operand,
    sources: [&Operand; 3],
    operation: F,
) -> Step {
    let read = |index: usize| match F::SOURCES.get(index) {
        Some(Kind::Flag) => wave.scc.to_words(),
        Some(&kind) => wave.uniform(sources[index], kind).to_words(),
        None => [0; 2],
    };
    let [low, high, flag] = operation.call([read(0), read(1), read(2)]).split();
    if F::Output::VALUE != Kind::Flag {
        wave.set_scalar(destination.place, u64::from_words(low, high), F::Output::VALUE.is_wide());
    }
    if F::Output::HAS_FLAG {
        wave.scc = flag != 0;
    }
    Ok(())
}

fn save_exec(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: fn(u64, u64) -> u64,
) -> Step {
    let [saved, source, ..] = &instruction.operands;
    let old = wave.exec();
    let new = operation(wave.uniform(source, Kind::Wide), old);
    wave.set_mask(saved.place, old);
    wave.set_mask(Place::Scalar(EXEC), new);
    wave.scc = wave.exec() != 0;
    Ok(())
}

fn indexed_move(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    (indexed, kind): (usize, Kind),
) -> Step {
    let mut operands = [instruction.operands[0], instruction.operands[1]];
    operands[indexed] = operands[indexed].plus(wave.scalar[M0] as usize);
    wave.set_scalar(operands[0].place, wave.uniform(&operands[1], kind), kind.is_wide());
    Ok(())
}
