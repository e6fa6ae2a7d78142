//! Asking about kernels.

use super::{Out, Status, call};
use crate::machine::COMPUTE_UNITS;
use crate::runtime::SHARED_MEMORY;
use crate::runtime::{Error, Handle, Result, Runtime, Symbol, groups_per_unit};

/// `hipFuncAttributes`.
#[derive(Default)]
#[repr(C)]
struct FunctionAttributes {
    binary_version: i32,
    cache_mode: i32,
    constant_size: usize,
    private_size: usize,
    max_dynamic_shared: i32,
    max_block_size: i32,
    registers: i32,
    shared_carveout: i32,
    ptx_version: i32,
    shared_size: usize,
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttributes(attributes: Out<FunctionAttributes>, function: u64) -> Status {
    call("hipFuncGetAttributes", |runtime| {
        let function = runtime.registered_function(function)?;
        runtime.with_kernel(&function, runtime.current_device(), |kernel| {
            let shared_size = kernel.descriptor.shared_size as usize;
            attributes.set(FunctionAttributes {
                private_size: kernel.descriptor.private_size as usize,
                max_dynamic_shared: SHARED_MEMORY.saturating_sub(shared_size) as i32,
                max_block_size: kernel.max_group_size as i32,
                registers: kernel.vector_registers as i32,
                shared_size,
                ..FunctionAttributes::default()
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncSetAttribute(function: u64, _attribute: i32, _value: i32) -> Status {
    call("hipFuncSetAttribute", |runtime| runtime.registered_function(function).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncSetCacheConfig(function: u64, _preference: i32) -> Status {
    call("hipFuncSetCacheConfig", |runtime| runtime.registered_function(function).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncSetSharedMemConfig(function: u64, _bank_size: i32) -> Status {
    call("hipFuncSetSharedMemConfig", |runtime| runtime.registered_function(function).map(drop))
}

fn occupancy(function: Symbol, runtime: &mut Runtime, block: i32, shared: usize) -> Result<i32> {
    let block = usize::try_from(block).or(Err(Error::InvalidValue))?;
    runtime.with_kernel(&function, runtime.current_device(), |kernel| {
        Ok(groups_per_unit(kernel, block, shared) as i32)
    })
}

/// The largest block that the kernel allows, and how many of them fill the device.
fn best_shape(
    function: Symbol,
    runtime: &mut Runtime,
    shared: usize,
    limit: i32,
) -> Result<[i32; 2]> {
    let largest = runtime.with_kernel(&function, runtime.current_device(), |kernel| {
        Ok(kernel.max_group_size as i32)
    })?;
    let block = if limit > 0 { largest.min(limit) } else { largest };
    Ok([COMPUTE_UNITS as i32 * occupancy(function, runtime, block, shared)?, block])
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<i32>,
    function: u64,
    block: i32,
    shared: usize,
) -> Status {
    call("hipOccupancyMaxActiveBlocksPerMultiprocessor", |runtime| {
        blocks.set(occupancy(runtime.registered_function(function)?, runtime, block, shared)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<i32>,
    function: u64,
    block: i32,
    shared: usize,
    _flags: u32,
) -> Status {
    call("hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", |runtime| {
        blocks.set(occupancy(runtime.registered_function(function)?, runtime, block, shared)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<i32>,
    function: Handle,
    block: i32,
    shared: usize,
) -> Status {
    call("hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", |runtime| {
        blocks.set(occupancy(runtime.module_function(function)?, runtime, block, shared)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxPotentialBlockSize(
    grid: Out<i32>,
    block: Out<i32>,
    function: u64,
    shared: usize,
    limit: i32,
) -> Status {
    call("hipOccupancyMaxPotentialBlockSize", |runtime| {
        let [groups, lanes] =
            best_shape(runtime.registered_function(function)?, runtime, shared, limit)?;
        grid.set(groups).and(block.set(lanes))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxPotentialBlockSize(
    grid: Out<i32>,
    block: Out<i32>,
    function: Handle,
    shared: usize,
    limit: i32,
) -> Status {
    call("hipModuleOccupancyMaxPotentialBlockSize", |runtime| {
        let [groups, lanes] =
            best_shape(runtime.module_function(function)?, runtime, shared, limit)?;
        grid.set(groups).and(block.set(lanes))
    })
}
