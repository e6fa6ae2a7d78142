//! Finds the other copies of the runtime. They export no symbol, which a version script could hide;
//! each has an ELF note that leads to the board that they share.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use super::memory::zeroed_pages;
use crate::event::{Board, PROTOCOL};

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

/// Only a constructor may call this, since those run one at a time.
pub fn find_board() -> Option<NonNull<Board>> {
    let mut found = None;
    each_copy(&mut |_, board| found = found.or(NonNull::new(board.load(SeqCst))));
    let board = found.or_else(|| zeroed_pages(size_of::<Board>()).map(NonNull::cast))?;
    BOARD.store(board.as_ptr(), SeqCst);
    Some(board)
}

/// Its path, which is empty for the executable, and how many objects have been loaded so far.
pub fn own_object() -> (PathBuf, u64) {
    let mut own = Default::default();
    each_copy(&mut |info, board| {
        if std::ptr::eq(board, &BOARD) {
            // SAFETY: the loader names every object.
            let path = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
            own = (OsStr::from_bytes(path).into(), info.dlpi_adds);
        }
    });
    own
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
