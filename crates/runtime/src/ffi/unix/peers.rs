//! The other copies of the runtime in this process.
//!
//! A reset in the executable wipes a library's counters too. Copies export no symbol to find each
//! other by, which a version script could hide; each has an ELF note that leads to a board that
//! they share.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};

use crate::ffi::host::Object;
use crate::ffi::process::{Event, listen};

/// Raised whenever [`Event`] or [`Board`] changes, so that copies of other releases are passed over.
const PROTOCOL: u32 = 3;

type Listener = extern "C" fn(&Event) -> bool;

/// The address of each copy's listener. The first copy makes it, and it is never freed.
type Board = [AtomicUsize; 4096];

const UNUSED: usize = 0;
const LEFT: usize = 1;

static BOARD: AtomicPtr<Board> = AtomicPtr::new(null_mut());

std::arch::global_asm!(
    ".pushsection .note.lanecount, \"a\", %note",
    ".balign 4",
    ".long 10, 4, {protocol}",
    ".asciz \"lanecount\"",
    ".balign 4",
    ".long {board} - .",
    ".popsection",
    protocol = const PROTOCOL,
    board = sym BOARD,
);

fn own_listener() -> usize {
    listen as Listener as usize
}

fn board() -> &'static [AtomicUsize] {
    // SAFETY: it is never freed.
    unsafe { BOARD.load(SeqCst).as_ref() }.map_or(&[], |board| board)
}

/// Only a constructor may call this, since those run one at a time.
pub fn join() {
    let mut found = None;
    each_copy(&mut |_, board| found = found.or(NonNull::new(board.load(SeqCst))));
    let board_of_all = found.or_else(|| super::zeroed_pages(size_of::<Board>()).map(NonNull::cast));
    BOARD.store(board_of_all.map_or(null_mut(), NonNull::as_ptr), SeqCst);
    if let Some(free) = board().iter().find(|it| matches!(it.load(SeqCst), UNUSED | LEFT)) {
        free.store(own_listener(), SeqCst);
    }
}

pub fn leave() {
    let _ =
        board().iter().find(|it| it.compare_exchange(own_listener(), LEFT, SeqCst, SeqCst).is_ok());
}

pub fn own_object() -> Object {
    let mut own = Object::default();
    each_copy(&mut |info, board| {
        if std::ptr::eq(board, &BOARD) {
            // SAFETY: the loader names every object.
            let path = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
            own = Object { path: OsStr::from_bytes(path).into(), loads: info.dlpi_adds };
        }
    });
    own
}

/// Returns whether all of them succeeded. It takes no lock, since a signal handler calls it.
pub fn tell_others(event: &Event) -> bool {
    let listeners = board().iter().map(|it| it.load(SeqCst)).take_while(|&it| it != UNUSED);
    let others = listeners.filter(|&it| it != LEFT && it != own_listener());
    // SAFETY: a copy takes its listener off the board before it is unloaded.
    others.fold(true, |all, it| all & unsafe { std::mem::transmute::<usize, Listener>(it) }(event))
}

type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info, &AtomicPtr<Board>);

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
                    (*visitor.cast::<Visitor>())(info, &*address.cast());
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
