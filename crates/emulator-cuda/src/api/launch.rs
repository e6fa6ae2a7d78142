//! Launching kernels.

use lanecount_emulator_core::ffi::{
    Arguments, Dim3, Out, Shape, pop_configuration, push_configuration,
};
use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_core::{Error, Handle, Result, system};

use super::calls;
use crate::runtime::{Batch, Runtime};

const COOPERATIVE: u32 = 2;
const CLUSTER_SIZE: u32 = 4;

/// `cudaLaunchAttribute`.
#[repr(C, align(8))]
struct Attribute {
    which: u32,
    padding: u32,
    value: [u32; 16],
}

/// `cudaLaunchConfig_t`, and with 32 bits for the size `CUlaunchConfig`.
#[repr(C)]
struct Configuration<Size> {
    grid: Dim3,
    block: Dim3,
    shared: Size,
    stream: Handle,
    attributes: *const Attribute,
    count: u32,
}

impl<Size: Copy + Into<u64>> Configuration<Size> {
    fn shape(&self) -> Shape {
        // SAFETY: the caller's array has that many.
        let all = (0..self.count as usize).map(|index| unsafe { &*self.attributes.add(index) });
        if all
            .clone()
            .any(|it| it.which == CLUSTER_SIZE && it.value[..3].iter().any(|&size| size > 1))
        {
            system::stop("the emulator lacks clusters of several blocks");
        }
        let cooperative = all.clone().any(|it| it.which == COOPERATIVE && it.value[0] != 0);
        Shape { cooperative, ..Shape::new(self.grid, self.block, self.shared.into() as usize) }
    }
}

fn launch(
    runtime: &mut Runtime,
    function: u64,
    shape: Shape,
    arguments: Arguments,
    stream: Handle,
) -> Result<(Handle, Batch)> {
    let work = runtime.prepare_launch(function, shape, arguments, stream)?;
    runtime.queue(stream, work)
}

calls! {
    always __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared: usize, stream: Handle) |_| {
        push_configuration(Shape::new(grid, block, shared), stream);
        Ok(())
    };
    always __cudaPopCallConfiguration(grid: Out<Dim3>, block: Out<Dim3>, shared: Out<usize>, stream: Out<Handle>) |_| {
        pop_configuration(grid, block, shared, stream)
    };

    submit cudaLaunchKernel | cudaLaunchKernel_ptsz | __cudaLaunchKernel | __cudaLaunchKernel_ptsz
        (function: u64, grid: Dim3, block: Dim3, arguments: Pointer, shared: usize, stream: Handle) |it| {
        launch(it, function, Shape::new(grid, block, shared), Arguments::Each(arguments), stream)
    };
    submit cudaLaunchCooperativeKernel | cudaLaunchCooperativeKernel_ptsz
        (function: u64, grid: Dim3, block: Dim3, arguments: Pointer, shared: usize, stream: Handle) |it| {
        let shape = Shape { cooperative: true, ..Shape::new(grid, block, shared) };
        launch(it, function, shape, Arguments::Each(arguments), stream)
    };
    submit cudaLaunchKernelExC | cudaLaunchKernelExC_ptsz(given: Option<&Configuration<u64>>, function: u64, arguments: Pointer) |it| {
        let given = given.ok_or(Error::InvalidValue)?;
        launch(it, function, given.shape(), Arguments::Each(arguments), given.stream)
    };

    submit cuLaunchKernel | cuLaunchKernel_ptsz(
        function: u64, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared: u32, stream: Handle, arguments: Pointer, extra: Pointer,
    ) |it| {
        let shape = Shape::new(Dim3([x, y, z]), Dim3([width, height, depth]), shared as usize);
        launch(it, function, shape, Arguments::new(arguments, extra)?, stream)
    };
    submit cuLaunchCooperativeKernel | cuLaunchCooperativeKernel_ptsz(
        function: u64, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared: u32, stream: Handle, arguments: Pointer,
    ) |it| {
        let shape = Shape::new(Dim3([x, y, z]), Dim3([width, height, depth]), shared as usize);
        launch(it, function, Shape { cooperative: true, ..shape }, Arguments::Each(arguments), stream)
    };
    submit cuLaunchKernelEx | cuLaunchKernelEx_ptsz(given: Option<&Configuration<u32>>, function: u64, arguments: Pointer, extra: Pointer) |it| {
        let given = given.ok_or(Error::InvalidValue)?;
        launch(it, function, given.shape(), Arguments::new(arguments, extra)?, given.stream)
    };
}
