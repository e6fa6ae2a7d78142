//! Counts the launches that the host makes of the kernels that it has registered.
//!
//! Nothing here waits: a launch that is missed only leaves a report without the figure, since the
//! lanes then differ from those that the kernel counted.

use std::collections::{BTreeMap, HashMap};
use std::ffi::CStr;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::RwLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanecount_profile::device::Launches;

use crate::tables;

struct Kernel {
    symbol: &'static CStr,
    count: AtomicU64,
    lanes: AtomicU64,
}

struct Kernels {
    by_address: HashMap<usize, Kernel, BuildHasherDefault<DefaultHasher>>,
    /// The address, by the handle under which CUDA 13 launches the kernel.
    by_handle: BTreeMap<usize, usize>,
}

static KERNELS: RwLock<Kernels> = RwLock::new(Kernels {
    by_address: HashMap::with_hasher(BuildHasherDefault::new()),
    by_handle: BTreeMap::new(),
});

/// This runs before `main`, and a lack of memory must not end the program.
pub fn register(address: usize, symbol: &'static CStr) {
    if let Ok(mut kernels) = KERNELS.try_write() {
        if kernels.by_address.try_reserve(1).is_err() {
            tables::registered().any_lost = true;
            return;
        }
        let (count, lanes) = Default::default();
        kernels.by_address.entry(address).or_insert(Kernel { symbol, count, lanes });
    }
}

pub fn add_handle(handle: usize, address: usize) {
    if let Ok(mut kernels) = KERNELS.try_write() {
        kernels.by_handle.insert(handle, address);
    }
}

/// `kernel` is an address or a handle.
pub fn count(kernel: usize, lanes: u64) {
    let Ok(kernels) = KERNELS.try_read() else { return };
    if let Some(kernel) = kernels.by_address.get(kernels.by_handle.get(&kernel).unwrap_or(&kernel))
    {
        kernel.count.fetch_add(1, Relaxed);
        kernel.lanes.fetch_add(lanes, Relaxed);
    }
}

/// For when the counts start from nothing again.
pub fn clear() {
    for kernel in KERNELS.try_read().iter().flat_map(|it| it.by_address.values()) {
        kernel.count.store(0, Relaxed);
        kernel.lanes.store(0, Relaxed);
    }
}

pub fn by_symbol() -> BTreeMap<String, Launches> {
    let mut all = BTreeMap::<String, Launches>::new();
    for kernel in KERNELS.try_read().iter().flat_map(|it| it.by_address.values()) {
        let launches =
            Launches { count: kernel.count.load(Relaxed), lanes: kernel.lanes.load(Relaxed) };
        if launches.count > 0 {
            all.entry(kernel.symbol.to_string_lossy().into()).or_default().add(launches, 1);
        }
    }
    all
}
