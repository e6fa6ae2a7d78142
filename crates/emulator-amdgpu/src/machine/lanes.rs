//! One 32-bit value a lane, and masks of lanes.

use std::hint::select_unpredictable;
use std::iter;

use crate::system::vectorised;

/// A wave of 32 leaves the upper half unused, so that every loop has one fixed length.
pub type Lanes = [u32; 64];

/// The lanes of a mask, in rising order.
pub fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Like [`each_lane`], and faster for a full wave, whose loop can be unrolled.
#[inline(always)]
pub fn for_each_lane(mask: u64, mut visit: impl FnMut(usize)) {
    for first in [0, 32] {
        match (mask >> first) as u32 {
            u32::MAX => (0..32).for_each(|lane| visit(first + lane)),
            half => each_lane(u64::from(half) << first).for_each(&mut visit),
        }
    }
}

/// Copies the lanes of `mask`.
#[inline(never)]
pub fn blend(from: &Lanes, to: &mut Lanes, mask: u64) {
    vectorised(
        from,
        to,
        #[inline(always)]
        move |from, to| {
            if mask == u64::MAX {
                *to = *from;
                return;
            }
            for half in 0..2 {
                let bits = (mask >> (32 * half)) as u32;
                for bit in 0..32 {
                    let lane = 32 * half + bit;
                    to[lane] = select_unpredictable(bits & 1 << bit != 0, from[lane], to[lane]);
                }
            }
        },
    );
}

#[inline(never)]
pub fn splat(value: u32, to: &mut Lanes) {
    vectorised(&value, to, |value, to| *to = [*value; 64]);
}

/// Gives each lane its bit of `mask`.
#[inline(never)]
pub fn spread(mask: u64, to: &mut Lanes) {
    vectorised(
        &mask,
        to,
        #[inline(always)]
        |mask, to| {
            for half in 0..2 {
                let bits = (mask >> (32 * half)) as u32;
                for bit in 0..32 {
                    to[32 * half + bit] = bits >> bit & 1;
                }
            }
        },
    );
}

/// The mask of the lanes that hold 1. All others must hold 0.
pub fn ballot(flags: &Lanes) -> u64 {
    let mut mask = 0;
    vectorised(
        flags,
        &mut mask,
        #[inline(always)]
        |flags, mask| {
            let half = |first: usize| (0..32).fold(0, |bits, bit| bits | flags[first + bit] << bit);
            *mask = u64::from(half(32)) << 32 | u64::from(half(0));
        },
    );
    mask
}
