//! Which modules have counters, and which kernels ran without any.
//!
//! A library becomes a module in each context that uses it, and the runtime knows only modules.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::loader::{self, Cached};
use super::{SUCCESS, Words, runtime, text};
use crate::session;

pub const UNITS: &CStr = c"__lanecount_units";

/// Asks the driver for one word.
macro_rules! ask {
    ($function:literal $(, $argument:expr)*) => {{
        static REAL: Cached = Cached::new();
        REAL.get(|| loader::anywhere($function)).and_then(|real| real.get(&[$($argument),*]))
    }};
}

/// A library, and the context that it was loaded into.
type Origin = (usize, usize);

struct Known {
    modules: BTreeMap<usize, Option<Origin>>,
    libraries: BTreeSet<usize>,
    /// Each with the context that it ran in.
    kernels: BTreeSet<(usize, usize)>,
}

/// Never held across a call to the driver or the runtime, which may take the loader's lock.
fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known {
        modules: BTreeMap::new(),
        libraries: BTreeSet::new(),
        kernels: BTreeSet::new(),
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process that has loaded counters, or 0. Its forks have none.
static MEASURED: AtomicU32 = AtomicU32::new(0);

pub fn any_measured() -> bool {
    MEASURED.load(Relaxed) == std::process::id()
}

/// Unlike a context's handle, this changes with a reset.
fn context() -> Option<usize> {
    static GET_ID: Cached = Cached::new();
    let (get_id, mut id) = (GET_ID.get(|| loader::anywhere(c"cuCtxGetId"))?, 0_usize);
    // SAFETY: null stands for the current context, and the driver writes only `id`.
    (unsafe { get_id.call(&[0, &raw mut id as usize]) } == SUCCESS).then_some(id)
}

/// # Safety
/// `module` is loaded, in the current context.
unsafe fn watch(module: usize, origin: Option<Origin>) {
    static HAS_FILE: AtomicBool = AtomicBool::new(false);
    known().modules.insert(module, origin);
    MEASURED.store(std::process::id(), Relaxed);
    // SAFETY: it takes the address of the handle, as `cuModuleLoad` does.
    unsafe { runtime::loaded_module(&[&raw const module as usize]) };
    // Should the counts be lost, there has to be a profile to say so in.
    if !HAS_FILE.load(Relaxed) {
        HAS_FILE.store(runtime::lanecount_dump() == 0, Relaxed);
    }
}

/// # Safety
/// `module` is loaded, in the current context.
pub unsafe fn add_module(module: usize) {
    // SAFETY: as the caller promised. The variable's size is not asked for.
    unsafe {
        match ask!(c"cuModuleGetGlobal_v2", 0, module, UNITS.as_ptr() as usize) {
            Some(_) => watch(module, None),
            None => drop(known().modules.remove(&module)),
        }
    }
}

/// # Safety
/// `library` is loaded.
pub unsafe fn add_library(library: usize) {
    known().libraries.insert(library);
    context().inspect(|&context| watch_libraries(context));
}

fn watch_libraries(context: usize) {
    let missing: Vec<usize> = {
        let known = known();
        let watched: BTreeSet<&Origin> = known.modules.values().flatten().collect();
        known.libraries.iter().copied().filter(|&it| !watched.contains(&(it, context))).collect()
    };
    for library in missing {
        // SAFETY: a library is forgotten before it is unloaded.
        unsafe {
            ask!(c"cuLibraryGetModule", library).map(|it| watch(it, Some((library, context))))
        };
    }
}

/// # Safety
/// The first word is a module that is about to be unloaded.
pub unsafe fn remove_module(words: &[usize]) {
    let mut known = known();
    // The driver uses its handles again.
    known.kernels.clear();
    let was_watched = known.modules.remove(&words[0]).is_some();
    drop(known);
    if was_watched {
        // SAFETY: as the caller promised.
        unsafe { runtime::unloading_module(words) };
    }
}

/// # Safety
/// The first word is a library that is about to be unloaded.
pub unsafe fn remove_library(&[library, ..]: &Words) {
    let modules: Vec<usize> = {
        let mut known = known();
        known.kernels.clear();
        known.libraries.remove(&library);
        let is_its = |origin: &Option<Origin>| origin.is_some_and(|(from, _)| from == library);
        known.modules.iter().filter(|(_, origin)| is_its(origin)).map(|(&it, _)| it).collect()
    };
    // SAFETY: they go with their library.
    modules.into_iter().for_each(|module| unsafe { remove_module(&[module]) });
}

/// # Safety
/// `kernel` has just been launched. A graph's are not known.
pub unsafe fn launched(kernel: Option<usize>) {
    // SAFETY: as the caller promised. The handler reads no argument.
    unsafe {
        if let Some((kernel, context)) = kernel.zip(context())
            && known().kernels.insert((kernel, context))
        {
            watch_libraries(context);
            note_unless_counted(kernel);
        }
        if any_measured() {
            runtime::launched_from_module(&[]);
        }
    }
}

/// # Safety
/// `kernel` is a live `CUfunction` or `CUkernel`, which the driver tells apart.
unsafe fn note_unless_counted(kernel: usize) -> Option<()> {
    // SAFETY: as the caller promised. A name lives as long as its module.
    unsafe {
        let is_function = ask!(c"cuFuncGetName", kernel).is_some();
        let function = if is_function { kernel } else { ask!(c"cuKernelGetFunction", kernel)? };
        let (module, name) =
            (ask!(c"cuFuncGetModule", function)?, ask!(c"cuFuncGetName", function)?);
        let is_counted = known().modules.contains_key(&module);
        (!is_counted).then(|| session::note(&text(name).to_string_lossy(), ""))
    }
}
