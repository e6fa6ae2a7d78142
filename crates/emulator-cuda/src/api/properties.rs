//! What a device says about itself.

use lanecount_emulator_core::Result;
use lanecount_emulator_core::ffi::Buffer;
use lanecount_emulator_core::memory::CAPACITY;

use super::calls;
use crate::runtime::{MOST_THREADS, MULTIPROCESSORS, Model, REGISTERS, Runtime, USUAL_SHARED};

pub fn name(model: Model) -> String {
    format!("lanecount emulator (sm_{})", model.capability)
}

/// By its number in `cudaDeviceAttr`. What the emulator lacks is 0.
pub fn attribute(runtime: &mut Runtime, device: usize, which: u32) -> u64 {
    let model = runtime.model(device);
    match which {
        // The largest block and grid.
        1..=3 => MOST_THREADS,
        4 => 64,
        5 | 11 => i32::MAX as u64,
        6 | 7 => 65535,
        // Memory and registers.
        8 => USUAL_SHARED,
        9 => 64 << 10,
        12 | 82 => REGISTERS,
        38 => 4 << 20,
        81 => model.shared,
        97 => model.most_shared(),
        111 => model.reserved_shared(),
        // The warp's size, and alignments.
        10 | 51 => 32,
        14 | 30 => 512,
        // Clocks in kilohertz, the bus's width, and how much slower doubles are.
        13 | 36 => 1_000_000,
        37 => 256,
        87 => 2,
        16 => MULTIPROCESSORS,
        33 => runtime.device_number(device) as u64 + 1,
        39 => model.threads,
        106 => model.blocks,
        75 => (model.capability / 10).into(),
        76 => (model.capability % 10).into(),
        // Overlap, mapping, unified and managed memory, priorities, caches, cooperative launches, pools.
        15 | 19 | 31 | 40 | 41 | 78..=80 | 83 | 89..=91 | 95 | 99 | 115 => 1,
        _ => 0,
    }
}

/// The fields of `cudaDeviceProp` from `sharedMemPerBlock` on, each by its attributes.
enum Field {
    Ints(&'static [u32]),
    Size(u32),
    /// An `int` that CUDA 13 has dropped.
    Old(u32),
}

use Field::{Ints, Old, Size};

#[rustfmt::skip]
const FIELDS: &[Field] = &[
    Size(8), Ints(&[12, 10]), Size(11), Ints(&[1, 2, 3, 4, 5, 6, 7]), Old(13), Size(9), Ints(&[75, 76]),
    Size(14), Size(51), Old(15), Ints(&[16]), Old(17), Ints(&[18, 19]), Old(20),
    // The sizes of textures and surfaces.
    Old(0), Ints(&[0; 39]),
    Size(30), Ints(&[31, 32, 33, 34, 50, 35, 40, 41]), Old(36), Ints(&[37, 38, 108, 39, 78, 79, 80]),
    Size(81), Ints(&[82, 83, 84, 85, 86]), Old(87), Ints(&[88, 89, 90, 91, 95]), Old(96),
    Size(97), Ints(&[100, 101, 106, 109]), Size(111), Ints(&[99, 112, 113, 114, 115]),
];

const NAME_BYTES: usize = 256;
/// The name, two ids and a mask, padded.
const HEAD_BYTES: usize = NAME_BYTES + 32;

fn properties(runtime: &mut Runtime, buffer: Buffer<u8>, device: i32, is_old: bool) -> Result {
    let device = runtime.device(device)?;
    let mut bytes = name(runtime.model(device)).into_bytes();
    bytes.resize(NAME_BYTES, 0);
    bytes.extend([runtime.device_number(device) as u8 + 1; 16]);
    bytes.resize(HEAD_BYTES, 0);
    bytes.extend(CAPACITY.to_le_bytes());
    for field in FIELDS {
        let (attributes, width) = match field {
            Ints(attributes) => (*attributes, 4),
            Size(which) => (std::slice::from_ref(which), 8),
            Old(which) => (&std::slice::from_ref(which)[..is_old.into()], 4),
        };
        bytes.resize(bytes.len().next_multiple_of(width), 0);
        attributes.iter().for_each(|&which| {
            bytes.extend(&attribute(runtime, device, which).to_le_bytes()[..width])
        });
    }
    bytes.resize(if is_old { 1032 } else { 1008 }, 0);
    buffer.fill(&bytes)
}

calls! {
    query cudaGetDeviceProperties(buffer: Buffer<u8>, device: i32) |it| properties(it, buffer, device, false);
    query cudaGetDeviceProperties_v2(buffer: Buffer<u8>, device: i32) |it| properties(it, buffer, device, true);
}
