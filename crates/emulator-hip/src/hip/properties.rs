//! What a device says about itself.

use std::ffi::c_char;

use super::{Buffer, Out, Status, call};
use crate::arch::Arch;
use crate::machine::{COMPUTE_UNITS, MAX_GROUP_SIZE, WAVES_PER_UNIT};
use crate::memory::CAPACITY;
use crate::runtime::SHARED_MEMORY;
use crate::runtime::{Error, Result, Runtime};

/// In kHz. The figures for clocks and caches are nominal.
const CLOCK: i32 = 1_000_000;

/// Atomics, doubles, votes, shuffles, fences and 3D grids; no surfaces or dynamic parallelism.
const FEATURES: u32 = 0b0_1011_1111_1111_1111;

/// `hipDeviceProp_t`.
#[repr(C)]
struct Properties {
    name: [u8; 256],
    global_memory: usize,
    shared_per_block: usize,
    registers_per_block: i32,
    wave_size: i32,
    max_block_size: i32,
    max_block: [i32; 3],
    max_grid: [i32; 3],
    clock: i32,
    memory_clock: i32,
    memory_bus_width: i32,
    constant_memory: usize,
    major: i32,
    minor: i32,
    compute_units: i32,
    l2_size: i32,
    max_threads_per_unit: i32,
    compute_mode: i32,
    instruction_clock: i32,
    features: u32,
    concurrent_kernels: i32,
    pci_domain: i32,
    pci_bus: i32,
    pci_device: i32,
    shared_per_unit: usize,
    is_multi_gpu_board: i32,
    can_map_host_memory: i32,
    arch_number: i32,
    arch_name: [u8; 256],
    integrated: i32,
    cooperative_launch: i32,
    cooperative_multi_device_launch: i32,
    texture_sizes: [i32; 7],
    flush_registers: [usize; 2],
    max_pitch: usize,
    texture_alignments: [usize; 2],
    /// From `kernelExecTimeoutEnabled` to `asicRevision`.
    absent_features: [i32; 9],
    managed_memory: i32,
    direct_managed_access: i32,
    concurrent_managed_access: i32,
    pageable_access: [i32; 2],
}

fn padded(text: &str) -> [u8; 256] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}

fn name(arch: Arch) -> String {
    format!("lanecount emulator ({})", arch.name())
}

impl Properties {
    fn of(runtime: &mut Runtime, ordinal: i32) -> Result<Self> {
        let device = runtime.device(ordinal)?;
        let arch = runtime.arch(device);
        let (major, minor) = arch.version();
        Ok(Self {
            name: padded(&name(arch)),
            global_memory: CAPACITY,
            shared_per_block: SHARED_MEMORY,
            registers_per_block: 65536,
            wave_size: arch.wave_size() as i32,
            max_block_size: MAX_GROUP_SIZE as i32,
            max_block: [MAX_GROUP_SIZE as i32; 3],
            max_grid: [i32::MAX; 3],
            clock: CLOCK,
            memory_clock: CLOCK,
            memory_bus_width: 64,
            constant_memory: i32::MAX as usize,
            major,
            minor,
            compute_units: COMPUTE_UNITS as i32,
            l2_size: 1 << 20,
            max_threads_per_unit: (WAVES_PER_UNIT * arch.wave_size()) as i32,
            compute_mode: 0,
            instruction_clock: CLOCK,
            features: FEATURES,
            concurrent_kernels: 0,
            pci_domain: 0,
            pci_bus: runtime.device_number(device) as i32,
            pci_device: 0,
            shared_per_unit: SHARED_MEMORY,
            is_multi_gpu_board: 0,
            can_map_host_memory: 1,
            arch_number: major * 100 + minor * 10,
            arch_name: padded(arch.name()),
            integrated: 0,
            cooperative_launch: 1,
            cooperative_multi_device_launch: 0,
            texture_sizes: [0; 7],
            flush_registers: [0; 2],
            max_pitch: i32::MAX as usize,
            texture_alignments: [256; 2],
            absent_features: [0; 9],
            managed_memory: 1,
            direct_managed_access: 1,
            concurrent_managed_access: 0,
            pageable_access: [0; 2],
        })
    }

    /// By the value of `hipDeviceAttribute_t`.
    fn attribute(&self, attribute: i32) -> Result<i32> {
        let limited = |bytes: usize| i32::try_from(bytes).unwrap_or(i32::MAX);
        Ok(match attribute {
            3 => self.can_map_host_memory,
            5 => self.clock,
            10 => self.cooperative_launch,
            13 => self.direct_managed_access,
            19 => self.l2_size,
            23 => self.major,
            24 => self.managed_memory,
            25 => WAVES_PER_UNIT as i32,
            26..=28 | 56 => self.max_block_size,
            29..=31 => self.max_grid[0],
            57 => self.max_threads_per_unit,
            58 => limited(self.max_pitch),
            59 => self.memory_bus_width,
            60 => self.memory_clock,
            61 => self.minor,
            63 | 10015 => self.compute_units,
            67 => self.pci_bus,
            71 | 72 => self.registers_per_block,
            74 | 75 => limited(self.shared_per_block),
            76 | 10002 => limited(self.shared_per_unit),
            81 | 82 => limited(self.texture_alignments[0]),
            83 => limited(self.constant_memory),
            84 => limited(self.global_memory),
            // Unified addressing.
            85 => 1,
            87 => self.wave_size,
            10000 => self.instruction_clock,
            10003 => self.arch_number,
            // The others name features that the emulator lacks.
            0..=88 | 10001..=10016 => 0,
            _ => return Err(Error::InvalidValue),
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceProperties(properties: Out<Properties>, device: i32) -> Status {
    call("hipGetDeviceProperties", |runtime| properties.set(Properties::of(runtime, device)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(value: Out<i32>, attribute: i32, device: i32) -> Status {
    call("hipDeviceGetAttribute", |runtime| {
        value.set(Properties::of(runtime, device)?.attribute(attribute)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, device: i32) -> Status {
    call("hipDeviceComputeCapability", |runtime| {
        let properties = Properties::of(runtime, device)?;
        major.set(properties.major).and(minor.set(properties.minor))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceTotalMem(bytes: Out<usize>, device: i32) -> Status {
    call("hipDeviceTotalMem", |runtime| bytes.set(Properties::of(runtime, device)?.global_memory))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetName(buffer: Buffer<c_char>, size: i32, device: i32) -> Status {
    call("hipDeviceGetName", |runtime| {
        let device = runtime.device(device)?;
        let name = name(runtime.arch(device));
        buffer.text(size, &name)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetPCIBusId(buffer: Buffer<c_char>, size: i32, device: i32) -> Status {
    call("hipDeviceGetPCIBusId", |runtime| {
        let id = format!("0000:{:02x}:00.0", Properties::of(runtime, device)?.pci_bus);
        buffer.text(size, &id)
    })
}
