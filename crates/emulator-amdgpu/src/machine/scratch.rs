//! The private memory of a wave's lanes.

use super::lanes::{self, Lanes, each_lane};

/// Interleaved by dwords, as on the hardware, so that a spill is a copy of one row.
#[derive(Default)]
pub struct Scratch {
    rows: Vec<Lanes>,
    /// The bytes that each lane may use.
    pub limit: usize,
}

impl Scratch {
    /// Makes room for `size` bytes at each lane's offset. Returns the offset if all have the same.
    fn reserve(&mut self, offsets: &Lanes, mask: u64, size: usize) -> Option<usize> {
        let first = offsets[mask.trailing_zeros() as usize % 64];
        let uniform = lanes::ballot(&offsets.map(|offset| (offset != first).into())) & mask == 0;
        let highest = match uniform {
            true => first,
            false => each_lane(mask).map(|lane| offsets[lane]).max().unwrap_or(0),
        };
        let rows = (highest as usize + size).div_ceil(4);
        if self.rows.len() < rows {
            self.rows.resize(rows, [0; 64]);
        }
        uniform.then_some(first as usize)
    }

    /// Reads `size` bytes a lane, at most 4 of them into each row of `to`.
    pub fn load(&mut self, offsets: &Lanes, mask: u64, size: usize, to: &mut [Lanes]) {
        if let Some(offset) = self.reserve(offsets, mask, size)
            && (offset | size).is_multiple_of(4)
        {
            let rows = self.rows[offset / 4..].iter().zip(to);
            return rows.for_each(|(from, to)| lanes::blend(from, to, mask));
        }
        for lane in each_lane(mask) {
            for (index, row) in to.iter_mut().enumerate() {
                let start = offsets[lane] as usize + 4 * index;
                let byte = |at: usize| self.rows[at / 4][lane] >> (at % 4 * 8) & 0xff;
                row[lane] = match (start | size) % 4 {
                    0 => self.rows[start / 4][lane],
                    _ => (0..size.min(4)).map(|at| byte(start + at) << (8 * at)).sum(),
                };
            }
        }
    }

    pub fn store(&mut self, offsets: &Lanes, mask: u64, size: usize, from: &[Lanes]) {
        if let Some(offset) = self.reserve(offsets, mask, size)
            && (offset | size).is_multiple_of(4)
        {
            let rows = from.iter().zip(&mut self.rows[offset / 4..]);
            return rows.for_each(|(from, to)| lanes::blend(from, to, mask));
        }
        for lane in each_lane(mask) {
            for (index, row) in from.iter().enumerate() {
                let start = offsets[lane] as usize + 4 * index;
                if (start | size).is_multiple_of(4) {
                    self.rows[start / 4][lane] = row[lane];
                    continue;
                }
                for (at, byte) in (start..start + size.min(4)).zip(row[lane].to_le_bytes()) {
                    let (word, shift) = (&mut self.rows[at / 4][lane], at % 4 * 8);
                    *word = *word & !(0xff << shift) | u32::from(byte) << shift;
                }
            }
        }
    }
}
