//! The state behind CUDA's functions: the core, contexts, and the code that is loaded in them.

mod binaries;
mod contexts;
mod images;
mod launch;
mod model;
mod parked;

use std::ops::{Deref, DerefMut};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

pub use binaries::{Function, Symbol};
pub use images::Image;
use lanecount_emulator_core::Core;
use lanecount_emulator_core::settings::Settings;
pub use launch::Launch;
pub use model::{MOST_THREADS, MULTIPROCESSORS, Model, REGISTERS, USUAL_SHARED};
pub use parked::Wait;

pub type Work = lanecount_emulator_core::Work<Launch>;
pub type Batch = lanecount_emulator_core::Batch<Launch>;

pub struct Runtime {
    core: Core<Launch>,
    seed: u64,
    threads: usize,
    /// The program has made a call that would start the driver.
    pub is_started: bool,
    contexts: contexts::Contexts,
    binaries: binaries::Binaries,
    parked: Vec<parked::Parked>,
}

/// All calls take this one lock, and a kernel runs while it is held.
pub fn lock() -> MutexGuard<'static, Runtime> {
    static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
        let settings = Settings::from_environment("CUDA_VISIBLE_DEVICES");
        let (contexts, binaries, parked) = Default::default();
        let Settings { seed, threads, .. } = settings;
        let core = Core::new(settings);
        Mutex::new(Runtime { core, seed, threads, is_started: false, contexts, binaries, parked })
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
