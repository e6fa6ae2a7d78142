//! Executables: code objects that are loaded on devices, and their symbols.

use std::sync::Arc;

use lanecount_emulator_amdgpu::arch::Arch;
use lanecount_emulator_amdgpu::image::{Image, Kernel, Variable};
use lanecount_emulator_core::memory::Owner;
use lanecount_emulator_core::trace;

use crate::runtime::Runtime;
use crate::status::{Result, Status};
use crate::system;

#[derive(Default)]
pub struct Executable {
    pub is_frozen: bool,
    pub loaded: Vec<Arc<Loaded>>,
    pub symbols: Vec<Symbol>,
}

/// A code object in the memory of a device.
pub struct Loaded {
    pub image: Image,
    pub device: usize,
    pub base: u64,
}

pub struct Symbol {
    pub name: String,
    pub variable: Variable,
    pub loaded: Arc<Loaded>,
}

/// The handle of a symbol or of a loaded code object: its executable's, and its place in that.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Member(u64);

impl Member {
    const INDEX_BITS: u32 = 28;

    pub fn new(executable: u64, index: usize) -> Self {
        Self(executable << Self::INDEX_BITS | index as u64)
    }

    pub fn executable(self) -> u64 {
        self.0 >> Self::INDEX_BITS
    }

    pub fn index(self) -> usize {
        (self.0 % (1 << Self::INDEX_BITS)) as usize
    }
}

impl Loaded {
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.base) < self.image.size() as u64
    }
}

impl Symbol {
    pub fn address(&self) -> u64 {
        self.loaded.base + self.variable.address
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        self.loaded.image.kernels.get(self.name.strip_suffix(".kd")?)
    }
}

impl Runtime {
    pub fn executable(&mut self, handle: u64) -> Result<&mut Executable> {
        self.executables.get_mut(&handle).ok_or(Status::INVALID_EXECUTABLE)
    }

    /// The code object that holds `address`, after the handle of its executable.
    pub fn loaded_at(&self, address: u64) -> Option<(u64, &Arc<Loaded>)> {
        self.executables.iter().find_map(|(&handle, executable)| {
            Some((handle, executable.loaded.iter().find(|loaded| loaded.holds(address))?))
        })
    }

    pub fn load(&mut self, handle: u64, device: usize, file: &[u8]) -> Result<Member> {
        if self.executable(handle)?.is_frozen {
            return Err(Status::FROZEN_EXECUTABLE);
        }
        let image = Image::parse(file.into()).map_err(|error| {
            system::warn(format_args!("cannot load a code object: {error}"));
            Status::INVALID_CODE_OBJECT
        })?;
        let arch = self.targets[device].arch;
        let Some(image) = image.filter(|image| image.arch == arch) else {
            system::warn(format_args!(
                "a code object is not for device {device}, which is a {}; LANECOUNT_EMULATOR_ARCH can \
                 be {}",
                arch.name(),
                Arch::all_names()
            ));
            return Err(Status::INCOMPATIBLE_ARGUMENTS);
        };
        self.core.touch(device);
        let base = self.core.memory.allocate(image.size(), Owner::Image(device));
        let base = base.ok_or(Status::OUT_OF_RESOURCES)?;
        image.load(base, self.core.memory.own(base, image.size()));
        let number = self.core.device_number(device);
        trace::record(format_args!("load device={number} arch={} image={handle}", arch.name()));

        let loaded = Arc::new(Loaded { image, device, base });
        let executable = self.executable(handle)?;
        // As in AMD's loader, functions and labels are no symbols.
        let mut variables =
            Vec::from_iter(loaded.image.variables.iter().filter(|(_, it)| it.is_data));
        variables.sort_by_key(|&(name, _)| name);
        executable.symbols.extend(variables.into_iter().map(|(name, &variable)| Symbol {
            name: name.clone(),
            variable,
            loaded: loaded.clone(),
        }));
        executable.loaded.push(loaded);
        Ok(Member::new(handle, executable.loaded.len() - 1))
    }

    pub fn unload(&mut self, handle: u64) -> Result {
        for loaded in self.executables.remove(&handle).ok_or(Status::INVALID_EXECUTABLE)?.loaded {
            self.core.memory.free(loaded.base, |_| true);
        }
        Ok(())
    }
}
