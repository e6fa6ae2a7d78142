//! What a kernel finds when it starts: its arguments, its dispatch packet and its registers.

use std::array;

use super::{Hostcall, PRIVATE_APERTURE, SHARED_APERTURE, Wave};
use crate::arch::Arch;
use crate::image::Kernel;
use crate::isa::{EXEC, Place};
use crate::memory::{Memory, Viewer};

pub const COMPUTE_UNITS: usize = 4;
pub const WAVES_PER_UNIT: usize = 32;
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const SHARED_MEMORY: usize = 64 << 10;
/// The stack of one lane, where recursion or indirect calls hide its size from the compiler.
const DYNAMIC_STACK: usize = 128 << 10;

// The layout of the one allocation that describes a launch.
const PACKET: usize = 0;
const QUEUE: usize = 64;
const GRID_SYNC: usize = 320;
const ARGUMENTS: usize = 384;

/// A buffer descriptor with swizzling and the lane's index switched on, which marks it as scratch.
const SCRATCH_DESCRIPTOR: [u32; 4] = [0, 1 << 31, u32::MAX, 1 << 23];

pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub arch: Arch,
    pub viewer: Viewer,
    /// Where the image is loaded.
    pub base: u64,
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    /// The explicit arguments, laid out.
    pub arguments: &'a [u8],
    /// All workgroups run at once.
    pub cooperative: bool,
}

impl Dispatch<'_> {
    pub(super) fn group_count(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }

    pub(super) fn group_id(&self, index: u64) -> [u32; 3] {
        coordinates(index, self.grid)
    }

    fn group_size(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub(super) fn waves_per_group(&self) -> usize {
        self.group_size().div_ceil(self.kernel.descriptor.wave_size())
    }

    pub(super) fn shared_size(&self) -> usize {
        self.kernel.descriptor.shared_size as usize + self.dynamic_shared
    }

    /// The size of the allocation that [`Self::describe`] fills.
    pub(super) fn description_size(&self) -> usize {
        ARGUMENTS + self.kernel.arguments_size.max(self.arguments.len()).next_multiple_of(64)
    }

    /// Writes the dispatch packet, the queue and the arguments at `address`.
    pub(super) fn describe(&self, address: u64, memory: &mut Memory, hostcall: &mut Hostcall) {
        let mut bytes = vec![0; self.description_size()];
        bytes[ARGUMENTS..][..self.arguments.len()].copy_from_slice(self.arguments);
        let mut put = |offset: usize, size: usize, value: u64| {
            bytes[offset..][..size.min(8)].copy_from_slice(&value.to_le_bytes()[..size.min(8)]);
        };
        put(PACKET + 2, 2, self.dimensions());
        for axis in 0..3 {
            let (groups, lanes) = (u64::from(self.grid[axis]), u64::from(self.block[axis]));
            put(PACKET + 4 + 2 * axis, 2, lanes);
            put(PACKET + 12 + 4 * axis, 4, groups * lanes);
        }
        put(PACKET + 24, 4, self.kernel.descriptor.private_size.into());
        put(PACKET + 28, 4, self.shared_size() as u64);
        put(PACKET + 40, 8, address + ARGUMENTS as u64);
        put(QUEUE + 64, 4, SHARED_APERTURE >> 32);
        put(QUEUE + 68, 4, PRIVATE_APERTURE >> 32);
        put(GRID_SYNC + 12, 4, 1);
        put(GRID_SYNC + 24, 8, self.group_count() * self.group_size() as u64);
        put(GRID_SYNC + 40, 4, self.group_count());
        for (name, argument) in &self.kernel.hidden_arguments {
            let value = match name.as_str() {
                "hostcall_buffer" => hostcall.buffer(memory),
                "heap_v1" => hostcall.heap(memory),
                name => self.hidden_argument(name, address),
            };
            put(ARGUMENTS + argument.offset, argument.size, value);
        }
        memory.own(address, bytes.len()).copy_from_slice(&bytes);
    }

    fn hidden_argument(&self, name: &str, description: u64) -> u64 {
        let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
        match (name, axis) {
            (_, Some(axis)) if name.starts_with("block_count") => self.grid[axis].into(),
            (_, Some(axis)) if name.starts_with("group_size") => self.block[axis].into(),
            ("grid_dims", _) => self.dimensions(),
            ("dynamic_lds_size", _) => self.dynamic_shared as u64,
            ("shared_base", _) => SHARED_APERTURE >> 32,
            ("private_base", _) => PRIVATE_APERTURE >> 32,
            ("queue_ptr", _) => description + QUEUE as u64,
            ("multigrid_sync_arg", _) if self.cooperative => description + GRID_SYNC as u64,
            // Offsets and remainders are zero in HIP, and the rest serve OpenCL.
            _ => 0,
        }
    }

    fn dimensions(&self) -> u64 {
        (0..3).rfind(|&axis| self.grid[axis] > 1 || self.block[axis] > 1).unwrap_or(0) as u64 + 1
    }

    /// The scalar registers that every wave of the launch starts with.
    pub(super) fn user_registers(&self, description: u64, memory: &mut Memory) -> Vec<u32> {
        let descriptor = &self.kernel.descriptor;
        let pointer = |offset: usize| {
            let address = description + offset as u64;
            [address as u32, (address >> 32) as u32]
        };
        // In the order of the bits that ask for them. The two pairs of zeros are the dispatch's
        // number and the base of flat scratch.
        let offered: [&[u32]; 7] = [
            &SCRATCH_DESCRIPTOR,
            &pointer(PACKET),
            &pointer(QUEUE),
            &pointer(ARGUMENTS),
            &[0, 0],
            &[0, 0],
            &[descriptor.private_size],
        ];
        let wanted = (0..offered.len()).filter(|&bit| descriptor.wants_user_registers(bit));
        let mut registers: Vec<u32> = wanted.flat_map(|bit| offered[bit]).copied().collect();

        let arguments = &memory.own(description, self.description_size())[ARGUMENTS..];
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
        wave.scratch.limit = descriptor.private_size as usize
            + if descriptor.has_dynamic_stack() { DYNAMIC_STACK } else { 0 };

        // The zeros after the workgroup's index include the wave's offset in scratch.
        wave.scalar = [0; 128];
        let ids = (0..3).filter(|&axis| descriptor.wants_group_id(axis)).map(|axis| group[axis]);
        for (register, value) in wave.scalar.iter_mut().zip(user.iter().copied().chain(ids)) {
            *register = value;
        }

        let first = index * wave.size;
        let lanes = (self.group_size() - first).min(wave.size);
        wave.set_mask(Place::Scalar(EXEC), u64::MAX >> (64 - lanes));
        let mut next = coordinates(first as u64, self.block);
        let ids: [[u32; 3]; 64] = array::from_fn(|_| {
            let id = next;
            next = match id {
                [x, y, z] if x + 1 < self.block[0] => [x + 1, y, z],
                [_, y, z] if y + 1 < self.block[1] => [0, y + 1, z],
                [_, _, z] => [0, 0, z + 1],
            };
            id
        });
        if self.arch.is_rdna() {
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
