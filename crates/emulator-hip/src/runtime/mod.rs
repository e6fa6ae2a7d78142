//! The state behind the HIP functions: the core, and the code that is loaded on it.

mod binaries;
mod hostcall;
mod launch;
mod packet;
mod printf;

use std::ops::{Deref, DerefMut};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

pub use binaries::Symbol;
use hostcall::Hostcall;
use lanecount_emulator_core::Core;
use lanecount_emulator_core::settings::Settings;
pub use lanecount_emulator_core::{CaptureMode, Error, Handle, Result};
use launch::Launch;
pub use launch::{SHARED_MEMORY, groups_per_unit};

use crate::arch::Arch;
use crate::machine::Machine;

pub type Work = lanecount_emulator_core::Work<Launch>;

pub struct Runtime {
    core: Core<Launch>,
    machine: Machine,
    /// One for each device.
    hostcalls: Vec<Hostcall>,
    binaries: binaries::Binaries,
}

/// All calls take this one lock, and a kernel runs while it is held.
pub fn lock() -> MutexGuard<'static, Runtime> {
    static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
        Mutex::new(Runtime::new(Settings::from_environment("HIP_VISIBLE_DEVICES")))
    });
    RUNTIME.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Deref for Runtime {
    type Target = Core<Launch>;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl DerefMut for Runtime {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.core
    }
}

impl Runtime {
    fn new(settings: Settings) -> Self {
        Self {
            machine: Machine::new(settings.seed),
            hostcalls: (0..settings.devices.len()).map(Hostcall::new).collect(),
            binaries: binaries::Binaries::default(),
            core: Core::new(settings),
        }
    }

    /// A device that follows the program is a gfx90a until the program has any code.
    pub fn arch(&mut self, device: usize) -> Arch {
        let set = self.arch_name(device).and_then(Arch::from_name);
        set.or_else(|| self.binaries.first_arch()).unwrap_or(Arch::DEFAULT)
    }

    pub fn reset_device(&mut self) {
        let device = self.current_device();
        self.core.reset(device);
        self.binaries.forget_device(device);
        self.hostcalls[device] = Hostcall::new(device);
    }
}
