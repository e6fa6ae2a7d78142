//! The limits of each compute capability, from the CUDA Programming Guide.

use super::Runtime;

/// Few, since programs size their grids by it.
pub const MULTIPROCESSORS: u64 = 4;
pub const MOST_THREADS: u64 = 1024;
/// Of a multiprocessor, and of a block.
pub const REGISTERS: u64 = 65536;
/// The shared memory that a block may have without asking for more.
pub const USUAL_SHARED: u64 = 48 << 10;

/// All but the first are those of one multiprocessor.
#[derive(Clone, Copy)]
pub struct Model {
    /// As 90 for sm_90.
    pub capability: u32,
    pub threads: u64,
    pub blocks: u64,
    pub shared: u64,
}

const fn model(capability: u32, threads: u64, blocks: u64, kibibytes: u64) -> Model {
    Model { capability, threads, blocks, shared: kibibytes << 10 }
}

const MODELS: [Model; 6] = [
    model(75, 1024, 16, 64),
    model(80, 2048, 32, 164),
    model(86, 1536, 16, 100),
    model(87, 1536, 16, 164),
    model(89, 1536, 24, 100),
    model(90, 2048, 32, 228),
];

impl Model {
    /// What the driver keeps of each block's shared memory.
    pub fn reserved_shared(self) -> u64 {
        if self.capability >= 80 { 1024 } else { 0 }
    }

    pub fn most_shared(self) -> u64 {
        self.shared - self.reserved_shared()
    }
}

impl Runtime {
    /// Unless it is set, a device is the newest that the program has PTX for.
    pub fn model(&mut self, device: usize) -> Model {
        let wanted = self.set_capability(device).unwrap_or_else(|| self.binaries.newest_target());
        MODELS.into_iter().rfind(|it| it.capability <= wanted).unwrap_or(MODELS[0])
    }

    pub(super) fn set_capability(&self, device: usize) -> Option<u32> {
        self.arch_name(device)?.strip_prefix("sm_")?.parse().ok()
    }
}
