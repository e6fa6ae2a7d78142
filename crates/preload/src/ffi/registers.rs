//! Loads PTX with counters so that its kernels launch in the blocks that their plain builds would.

use std::ffi::{CStr, CString};

use super::{Real, SUCCESS, Words, loader};
use crate::session;

/// In `CUfunction_attribute`.
const REGISTERS: usize = 4;

/// The driver's names for what it does with a module, or with a library.
pub struct Kind {
    find: &'static CStr,
    describe: &'static CStr,
    unload: &'static CStr,
}

pub const MODULE: Kind = Kind {
    find: c"cuModuleGetFunction",
    describe: c"cuFuncGetAttribute",
    unload: c"cuModuleUnload",
};
pub const LIBRARY: Kind = Kind {
    find: c"cuLibraryGetKernel",
    describe: c"cuKernelGetAttribute",
    unload: c"cuLibraryUnload",
};

/// The program's call, with the place for the handle first and the plain image second.
pub struct Load {
    pub kind: Kind,
    pub real: Real,
    pub words: Words,
}

impl Load {
    /// Loads `ptx` in the image's place. An error is the reason why it has not.
    ///
    /// # Safety
    /// `words` are arguments for `real`.
    pub unsafe fn fitted(&self, ptx: &str) -> Result<(), String> {
        // SAFETY: as the caller promised. Each handle is used only until it is unloaded.
        unsafe {
            let mut handle = self.load_text(ptx)?;
            let used = self.registers(handle, ptx);
            let mut capped = session::fit(ptx, &used, "");
            if capped.as_ref().is_some_and(|it| !it.is_empty())
                && let Ok(plain) = self.load(self.words[1])
            {
                capped = session::fit(ptx, &used, &self.registers(plain, ptx));
                self.unload(plain);
            }
            if capped.as_deref() != Some("") {
                self.unload(handle);
                handle = self.load_text(&capped.ok_or("its registers could not be capped")?)?;
            }
            *(self.words[0] as *mut usize) = handle;
        }
        Ok(())
    }

    unsafe fn load_text(&self, ptx: &str) -> Result<usize, String> {
        // Never freed: the program may have told the driver that its image stays where it is.
        let image = [ptx, "\0"].concat().leak();
        // SAFETY: it ends with a NUL.
        let loaded = unsafe { self.load(image.as_ptr() as usize) };
        loaded.map_err(|status| format!("the driver refused it with counters (status {status})"))
    }

    unsafe fn load(&self, image: usize) -> Result<usize, i32> {
        let (mut handle, mut words) = (0_usize, self.words);
        (words[0], words[1]) = (&raw mut handle as usize, image);
        // SAFETY: the other arguments are the program's.
        match unsafe { self.real.call(&words) } {
            SUCCESS => Ok(handle),
            status => Err(status),
        }
    }

    unsafe fn unload(&self, handle: usize) {
        // SAFETY: it takes only the handle.
        self.beside(self.kind.unload).map(|unload| unsafe { unload.call(&[handle]) });
    }

    /// A line for each kernel of `ptx` that the driver tells of. It does not without a context.
    unsafe fn registers(&self, handle: usize, ptx: &str) -> String {
        // SAFETY: each call gets what `cuda.h` says. A module's ignores the device.
        let line = |kernel: &str| unsafe {
            let (name, device) =
                (CString::new(kernel).ok()?, self.beside(c"cuCtxGetDevice")?.get(&[])?);
            let found = self.beside(self.kind.find)?.get(&[handle, name.as_ptr() as usize])?;
            let registers = self.beside(self.kind.describe)?.get(&[REGISTERS, found, device])?;
            Some(format!("{kernel} {registers}\n"))
        };
        session::kernels(ptx).filter_map(line).collect()
    }

    fn beside(&self, name: &CStr) -> Option<Real> {
        loader::beside(self.real.0, name)
    }
}
