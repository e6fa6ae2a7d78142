//! Finds the functions that this library stands in for.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Real, text};

pub type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> usize;

const FIRST_GLIBC: &CStr =
    if cfg!(target_arch = "aarch64") { c"GLIBC_2.17" } else { c"GLIBC_2.2.5" };

/// An address that is looked up once. It takes no lock, since a lookup takes the loader's.
pub struct Cached(AtomicUsize);

impl Cached {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    pub fn get(&self, find: impl FnOnce() -> Option<Real>) -> Option<Real> {
        match self.0.load(Relaxed) {
            0 => find().inspect(|found| self.0.store(found.0, Relaxed)),
            known => Some(Real(known)),
        }
    }
}

/// The C library's. It allocates nothing, since allocators call `dlsym` while they start.
pub fn real_dlsym() -> Dlsym {
    static DLSYM: Cached = Cached::new();
    // SAFETY: every glibc has this version of `dlsym`, with this signature.
    unsafe {
        let find = || libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), FIRST_GLIBC.as_ptr());
        let found = DLSYM.get(|| Some(Real(find() as usize)));
        std::mem::transmute::<usize, Dlsym>(found.map_or(0, |found| found.0))
    }
}

fn object_at(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: it takes any address, and only fills `object`.
    unsafe {
        let mut object = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut object) != 0).then_some(object)
    }
}

pub fn is_own(address: usize) -> bool {
    let base = |address| object_at(address).map(|object| object.dli_fbase);
    base(address) == base(is_own as *const () as usize)
}

/// `name` in the object that holds `address`, or in one that it depends on.
pub fn beside(address: usize, name: &CStr) -> Option<Real> {
    // SAFETY: the loader names every object.
    in_object(unsafe { text(object_at(address)?.dli_fname as usize) }, name)
}

/// `name` in any other object, also one that was opened privately.
pub fn anywhere(name: &CStr) -> Option<Real> {
    // SAFETY: it only reads the name.
    match unsafe { real_dlsym()(libc::RTLD_NEXT, name.as_ptr()) } {
        0 => loaded_objects().iter().find_map(|path| in_object(path, name)),
        next => Some(Real(next)),
    }
}

fn in_object(path: &CStr, name: &CStr) -> Option<Real> {
    // SAFETY: RTLD_NOLOAD runs no code, and the handle is closed only if it was opened.
    unsafe {
        let object = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let found = (!object.is_null()).then(|| real_dlsym()(object, name.as_ptr()))?;
        libc::dlclose(object);
        (found != 0 && !is_own(found)).then_some(Real(found))
    }
}

fn loaded_objects() -> Vec<CString> {
    unsafe extern "C" fn add(
        object: *mut libc::dl_phdr_info,
        _: usize,
        paths: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object, and `paths` is the vector below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(text((*object).dlpi_name as usize).into()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `add` gets the vector that it expects.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}
