//! Checks a launch, takes its arguments, and runs it.

use lanecount_emulator_core::ffi::{Arguments, Shape};

use super::{Error, Handle, Result, Runtime, Symbol, Work, packet};
use crate::image::Kernel;
use crate::machine::{COMPUTE_UNITS, Dispatch, MAX_GROUP_SIZE, Pause, WAVES_PER_UNIT};
use crate::memory::Owner;
use crate::{system, trace};

pub const SHARED_MEMORY: usize = 64 << 10;
/// The stack of one lane, where recursion or indirect calls hide its size from the compiler.
const DYNAMIC_STACK: usize = 128 << 10;

#[derive(Clone)]
pub struct Launch {
    function: Symbol,
    shape: Shape,
    arguments: Vec<u8>,
}

/// How many workgroups one compute unit holds at once.
pub fn groups_per_unit(kernel: &Kernel, group_size: usize, dynamic_shared: usize) -> usize {
    let waves = group_size.div_ceil(kernel.descriptor.wave_size()).max(1);
    let shared = dynamic_shared.saturating_add(kernel.descriptor.shared_size as usize);
    (WAVES_PER_UNIT / waves).min(SHARED_MEMORY / shared.max(1))
}

fn check(shape: Shape, kernel: &Kernel) -> Result {
    let (groups, lanes) = (shape.groups(), shape.lanes());
    let overflows = (0..3).any(|axis| shape.grid[axis].checked_mul(shape.block[axis]).is_none());
    if groups == 0 || lanes == 0 || lanes > MAX_GROUP_SIZE.into() || overflows {
        return Err(Error::InvalidConfiguration);
    }
    if lanes > kernel.max_group_size.into() {
        return Err(Error::LaunchFailure);
    }
    match COMPUTE_UNITS * groups_per_unit(kernel, lanes as usize, shape.dynamic_shared) {
        0 => Err(Error::InvalidValue),
        room if shape.cooperative && groups > room as u128 => Err(Error::CooperativeLaunchTooLarge),
        _ => Ok(()),
    }
}

impl Runtime {
    /// Looks at a kernel as the device has it.
    pub fn with_kernel<T>(
        &mut self,
        function: &Symbol,
        device: usize,
        look: impl FnOnce(&Kernel) -> Result<T>,
    ) -> Result<T> {
        let instance = self.instance(function.binary, device)?;
        look(instance.image.kernels.get(&*function.name).ok_or(Error::InvalidDeviceFunction)?)
    }

    pub fn prepare_launch(
        &mut self,
        function: Symbol,
        shape: Shape,
        arguments: Arguments,
        stream: Handle,
    ) -> Result<Work> {
        let arguments = self.with_kernel(&function, self.stream_device(stream)?, |kernel| {
            check(shape, kernel)?;
            arguments.lay_out(kernel.arguments.iter().map(|it| it.offset..it.offset + it.size))
        })?;
        Ok(Work::Launch(Launch { function, shape, arguments }))
    }

    pub fn launch(&mut self, launch: &Launch, device: usize) -> Result {
        let instance = self.instance(launch.function.binary, device)?;
        let name = &*launch.function.name;
        let Shape { grid, block, dynamic_shared, cooperative } = launch.shape;
        trace::launch(self.device_number(device), name, launch.shape);
        let kernel = instance.image.kernels.get(name).ok_or(Error::InvalidDeviceFunction)?;
        let stack = if kernel.descriptor.has_dynamic_stack() { DYNAMIC_STACK } else { 0 };
        let viewer = self.viewer(device);
        let (memory, hostcall) = (&mut self.core.memory, &mut self.hostcalls[device]);
        let dispatch = Dispatch {
            kernel,
            arch: instance.image.arch,
            viewer,
            base: instance.base,
            grid: std::array::from_fn(|axis| grid[axis] * block[axis]),
            block,
            shared_size: kernel.descriptor.shared_size as usize + dynamic_shared,
            private_size: kernel.descriptor.private_size as usize + stack,
            pointers: packet::write(kernel, launch.shape, &launch.arguments, memory, hostcall),
            cooperative,
        };
        let mut running = self.machine.start(&dispatch, instance.image.program(), memory);
        loop {
            match running.advance(memory) {
                Ok(Pause::Finished) => break,
                Ok(Pause::Interrupt) => hostcall.serve(memory),
                Ok(Pause::Idle | Pause::Busy) => {}
                Err(crash) => system::stop(crash),
            }
        }
        memory.free(dispatch.pointers.packet, |owner| owner == Owner::Runtime);
        Ok(())
    }
}
