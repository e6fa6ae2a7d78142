//! The state behind the HSA functions.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use lanecount_emulator_amdgpu::arch::Arch;
use lanecount_emulator_core::Core;
use lanecount_emulator_core::memory::Owner;
use lanecount_emulator_core::settings::Settings;

use crate::agent::{Agent, PoolKind};
use crate::executable::Executable;
use crate::packets::Queue;
use crate::signal::Signal;
use crate::status::{Result, Status};
use crate::system;
use crate::target::Target;

pub struct Runtime {
    /// The runtime above has the streams and the graphs, so ours stay empty.
    pub core: Core<()>,
    pub seed: u64,
    /// One for each device.
    pub targets: Vec<Target>,
    /// Calls of `hsa_init`, less those of `hsa_shut_down`.
    pub users: usize,
    pub allocations: BTreeMap<u64, PoolKind>,
    /// For each locked address of the host: how often it is locked, and where devices see it.
    pub locks: BTreeMap<u64, (usize, Vec<u64>)>,
    /// The advice on each range of shared virtual memory, by its start.
    pub shared: BTreeMap<u64, BTreeMap<u64, u64>>,
    pub readers: BTreeMap<u64, Arc<[u8]>>,
    pub executables: BTreeMap<u64, Executable>,
    /// By their addresses.
    pub queues: BTreeMap<u64, Arc<Queue>>,
    pub spare_signals: Vec<Signal>,
}

/// A kernel runs while this is held, one slice at a time. Whoever waits holds the turnstile, and so
/// comes before the next slice.
pub fn lock() -> MutexGuard<'static, Runtime> {
    static TURNSTILE: Mutex<()> = Mutex::new(());
    static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
        Mutex::new(Runtime::new(Settings::from_environment("ROCR_VISIBLE_DEVICES")))
    });
    let _turn = TURNSTILE.lock().unwrap_or_else(PoisonError::into_inner);
    RUNTIME.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Works on a runtime that is initialised.
pub fn with<T>(work: impl FnOnce(&mut Runtime) -> Result<T>) -> Result<T> {
    let mut runtime = lock();
    if runtime.users == 0 { Err(Status::NOT_INITIALIZED) } else { work(&mut runtime) }
}

impl Runtime {
    fn new(settings: Settings) -> Self {
        if !settings.failures.is_empty() || settings.strict_symbols {
            system::warn(
                "LANECOUNT_EMULATOR_FAIL and _STRICT_SYMBOLS have no effect on AMD's own HIP",
            );
        }
        let program = std::cell::LazyCell::new(Target::of_program);
        let target = |name: Option<&str>| match (name.and_then(Arch::from_name), *program) {
            (Some(arch), Some(built)) if built.arch == arch => built,
            (Some(arch), _) => Target::of(arch),
            (None, built) => built.unwrap_or(Target::of(Arch::DEFAULT)),
        };
        Self {
            seed: settings.seed,
            targets: settings.devices.iter().map(|device| target(device.arch)).collect(),
            core: Core::new(Settings { strict_symbols: false, ..settings }),
            users: 0,
            allocations: BTreeMap::new(),
            locks: BTreeMap::new(),
            shared: BTreeMap::new(),
            readers: BTreeMap::new(),
            executables: BTreeMap::new(),
            queues: BTreeMap::new(),
            spare_signals: Vec::new(),
        }
    }

    /// `None` for the CPU.
    pub fn device(&self, agent: Agent) -> Result<Option<usize>> {
        agent.device(self.targets.len())
    }

    pub fn new_handle(&mut self) -> u64 {
        self.core.new_handle().number()
    }

    /// For what the host and the devices both reach.
    pub fn allocate_on_host(&mut self, size: usize) -> Result<u64> {
        self.core.memory.allocate(size, Owner::Host).ok_or(Status::OUT_OF_RESOURCES)
    }

    /// Frees what lies on the devices. Host memory stays, since a runtime's threads may still poll it.
    pub fn shut_down(&mut self) {
        std::mem::take(&mut self.queues).values().for_each(|queue| queue.close());
        self.executables.clear();
        self.readers.clear();
        for device in 0..self.targets.len() {
            if self.core.is_in_use(device) {
                self.core.reset(device);
            }
        }
    }
}
