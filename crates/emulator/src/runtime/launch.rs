//! Checks a launch, takes its arguments, and runs it.

use super::{Error, Handle, Result, Runtime, Symbol, Work};
use crate::image::Kernel;
use crate::machine::{COMPUTE_UNITS, Dispatch, MAX_GROUP_SIZE, SHARED_MEMORY, WAVES_PER_UNIT};
use crate::memory::{Pointer, Viewer};
use crate::{system, trace};

#[derive(Clone, Copy)]
pub struct Shape {
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub cooperative: bool,
}

pub enum Arguments {
    /// An array with a pointer to each.
    Each(Pointer),
    /// All in one buffer of that size, laid out as the kernel expects.
    Packed(Pointer, usize),
}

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

impl Shape {
    fn check(&self, kernel: &Kernel) -> Result {
        let product =
            |sizes: [u32; 3]| sizes.iter().map(|&size| u128::from(size)).product::<u128>();
        let (groups, lanes) = (product(self.grid), product(self.block));
        let overflows = (0..3).any(|axis| self.grid[axis].checked_mul(self.block[axis]).is_none());
        if groups == 0 || lanes == 0 || lanes > MAX_GROUP_SIZE.into() || overflows {
            return Err(Error::InvalidConfiguration);
        }
        if lanes > kernel.max_group_size.into() {
            return Err(Error::LaunchFailure);
        }
        match COMPUTE_UNITS * groups_per_unit(kernel, lanes as usize, self.dynamic_shared) {
            0 => Err(Error::InvalidValue),
            room if self.cooperative && groups > room as u128 => {
                Err(Error::CooperativeLaunchTooLarge)
            }
            _ => Ok(()),
        }
    }
}

impl Arguments {
    fn lay_out(self, kernel: &Kernel) -> Result<Vec<u8>> {
        let ends = kernel.arguments.iter().map(|argument| argument.offset + argument.size);
        let mut bytes = vec![0; ends.max().unwrap_or(0)];
        match self {
            _ if bytes.is_empty() => {}
            Self::Each(start) | Self::Packed(start, _) if start.is_null() => {
                return Err(Error::InvalidValue);
            }
            Self::Each(array) => {
                for (index, argument) in kernel.arguments.iter().enumerate() {
                    let value = array.element(index);
                    bytes[argument.offset..][..argument.size]
                        .copy_from_slice(value.bytes(argument.size));
                }
            }
            Self::Packed(buffer, size) => {
                let size = size.min(bytes.len());
                bytes[..size].copy_from_slice(buffer.bytes(size));
            }
        }
        Ok(bytes)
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
            shape.check(kernel)?;
            arguments.lay_out(kernel)
        })?;
        Ok(Work::Launch(Launch { function, shape, arguments }))
    }

    pub(super) fn launch(&mut self, launch: &Launch, device: usize) -> Result {
        let instance = self.instance(launch.function.binary, device)?;
        let name = &*launch.function.name;
        let Shape { grid, block, dynamic_shared, cooperative } = launch.shape;
        let list = |[x, y, z]: [u32; 3]| std::fmt::from_fn(move |out| write!(out, "{x},{y},{z}"));
        trace::record(format_args!(
            "launch device={} kernel={name} grid={} block={}",
            self.device_number(device),
            list(grid),
            list(block)
        ));
        let dispatch = Dispatch {
            kernel: instance.image.kernels.get(name).ok_or(Error::InvalidDeviceFunction)?,
            arch: instance.image.arch,
            viewer: Viewer(1 << device | self.devices[device].peers),
            base: instance.base,
            grid,
            block,
            dynamic_shared,
            arguments: &launch.arguments,
            cooperative,
        };
        let hostcall = &mut self.devices[device].hostcall;
        match self.machine.run(&dispatch, instance.image.program(), &mut self.memory, hostcall) {
            Ok(totals) => trace::count(totals),
            Err(crash) => system::stop(crash),
        }
        Ok(())
    }
}
