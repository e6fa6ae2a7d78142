//! The executable and the DLLs that are loaded.

use std::ffi::{CStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW, GetModuleHandleA, GetModuleHandleExA,
};

/// In UTF-16 units.
const LONGEST_PATH: usize = 1 << 15;

pub type GetProcAddress = unsafe extern "system" fn(Module, *const u8) -> usize;

/// The system's own. This has to be read before we replace the import.
pub static GET_PROC_ADDRESS: LazyLock<GetProcAddress> = LazyLock::new(|| {
    unsafe extern "system" {
        static __imp_GetProcAddress: GetProcAddress;
    }
    // SAFETY: the loader has filled it in.
    unsafe { (&raw const __imp_GetProcAddress).read_volatile() }
});

/// The address of one that stays loaded for as long as this copy of the runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Module(usize);

impl Module {
    pub fn own() -> Self {
        unsafe extern "C" {
            static __ImageBase: u8;
        }
        Self(&raw const __ImageBase as usize)
    }

    pub fn executable() -> Self {
        // SAFETY: null stands for it.
        Self(unsafe { GetModuleHandleA(null()) } as usize)
    }

    /// `None` unless the program has loaded it. From now on it is never unloaded.
    pub fn pinned(file: &CStr) -> Option<Self> {
        let mut module = null_mut();
        // SAFETY: it writes only `module`.
        unsafe {
            GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, file.as_ptr().cast(), &mut module)
        };
        (!module.is_null()).then_some(Self(module as usize))
    }

    pub fn at<T>(self, offset: u32) -> *mut T {
        (self.0 + offset as usize) as *mut T
    }

    /// 0 if it exports none of that name.
    pub fn function(self, name: &CStr) -> usize {
        // SAFETY: the module is loaded.
        unsafe { GET_PROC_ADDRESS(self, name.as_ptr().cast()) }
    }

    pub fn path(self) -> PathBuf {
        let mut path = vec![0; LONGEST_PATH];
        // SAFETY: the buffer has that length.
        let length =
            unsafe { GetModuleFileNameW(self.at(0), path.as_mut_ptr(), path.len() as u32) };
        OsString::from_wide(&path[..length as usize]).into()
    }
}
