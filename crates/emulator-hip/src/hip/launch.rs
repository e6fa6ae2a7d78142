//! Launching kernels.

use lanecount_emulator_core::ffi::{Arguments, Dim3, Shape, pop_configuration, push_configuration};

use super::{Out, Status, status, submit};
use crate::memory::Pointer;
use crate::runtime::{self, Handle, Result, Runtime, Work};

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
    push_configuration(Shape::new(grid, block, shared), stream);
    0
}

#[unsafe(no_mangle)]
extern "C" fn __hipPopCallConfiguration(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared: Out<usize>,
    stream: Out<Handle>,
) -> Status {
    status(pop_configuration(grid, block, shared, stream))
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
        launch_registered(runtime, function, Shape::new(grid, block, shared), arguments, stream)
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
        let shape = Shape { cooperative: true, ..Shape::new(grid, block, shared as usize) };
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
        launch_registered(runtime, function, Shape::new(grid, block, shared), arguments, stream)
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
        let shape = Shape::new(
            Dim3([grid_x, grid_y, grid_z]),
            Dim3([block_x, block_y, block_z]),
            shared as usize,
        );
        let arguments = Arguments::new(arguments, extra)?;
        let work =
            runtime.prepare_launch(runtime.module_function(function)?, shape, arguments, stream)?;
        runtime.submit(stream, work)
    })
}
