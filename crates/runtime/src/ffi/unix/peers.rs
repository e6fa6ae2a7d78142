//! The other copies of the runtime in this process.
//!
//! A reset in the executable wipes a library's counters too. Copies export no symbol to find each
//! other by, which a version script could hide; each has an ELF note that points to its listener.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use crate::ffi::host::Object;
use crate::ffi::process::{Event, listen};

/// Raised whenever [`Event`] changes, so that copies of other releases are passed over.
const PROTOCOL: u32 = 1;

type Listener = extern "C" fn(&Event) -> bool;

std::arch::global_asm!(
    ".pushsection .note.lanecount, \"a\", %note",
    ".balign 4",
    ".long 10, 4, {protocol}",
    ".asciz \"lanecount\"",
    ".balign 4",
    ".long {listener} - .",
    ".popsection",
    protocol = const PROTOCOL,
    listener = sym listen,
);

fn is_own(listener: Listener) -> bool {
    std::ptr::fn_addr_eq(listener, listen as Listener)
}

pub fn own_object() -> Object {
    let mut own = Object::default();
    each_copy(&mut |info, listener| {
        if is_own(listener) {
            // SAFETY: the loader names every object.
            let path = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
            own = Object { path: OsStr::from_bytes(path).into(), loads: info.dlpi_adds };
        }
    });
    own
}

/// Returns whether all of them succeeded. It allocates nothing, since a signal handler calls it,
/// and no listener runs under the loader's lock.
pub fn tell_others(event: &Event) -> bool {
    let mut succeeded = true;
    let mut last_told = 0;
    loop {
        let mut next: Option<Listener> = None;
        each_copy(&mut |_, listener| {
            let is_sooner = next.is_none_or(|next| (listener as usize) < next as usize);
            if listener as usize > last_told && is_sooner && !is_own(listener) {
                next = Some(listener);
            }
        });
        let Some(listener) = next else { return succeeded };
        succeeded &= listener(event);
        last_told = listener as usize;
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info, Listener);

fn each_copy(mut visitor: Visitor) {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a mapped object, and `visitor` is the one below.
        unsafe {
            let info = &*info;
            let segments = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            for segment in segments.iter().filter(|s| s.p_type == libc::PT_NOTE && s.p_align == 4) {
                let start = info.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u32;
                let notes = std::slice::from_raw_parts(start, segment.p_memsz as usize / 4);
                if let Some(offset) = find_note(notes) {
                    let address =
                        std::ptr::from_ref(offset).byte_offset(offset.cast_signed() as isize);
                    let listener = std::mem::transmute::<*const u32, Listener>(address);
                    (*visitor.cast::<Visitor>())(info, listener);
                }
            }
        }
        0
    }
    // SAFETY: `visit` gets the visitor that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut visitor).cast()) };
}

/// The one word that our note holds. A note is the sizes of its name and its contents, its type,
/// then both, each padded to a word.
fn find_note(mut notes: &[u32]) -> Option<&u32> {
    while let [name_size, size, kind, rest @ ..] = notes {
        let (name, rest) = rest.split_at_checked(name_size.div_ceil(4) as usize)?;
        let (contents, rest) = rest.split_at_checked(size.div_ceil(4) as usize)?;
        if *kind == PROTOCOL
            && name.iter().flat_map(|word| word.to_ne_bytes()).eq(*b"lanecount\0\0\0")
        {
            return contents.first();
        }
        notes = rest;
    }
    None
}
