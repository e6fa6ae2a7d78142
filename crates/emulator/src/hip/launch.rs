//! Launching kernels, and asking about them.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::{Out, Status, call, status, submit};
use crate::machine::{COMPUTE_UNITS, SHARED_MEMORY};
use crate::memory::Pointer;
use crate::runtime::{
    Arguments, Error, Handle, Result, Runtime, Shape, Symbol, Work, groups_per_unit,
};

// The keys in the `extra` list of `hipModuleLaunchKernel`.
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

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

thread_local! {
    /// Of the `<<<...>>>` whose arguments are being evaluated. With no destructor, a launch still
    /// works in an exit handler.
    static CONFIGURATIONS: RefCell<ManuallyDrop<Vec<(Shape, Handle)>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

fn shape(grid: Dim3, block: Dim3, dynamic_shared: usize) -> Shape {
    Shape { grid: grid.0, block: block.0, dynamic_shared, cooperative: false }
}

fn launch_registered(
    runtime: &mut Runtime,
    function: u64,
    shape: Shape,
    arguments: Pointer,
    stream: Handle,
) -> Result<Vec<(usize, Work)>> {
    let function = runtime.registered_function(function)?;
    let work = runtime.prepare_launch(function, shape, Arguments::Each(arguments), stream)?;
    runtime.submit(stream, work)
}

#[unsafe(no_mangle)]
extern "C" fn __hipPushCallConfiguration(
    grid: Dim3,
    block: Dim3,
    shared: usize,
    stream: Handle,
) -> Status {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push((shape(grid, block, shared), stream)));
    0
}

#[unsafe(no_mangle)]
extern "C" fn __hipPopCallConfiguration(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared: Out<usize>,
    stream: Out<Handle>,
) -> Status {
    let Some((shape, handle)) = CONFIGURATIONS.with_borrow_mut(|stack| stack.pop()) else {
        return status(Err(Error::MissingConfiguration));
    };
    grid.offer(Dim3(shape.grid));
    block.offer(Dim3(shape.block));
    shared.offer(shape.dynamic_shared);
    stream.offer(handle);
    0
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchKernel(
    function: u64,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared: usize,
    stream: Handle,
) -> Status {
    submit("hipLaunchKernel", |runtime| {
        launch_registered(runtime, function, shape(grid, block, shared), arguments, stream)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchCooperativeKernel(
    function: u64,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared: u32,
    stream: Handle,
) -> Status {
    submit("hipLaunchCooperativeKernel", |runtime| {
        let shape = Shape { cooperative: true, ..shape(grid, block, shared as usize) };
        launch_registered(runtime, function, shape, arguments, stream)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLaunchKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared: u32,
    stream: Handle,
    arguments: Pointer,
    extra: Pointer,
) -> Status {
    submit("hipModuleLaunchKernel", |runtime| {
        let shape = shape(
            Dim3([grid_x, grid_y, grid_z]),
            Dim3([block_x, block_y, block_z]),
            shared as usize,
        );
        let arguments =
            if extra.is_null() { Arguments::Each(arguments) } else { packed_arguments(extra)? };
        let work =
            runtime.prepare_launch(runtime.module_function(function)?, shape, arguments, stream)?;
        runtime.submit(stream, work)
    })
}

fn packed_arguments(extra: Pointer) -> Result<Arguments> {
    if extra.element(0).address() != BUFFER_POINTER || extra.element(2).address() != BUFFER_SIZE {
        return Err(Error::InvalidValue);
    }
    Ok(Arguments::Packed(extra.element(1), extra.element(3).element(0).address() as usize))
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
