//! Where each lane of a memory instruction goes, and whether it may.

use crate::isa::{Access, Instruction, Place, Space};
use crate::machine::lanes::{Lanes, ballot, each_lane, splat};
use crate::machine::{Bus, Fault, Kind, PRIVATE_APERTURE, SHARED_APERTURE, Scratch, Step, Wave};
use crate::system::vectorised;

/// A flat address for each lane, as its low and its high words.
pub struct Addresses {
    words: [Lanes; 2],
    /// The active lanes, less those that a buffer's range check drops.
    pub lanes: u64,
}

/// A piece of memory that some of the lanes access.
pub enum Window<'a> {
    Bytes(&'a mut [u8]),
    Private(&'a mut Scratch),
}

impl Addresses {
    pub fn of(wave: &Wave, instruction: &Instruction, offset: i32, size: usize) -> Self {
        let mut addresses = Self { words: [[0; 64]; 2], lanes: wave.exec() };
        let base = &instruction.operands[Access::BASE];
        let vector = match instruction.operands[Access::ADDRESS].place {
            Place::Vector(row) => &wave.vector[row..row + 2],
            _ => &[[0; 64]; 2],
        };
        let wide_offset = i64::from(offset) as u64;
        match instruction.access.space {
            Space::Shared => addresses.in_aperture(SHARED_APERTURE, &vector[0], offset as u32),
            Space::Scratch => {
                let start = wave.word(base).wrapping_add_signed(offset);
                addresses.in_aperture(PRIVATE_APERTURE, &vector[0], start);
            }
            Space::Flat | Space::Global if base.is_null() => {
                addresses.sum(&vector[0], &vector[1], wide_offset);
            }
            Space::Flat | Space::Global => {
                let start = wave.uniform(base, Kind::Wide).wrapping_add(wide_offset);
                addresses.sum(&vector[0], &[0; 64], start);
            }
            Space::Buffer => addresses.in_buffer(wave, instruction, &vector[0], offset, size),
        }
        addresses
    }

    fn in_buffer(
        &mut self,
        wave: &Wave,
        instruction: &Instruction,
        offsets: &Lanes,
        offset: i32,
        size: usize,
    ) {
        let descriptor = &instruction.operands[Access::BASE];
        let start = wave.uniform(descriptor, Kind::Wide);
        let scalar_offset = wave.word(&instruction.operands[Access::BUFFER_OFFSET]);
        if start >> 63 == 1 {
            // Swizzled, and so scratch. Its scalar offsets count the bytes of the whole wave.
            let frame = (start as u32).wrapping_add(scalar_offset) >> wave.size.ilog2();
            return self.in_aperture(PRIVATE_APERTURE, offsets, frame.wrapping_add_signed(offset));
        }
        let records = u64::from(wave.word(&descriptor.plus(2)));
        let fits = |at: u32| u64::from(at) + offset as u64 + size as u64 <= records;
        self.lanes &= ballot(&offsets.map(|at| fits(at).into()));
        self.sum(offsets, &[0; 64], start % (1 << 48) + u64::from(scalar_offset) + offset as u64);
    }

    fn in_aperture(&mut self, aperture: u64, offsets: &Lanes, start: u32) {
        vectorised(offsets, &mut self.words[0], move |offsets, lows| {
            (0..64).for_each(|lane| lows[lane] = offsets[lane].wrapping_add(start));
        });
        splat((aperture >> 32) as u32, &mut self.words[1]);
    }

    fn sum(&mut self, lows: &Lanes, highs: &Lanes, addend: u64) {
        let (low, high) = (addend as u32, (addend >> 32) as u32);
        vectorised(
            &(lows, highs),
            &mut self.words,
            #[inline(always)]
            move |&(lows, highs), sums| {
                for lane in 0..64 {
                    sums[0][lane] = lows[lane].wrapping_add(low);
                    let carry = u32::from(sums[0][lane] < low);
                    sums[1][lane] = highs[lane].wrapping_add(high).wrapping_add(carry);
                }
            },
        );
    }

    fn of_lane(&self, lane: usize) -> u64 {
        u64::from(self.words[1][lane]) << 32 | u64::from(self.words[0][lane])
    }

    /// Whether the first lane goes to memory that no other wave can see.
    pub fn are_private(&self) -> bool {
        each_lane(self.lanes)
            .next()
            .is_none_or(|lane| self.of_lane(lane) >> 48 == PRIVATE_APERTURE >> 48)
    }

    /// Whether the first lane goes to memory that the host's threads can change meanwhile.
    pub fn reach_host(&self, bus: &Bus) -> bool {
        let region = each_lane(self.lanes).next().and_then(|it| bus.memory.find(self.of_lane(it)));
        region.is_some_and(|region| region.owner.device().is_none())
    }

    /// The lanes that lie at most `last` bytes after `start`, and how far each does.
    fn within(&self, start: u64, last: u32) -> (u64, Lanes) {
        let (low, high) = (start as u32, (start >> 32) as u32);
        let mut outcome = [[0; 64]; 2];
        vectorised(
            &self.words,
            &mut outcome,
            #[inline(always)]
            move |[lows, highs], [offsets, inside]| {
                for lane in 0..64 {
                    offsets[lane] = lows[lane].wrapping_sub(low);
                    let borrow = u32::from(lows[lane] < low);
                    let is_near = highs[lane].wrapping_sub(borrow) == high;
                    inside[lane] = u32::from(is_near & (offsets[lane] <= last));
                }
            },
        );
        (ballot(&outcome[1]), outcome[0])
    }

    /// Calls `access` for each piece of memory with its lanes and their offsets in it. An access
    /// of `size` bytes at each of those offsets is in bounds.
    #[inline(always)]
    pub fn visit(
        &self,
        size: usize,
        scratch: &mut Scratch,
        slot: usize,
        bus: &mut Bus,
        mut access: impl FnMut(Window, &Lanes, u64) -> Step,
    ) -> Step {
        let mut pending = self.lanes;
        while let Some(lane) = each_lane(pending).next() {
            let address = self.of_lane(lane);
            let (start, length, window) = match address & !0xffff_ffff {
                PRIVATE_APERTURE => (PRIVATE_APERTURE, scratch.limit, Window::Private(scratch)),
                SHARED_APERTURE => {
                    let bytes = &mut bus.shared[slot][..];
                    (SHARED_APERTURE, bytes.len(), Window::Bytes(bytes))
                }
                _ => {
                    let (start, bytes) = bus.memory.around(address, bus.viewer);
                    (start, bytes.len(), Window::Bytes(bytes))
                }
            };
            let (inside, offsets) = self.within(start, length.saturating_sub(size) as u32);
            if length < size || inside >> lane & 1 == 0 {
                let place = describe(address, length, bus);
                return Err(Fault::Memory { lane, size, place }.into());
            }
            access(window, &offsets, inside & pending)?;
            pending &= !inside;
        }
        Ok(())
    }
}

#[cold]
fn describe(address: u64, length: usize, bus: &Bus) -> String {
    let offset = address as i32;
    match address & !0xffff_ffff {
        PRIVATE_APERTURE => format!("offset {offset} of its {length} bytes of private memory"),
        SHARED_APERTURE => format!("offset {offset} of {length} bytes of shared memory"),
        _ => bus.memory.describe(address, bus.viewer),
    }
}
