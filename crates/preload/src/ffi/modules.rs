//! Which modules have counters, and which kernels ran without any.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lanecount_hooks::Call;

use super::loader::{self, Cached};
use super::{runtime, text};
use crate::session;

pub const UNITS: &CStr = c"__lanecount_units";

/// Asks the driver for one word.
macro_rules! ask {
    ($function:literal $(, $argument:expr)*) => {{
        static REAL: Cached = Cached::new();
        REAL.get(|| loader::anywhere($function)).and_then(|real| real.get(&[$($argument),*]))
    }};
}

/// The kernels that have run. Never held across a call that may take the loader's lock.
fn kernels() -> MutexGuard<'static, BTreeSet<usize>> {
    static KERNELS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    KERNELS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process that has loaded counters, or 0. Its forks have none.
static MEASURED: AtomicU32 = AtomicU32::new(0);

pub fn any_measured() -> bool {
    MEASURED.load(Relaxed) == std::process::id()
}

/// # Safety
/// `call` is one that `handler` is for, and has just stored a handle.
pub unsafe fn watch(handler: unsafe extern "C" fn(&Call), call: Call) {
    static HAS_FILE: AtomicBool = AtomicBool::new(false);
    MEASURED.store(std::process::id(), Relaxed);
    // SAFETY: as the caller promised.
    unsafe { handler(&call) };
    // Should the counts be lost, there has to be a profile to say so in.
    if !HAS_FILE.load(Relaxed) {
        HAS_FILE.store(runtime::lanecount_dump() == 0, Relaxed);
    }
}

/// # Safety
/// `module` is loaded, in the current context.
unsafe fn has_counters(module: usize) -> bool {
    // SAFETY: as the caller promised. The variable's size is not asked for.
    unsafe { ask!(c"cuModuleGetGlobal_v2", 0, module, UNITS.as_ptr() as usize).is_some() }
}

/// # Safety
/// `out` points to a module that is loaded, in the current context.
pub unsafe fn add_module(out: usize) {
    // SAFETY: as the caller promised.
    unsafe {
        if has_counters(*(out as *const usize)) {
            watch(runtime::loaded_module, Call { out, ..Call::default() });
        }
    }
}

/// # Safety
/// `out` points to a library that is loaded.
pub unsafe fn add_library(out: usize) {
    // SAFETY: as the caller promised.
    unsafe { watch(runtime::loaded_library, Call { out, ..Call::default() }) }
}

/// # Safety
/// `handle` is a module or a library that is about to be unloaded.
pub unsafe fn remove(handle: usize) {
    // The driver uses its handles again.
    kernels().clear();
    if any_measured() {
        // SAFETY: as the caller promised.
        unsafe { runtime::unloading(&Call { handle, ..Call::default() }) };
    }
}

/// # Safety
/// `kernel` has just been launched. A graph's are not known.
pub unsafe fn launched(kernel: Option<usize>) {
    // SAFETY: as the caller promised.
    unsafe {
        if let Some(kernel) = kernel.filter(|&kernel| kernels().insert(kernel)) {
            meet(kernel);
        }
        if any_measured() {
            runtime::launched(&Call { kernel: kernel.unwrap_or(0), ..Call::default() });
        }
    }
}

/// Tells the runtime which module a test that launches it has used, and lists it if it has no counters.
///
/// # Safety
/// `kernel` is a live `CUfunction` or `CUkernel`, which the driver tells apart.
unsafe fn meet(kernel: usize) -> Option<()> {
    // SAFETY: as the caller promised. A name lives as long as its module.
    unsafe {
        let is_function = ask!(c"cuFuncGetName", kernel).is_some();
        let function = if is_function { kernel } else { ask!(c"cuKernelGetFunction", kernel)? };
        let (module, name) =
            (ask!(c"cuFuncGetModule", function)?, ask!(c"cuFuncGetName", function)?);
        runtime::registered_cuda_kernel(&Call { image: module, kernel, ..Call::default() });
        (!has_counters(module)).then(|| session::note(&text(name).to_string_lossy(), ""))
    }
}
