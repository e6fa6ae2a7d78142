//! A launch, as a dispatch packet describes it, and the registers that its waves start with.

use std::array;

use super::Wave;
use crate::arch::Arch;
use crate::image::Kernel;
use crate::isa::{EXEC, Place, TRAP_TEMPORARIES};
use crate::memory::{Memory, Viewer};

pub const COMPUTE_UNITS: usize = 4;
pub const WAVES_PER_UNIT: usize = 32;
pub const MAX_GROUP_SIZE: u32 = 1024;

/// A buffer descriptor with swizzling and the lane's index switched on, which marks it as scratch.
const SCRATCH_DESCRIPTOR: [u32; 4] = [0, 1 << 31, u32::MAX, 1 << 23];

pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub arch: Arch,
    pub viewer: Viewer,
    /// Where the image is loaded.
    pub base: u64,
    /// In work-items. The last workgroup along an axis may be smaller than the others.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_size: usize,
    /// Of one lane, with its stack.
    pub private_size: usize,
    pub pointers: Pointers,
    /// All workgroups run at once.
    pub cooperative: bool,
}

/// What the runtime has put into memory for a launch.
#[derive(Clone, Copy)]
pub struct Pointers {
    pub packet: u64,
    pub queue: u64,
    pub arguments: u64,
}

impl Dispatch<'_> {
    pub fn groups(&self) -> [u32; 3] {
        array::from_fn(|axis| self.grid[axis].div_ceil(self.block[axis]))
    }

    pub(super) fn group_count(&self) -> u64 {
        self.groups().iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    pub(super) fn group_id(&self, index: u64) -> [u32; 3] {
        coordinates(index, self.groups())
    }

    fn block_of(&self, group: [u32; 3]) -> [u32; 3] {
        array::from_fn(|axis| {
            self.block[axis].min(self.grid[axis] - group[axis] * self.block[axis])
        })
    }

    pub(super) fn waves_in(&self, group: [u32; 3]) -> usize {
        let lanes = self.block_of(group).iter().product::<u32>() as usize;
        lanes.div_ceil(self.kernel.descriptor.wave_size())
    }

    /// The scalar registers that every wave of the launch starts with.
    pub(super) fn user_registers(&self, memory: &mut Memory) -> Vec<u32> {
        let descriptor = &self.kernel.descriptor;
        let pointer = |address: u64| [address as u32, (address >> 32) as u32];
        // In the order of the bits that ask for them. The two pairs of zeros are the dispatch's
        // number and the base of flat scratch.
        let offered: [&[u32]; 7] = [
            &SCRATCH_DESCRIPTOR,
            &pointer(self.pointers.packet),
            &pointer(self.pointers.queue),
            &pointer(self.pointers.arguments),
            &[0, 0],
            &[0, 0],
            &[self.private_size as u32],
        ];
        let wanted = (0..offered.len()).filter(|&bit| descriptor.wants_user_registers(bit));
        let mut registers: Vec<u32> = wanted.flat_map(|bit| offered[bit]).copied().collect();

        let (start, bytes) = memory.around(self.pointers.arguments, self.viewer);
        let arguments = &bytes[(self.pointers.arguments - start) as usize..];
        let preloaded = descriptor.preloaded_arguments();
        let words = arguments.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        registers.extend(words.skip(preloaded.start).take(preloaded.len()));
        registers.resize(descriptor.user_register_count(), 0);
        registers
    }

    /// Makes `wave` the one at `index` in the workgroup `group`.
    pub(super) fn start(&self, wave: &mut Wave, user: &[u32], group: [u32; 3], index: usize) {
        let descriptor = &self.kernel.descriptor;
        wave.size = descriptor.wave_size();
        wave.is_rdna = self.arch.is_rdna();
        wave.mode = descriptor.float_mode();
        wave.indexed = 0;
        wave.scratch.limit = self.private_size;

        // The zeros after the workgroup's index include the wave's offset in scratch.
        wave.scalar = [0; 128];
        let ids = (0..3).filter(|&axis| descriptor.wants_group_id(axis)).map(|axis| group[axis]);
        for (register, value) in wave.scalar.iter_mut().zip(user.iter().copied().chain(ids)) {
            *register = value;
        }
        // From gfx12 on, a wave learns its place from these.
        wave.scalar[TRAP_TEMPORARIES + 7..][..3].copy_from_slice(&[
            group[2] << 16 | group[1],
            (index as u32) << 25,
            group[0],
        ]);

        let (block, first) = (self.block_of(group), index * wave.size);
        let lanes = (block.iter().product::<u32>() as usize - first).min(wave.size);
        wave.set_mask(Place::Scalar(EXEC), u64::MAX >> (64 - lanes));
        let mut next = coordinates(first as u64, block);
        let ids: [[u32; 3]; 64] = array::from_fn(|_| {
            let id = next;
            next = match id {
                [x, y, z] if x + 1 < block[0] => [x + 1, y, z],
                [_, y, z] if y + 1 < block[1] => [0, y + 1, z],
                [_, _, z] => [0, 0, z + 1],
            };
            id
        });
        if self.arch.generation() == 10 {
            for axis in 0..3 {
                wave.vector[axis] = ids.map(|id| id[axis]);
            }
        } else {
            let axes = u32::MAX >> (32 - 10 * descriptor.lane_id_axes());
            wave.vector[0] = ids.map(|[x, y, z]| (x | y << 10 | z << 20) & axes);
        }
    }
}

fn coordinates(index: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = sizes.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|value| value as u32)
}
