//! One 32-bit value a lane, and masks of lanes.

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

/// Copies the lanes of `mask`.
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
                    let chosen = (bits >> bit & 1).wrapping_neg();
                    to[lane] = from[lane] & chosen | to[lane] & !chosen;
                }
            }
        },
    );
}

pub fn splat(value: u32, to: &mut Lanes) {
    vectorised(&value, to, |value, to| *to = [*value; 64]);
}

/// Gives each lane its bit of `mask`.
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
    let mut halves = [0u32; 2];
    vectorised(
        flags,
        &mut halves,
        #[inline(always)]
        |flags, halves| {
            for (half, bits) in halves.iter_mut().enumerate() {
                *bits = (0..32).fold(0, |bits, bit| bits | flags[32 * half + bit] << bit);
            }
        },
    );
    u64::from(halves[1]) << 32 | u64::from(halves[0])
}
