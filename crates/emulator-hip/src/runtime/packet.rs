//! What HIP hands to a kernel: its dispatch packet, its queue and its arguments, in one allocation.

use lanecount_emulator_core::ffi::Shape;

use super::hostcall::Hostcall;
use crate::image::Kernel;
use crate::machine::{PRIVATE_APERTURE, Pointers, SHARED_APERTURE};
use crate::memory::{Memory, Owner};

const PACKET: usize = 0;
const QUEUE: usize = 64;
const GRID_SYNC: usize = 320;
const ARGUMENTS: usize = 384;

/// `arguments` are the explicit ones, laid out. The allocation starts with the packet.
pub fn write(
    kernel: &Kernel,
    shape: Shape,
    arguments: &[u8],
    memory: &mut Memory,
    hostcall: &mut Hostcall,
) -> Pointers {
    let size = ARGUMENTS + kernel.arguments_size.max(arguments.len()).next_multiple_of(64);
    let address = memory.allocate_own(size, Owner::Runtime);
    let mut bytes = vec![0; size];
    bytes[ARGUMENTS..][..arguments.len()].copy_from_slice(arguments);
    let mut put = |offset: usize, size: usize, value: u64| {
        bytes[offset..][..size.min(8)].copy_from_slice(&value.to_le_bytes()[..size.min(8)]);
    };
    put(PACKET + 2, 2, dimensions(shape));
    for axis in 0..3 {
        let (groups, lanes) = (u64::from(shape.grid[axis]), u64::from(shape.block[axis]));
        put(PACKET + 4 + 2 * axis, 2, lanes);
        put(PACKET + 12 + 4 * axis, 4, groups * lanes);
    }
    put(PACKET + 24, 4, kernel.descriptor.private_size.into());
    put(PACKET + 28, 4, u64::from(kernel.descriptor.shared_size) + shape.dynamic_shared as u64);
    put(PACKET + 40, 8, address + ARGUMENTS as u64);
    put(QUEUE + 64, 4, SHARED_APERTURE >> 32);
    put(QUEUE + 68, 4, PRIVATE_APERTURE >> 32);
    put(GRID_SYNC + 12, 4, 1);
    put(GRID_SYNC + 24, 8, (shape.groups() * shape.lanes()) as u64);
    put(GRID_SYNC + 40, 4, shape.groups() as u64);
    for (name, argument) in &kernel.hidden_arguments {
        let value = match name.as_str() {
            "hostcall_buffer" => hostcall.buffer(memory),
            "heap_v1" => hostcall.heap(memory),
            name => hidden_argument(name, shape, address),
        };
        put(ARGUMENTS + argument.offset, argument.size, value);
    }
    memory.own(address, size).copy_from_slice(&bytes);
    let [packet, queue, arguments] = [PACKET, QUEUE, ARGUMENTS].map(|at| address + at as u64);
    Pointers { packet, queue, arguments }
}

fn hidden_argument(name: &str, shape: Shape, allocation: u64) -> u64 {
    let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
    match (name, axis) {
        (_, Some(axis)) if name.starts_with("block_count") => shape.grid[axis].into(),
        (_, Some(axis)) if name.starts_with("group_size") => shape.block[axis].into(),
        ("grid_dims", _) => dimensions(shape),
        ("dynamic_lds_size", _) => shape.dynamic_shared as u64,
        ("shared_base", _) => SHARED_APERTURE >> 32,
        ("private_base", _) => PRIVATE_APERTURE >> 32,
        ("queue_ptr", _) => allocation + QUEUE as u64,
        ("multigrid_sync_arg", _) if shape.cooperative => allocation + GRID_SYNC as u64,
        // Offsets and remainders are zero in HIP, and the rest serve OpenCL.
        _ => 0,
    }
}

fn dimensions(shape: Shape) -> u64 {
    (0..3).rfind(|&axis| shape.grid[axis] > 1 || shape.block[axis] > 1).unwrap_or(0) as u64 + 1
}
