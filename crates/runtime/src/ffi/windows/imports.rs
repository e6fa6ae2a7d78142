//! The table through which a module calls into DLLs. Microsoft's linker has no `--wrap`, so a hook
//! on Windows is another address in that table.

use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use object::LittleEndian as Le;
use object::pe::{
    IMAGE_DIRECTORY_ENTRY_IMPORT, IMAGE_ORDINAL_FLAG64, ImageDataDirectory, ImageDosHeader,
    ImageImportDescriptor, ImageNtHeaders64,
};
use windows_sys::Win32::System::Memory::{PAGE_READWRITE, VirtualProtect};

pub use super::modules::{GET_PROC_ADDRESS, GetProcAddress, Module};

/// A name comes after a hint of two bytes.
const HINT: u32 = 2;

pub struct Import {
    pub library: &'static CStr,
    pub name: &'static CStr,
    slot: &'static AtomicUsize,
}

/// The functions that `module` imports by name.
pub fn of(module: Module) -> impl Iterator<Item = Import> {
    // SAFETY: the loader has mapped the headers and gone through these tables. Each ends with zeros.
    unsafe {
        let headers = (*module.at::<ImageDosHeader>(0)).e_lfanew.get(Le);
        let directories =
            module.at::<ImageNtHeaders64>(headers).add(1).cast::<ImageDataDirectory>();
        let table = (*directories.add(IMAGE_DIRECTORY_ENTRY_IMPORT)).virtual_address.get(Le);
        let libraries = (0..).take_while(move |_| table != 0);
        let libraries =
            libraries.map(move |index| &*module.at::<ImageImportDescriptor>(table).add(index));
        libraries.take_while(|it| it.name.get(Le) != 0).flat_map(move |library| {
            let (names, slots) =
                (library.original_first_thunk.get(Le), library.first_thunk.get(Le));
            let entries = (0..).take_while(move |_| names != 0);
            let entries = entries
                .map(move |index| (index, module.at::<u64>(names).add(index).read_unaligned()));
            let named = entries
                .take_while(|&(_, it)| it != 0)
                .filter(|(_, it)| it & IMAGE_ORDINAL_FLAG64 == 0);
            named.map(move |(index, name)| Import {
                library: CStr::from_ptr(module.at(library.name.get(Le))),
                name: CStr::from_ptr(module.at(name as u32 + HINT)),
                slot: &*module.at::<AtomicUsize>(slots).add(index),
            })
        })
    }
}

impl Import {
    pub fn address(&self) -> usize {
        self.slot.load(SeqCst)
    }

    /// Returns whether that worked.
    ///
    /// # Safety
    /// `function` has the import's signature, and stays loaded for as long as it is in the table.
    pub unsafe fn replace(&self, function: usize) -> bool {
        let (slot, size, mut access) = (self.slot.as_ptr().cast(), size_of::<usize>(), 0);
        // SAFETY: the page gets its access back.
        unsafe {
            let is_writable = VirtualProtect(slot, size, PAGE_READWRITE, &mut access) != 0;
            if is_writable {
                self.slot.store(function, SeqCst);
                VirtualProtect(slot, size, access, &mut access);
            }
            is_writable
        }
    }
}
