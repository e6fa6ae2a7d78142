//! What one instruction of one warp works on.

use super::Dispatch;
use super::block::Common;
use super::warp::Threads;

pub const LANES: usize = 32;

/// A register's value in each lane. Bits past those of its type are arbitrary.
pub type Row = [u64; LANES];

#[derive(Clone, Copy)]
pub struct Register(pub u32);

#[derive(Clone, Copy)]
pub enum Source {
    Register(u32),
    Constant(u32),
}

impl From<Register> for Source {
    fn from(Register(row): Register) -> Self {
        Self::Register(row)
    }
}

pub struct Lanes<'a> {
    pub(super) registers: &'a mut [Row],
    pub(super) constants: &'a [Row],
    /// The lanes that run the instruction.
    pub mask: u32,
    /// Where the function's part of the stack starts and ends.
    pub frame_start: u64,
    pub frame_end: &'a mut u64,
    pub warp: &'a mut Threads,
    pub block: &'a mut Common,
    pub dispatch: &'a Dispatch,
}

#[inline(always)]
pub fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// All ones if the lane is in the mask.
#[inline(always)]
pub fn lane_bits(mask: u32, lane: usize) -> u64 {
    (u64::from(mask) >> lane & 1).wrapping_neg()
}

#[inline(always)]
pub fn blend(old: &mut Row, new: &Row, mask: u32) {
    if mask == u32::MAX {
        *old = *new;
    } else {
        for lane in 0..LANES {
            old[lane] ^= (old[lane] ^ new[lane]) & lane_bits(mask, lane);
        }
    }
}

/// The lanes in which a predicate is true.
#[inline(always)]
pub fn true_lanes(row: &Row) -> u32 {
    let mut mask = 0;
    for (lane, bits) in row.iter().enumerate() {
        mask |= (bits & 1) << lane;
    }
    mask as u32
}

impl Lanes<'_> {
    #[inline(always)]
    pub fn read(&self, source: Source) -> &Row {
        match source {
            Source::Register(row) => &self.registers[row as usize],
            Source::Constant(row) => &self.constants[row as usize],
        }
    }

    #[inline(always)]
    pub fn write(&mut self, Register(row): Register, values: &Row) {
        blend(&mut self.registers[row as usize], values, self.mask);
    }

    #[inline(always)]
    pub fn first(&self) -> usize {
        self.mask.trailing_zeros() as usize % LANES
    }
}
