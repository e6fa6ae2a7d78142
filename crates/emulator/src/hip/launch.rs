//! Launching kernels.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::{Out, Status, status, submit};
use crate::memory::Pointer;
use crate::runtime::{self, Arguments, Error, Handle, Result, Runtime, Shape, Work};

// The keys in the `extra` list of `hipModuleLaunchKernel`.
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Dim3([u32; 3]);

thread_local! {
    /// Of the `<<<...>>>` whose arguments are being evaluated. With no destructor, a launch still
    /// works in an exit handler.
    static CONFIGURATIONS: RefCell<ManuallyDrop<Vec<(Shape, Handle)>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

pub(super) fn shape(grid: Dim3, block: Dim3, dynamic_shared: usize) -> Shape {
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
pub(super) extern "C" fn hipLaunchKernel(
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
pub(super) extern "C" fn hipLaunchCooperativeKernel(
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
extern "C" fn hipExtLaunchKernel(
    function: u64,
    grid: Dim3,
    block: Dim3,
    arguments: Pointer,
    shared: usize,
    stream: Handle,
    start: Handle,
    stop: Handle,
) -> Status {
    let record = |runtime: &mut Runtime, event| match event == Handle::default() {
        true => Ok(()),
        false => runtime.record_event(event, stream),
    };
    let launched = submit("hipExtLaunchKernel", |runtime| {
        record(runtime, start)?;
        launch_registered(runtime, function, shape(grid, block, shared), arguments, stream)
    });
    if launched == 0 { status(record(&mut runtime::lock(), stop)) } else { launched }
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
        let arguments = arguments_of(arguments, extra)?;
        let work =
            runtime.prepare_launch(runtime.module_function(function)?, shape, arguments, stream)?;
        runtime.submit(stream, work)
    })
}

pub(super) fn arguments_of(each: Pointer, extra: Pointer) -> Result<Arguments> {
    if extra.is_null() {
        return Ok(Arguments::Each(each));
    }
    if extra.element(0).address() != BUFFER_POINTER || extra.element(2).address() != BUFFER_SIZE {
        return Err(Error::InvalidValue);
    }
    Ok(Arguments::Packed(extra.element(1), extra.element(3).element(0).address() as usize))
}
