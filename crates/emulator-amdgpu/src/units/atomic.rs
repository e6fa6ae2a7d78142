//! Atomic operations, from the old value and the operands to the new value.

use std::array;

use super::Table;
use super::address::{Addresses, Window};
use super::bits::join;
use super::convert::to_brain_float;
use super::float::{max, min};
use crate::isa::{Access, Instruction, Place, Space};
use crate::machine::lanes::each_lane;
use crate::machine::{Bus, Fault, Half, Operation, Output, Step, Value, Wave};
use crate::memory::read_modify_write;

pub(super) const TABLES: &[Table] = &[WORDS, WIDE, FLOATS];

const WORDS: Table = table! { Memory, atomic;
    "atomic_swap" | "ds_wrxchg_b32" => |_: u32, new: u32| new,
    "atomic_cmpswap" | "ds_cmpstore_b32" => swap_if_equal::<u32>,
    "ds_cmpst_b32" => |old: u32, expected, new| swap_if_equal(old, new, expected),
    "atomic_add" | "ds_add_u32" => u32::wrapping_add,
    "atomic_sub" | "ds_sub_u32" => u32::wrapping_sub,
    "ds_rsub_u32" => |old: u32, a: u32| a.wrapping_sub(old),
    "atomic_csub" => u32::saturating_sub,
    "atomic_smin" | "ds_min_i32" => i32::min,
    "atomic_umin" | "ds_min_u32" => u32::min,
    "atomic_smax" | "ds_max_i32" => i32::max,
    "atomic_umax" | "ds_max_u32" => u32::max,
    "atomic_and" | "ds_and_b32" => |old: u32, a: u32| old & a,
    "atomic_or" | "ds_or_b32" => |old: u32, a: u32| old | a,
    "atomic_xor" | "ds_xor_b32" => |old: u32, a: u32| old ^ a,
    "atomic_inc" | "ds_inc_u32" => |old: u32, top: u32| if old >= top { 0 } else { old + 1 },
    "atomic_dec" | "ds_dec_u32" => |old: u32, top: u32| old.wrapping_sub(1).min(top),
};

const WIDE: Table = table! { Memory, atomic;
    "atomic_swap_x2" | "ds_wrxchg_b64" => |_: u64, new: u64| new,
    "atomic_cmpswap_x2" | "ds_cmpstore_b64" => swap_if_equal::<u64>,
    "ds_cmpst_b64" => |old: u64, expected, new| swap_if_equal(old, new, expected),
    "atomic_add_x2" | "ds_add_u64" => u64::wrapping_add,
    "atomic_sub_x2" | "ds_sub_u64" => u64::wrapping_sub,
    "ds_rsub_u64" => |old: u64, a: u64| a.wrapping_sub(old),
    "atomic_smin_x2" | "ds_min_i64" => i64::min,
    "atomic_umin_x2" | "ds_min_u64" => u64::min,
    "atomic_smax_x2" | "ds_max_i64" => i64::max,
    "atomic_umax_x2" | "ds_max_u64" => u64::max,
    "atomic_and_x2" | "ds_and_b64" => |old: u64, a: u64| old & a,
    "atomic_or_x2" | "ds_or_b64" => |old: u64, a: u64| old | a,
    "atomic_xor_x2" | "ds_xor_b64" => |old: u64, a: u64| old ^ a,
    "atomic_inc_x2" | "ds_inc_u64" => |old: u64, top: u64| if old >= top { 0 } else { old + 1 },
    "atomic_dec_x2" | "ds_dec_u64" => |old: u64, top: u64| old.wrapping_sub(1).min(top),
};

const FLOATS: Table = table! { Memory, atomic;
    "atomic_add_f32" | "ds_add_f32" => |old: f32, a: f32| old + a,
    "atomic_add_f64" | "ds_add_f64" => |old: f64, a: f64| old + a,
    "atomic_fmin" | "ds_min_f32" => min::<f32>,
    "atomic_fmax" | "ds_max_f32" => max::<f32>,
    "atomic_fmin_x2" | "atomic_min_f64" | "ds_min_f64" => min::<f64>,
    "atomic_fmax_x2" | "atomic_max_f64" | "ds_max_f64" => max::<f64>,
    "atomic_pk_add_f16" | "ds_pk_add_f16" => |old: u32, a: u32| {
        let half = |word: u32, shift: u32| Half::from_bits((word >> shift) as u16).0;
        let sum = |shift| Half(half(old, shift) + half(a, shift)).to_bits();
        join(sum(0), sum(16))
    },
    "atomic_pk_add_bf16" | "ds_pk_add_bf16" => |old: u32, a: u32| {
        join(add_brain_floats(old << 16, a << 16), add_brain_floats(old & !0xffff, a & !0xffff))
    },
};

/// Lower than for loads: in a compare-and-swap loop, each switch of waves costs a retry.
const YIELD_PERIOD: usize = 32;

fn swap_if_equal<T: PartialEq>(old: T, new: T, expected: T) -> T {
    if old == expected { new } else { old }
}

/// Adds two numbers of single precision, and rounds to the upper half of one.
fn add_brain_floats(a: u32, b: u32) -> u16 {
    to_brain_float(f32::from_bits(a) + f32::from_bits(b))
}

fn atomic<S, F: Operation<S>>(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let wide = F::Output::VALUE.is_wide();
    update(wave, bus, instruction, wide, &move |words| operation.call(words).split())
}

/// Lanes take their turns in rising order.
fn update(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
    wide: bool,
    operation: &dyn Fn([[u32; 2]; 3]) -> [u32; 3],
) -> Step {
    let size = if wide { 8 } else { 4 };
    let first = instruction.operands[Access::DATA].row();
    let second = match (instruction.access.space, instruction.operands[Access::BASE].place) {
        (Space::Shared, Place::Vector(row)) => row,
        _ => first + size / 4,
    };
    let addresses = Addresses::of(wave, instruction, instruction.access.offsets[0], size);
    let (file, olds) = (&wave.vector, &mut wave.result);
    let updated = |lane: usize, old| {
        let operand = |row: usize| [file[row][lane], file[row + 1][lane]];
        operation([old, operand(first), operand(second)])
    };
    let is_beside_host = addresses.reach_host(bus);
    addresses.visit(size, &mut wave.scratch, wave.slot, bus, |window, offsets, lanes| {
        match window {
            Window::Bytes(bytes) => {
                for lane in each_lane(lanes) {
                    let place = &mut bytes[offsets[lane] as usize..][..size];
                    let old = read_modify_write(place, is_beside_host, |old| {
                        let [low, high, _] = updated(lane, old.to_words());
                        u64::from_words(low, high)
                    });
                    [olds[0][lane], olds[1][lane]] = old.to_words();
                }
            }
            // The compiler steers wide atomics away from private memory.
            Window::Private(_) if wide => return Err(Fault::Unsupported.into()),
            Window::Private(scratch) => {
                scratch.load(offsets, lanes, size, &mut olds[..1]);
                let new = array::from_fn(|lane| updated(lane, [olds[0][lane], 0])[0]);
                scratch.store(offsets, lanes, size, &[new]);
            }
        }
        Ok(())
    })?;
    if let Place::Vector(row) = instruction.operands[0].place {
        wave.write_rows(row, wide, addresses.lanes);
    }
    bus.totals.atomic_instructions += u64::from(addresses.lanes != 0);
    bus.totals.atomic_lanes += u64::from(addresses.lanes.count_ones());
    bus.sometimes_yield(YIELD_PERIOD)
}
