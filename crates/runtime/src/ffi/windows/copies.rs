//! Finds the other copies of the runtime, by named pages that outlive each of them.

use std::ffi::CString;
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use windows_sys::Win32::System::Memory::GetProcessHeap;

use super::memory::named_pages;
use super::modules::Module;
use crate::event::{Board, PROTOCOL};

#[repr(C)]
struct Shared {
    board: Board,
    /// How many copies have started.
    loads: AtomicU64,
}

static SHARED: LazyLock<Option<&Shared>> = LazyLock::new(|| {
    // SAFETY: it takes no arguments. The heap's random address keeps other processes from the name.
    let heap = unsafe { GetProcessHeap() };
    let name = format!(r"Local\lanecount-{PROTOCOL}-{}-{heap:p}", std::process::id());
    let pages = named_pages(&CString::new(name).ok()?, size_of::<Shared>())?;
    // SAFETY: the pages stay, and zeros are an empty board.
    Some(unsafe { pages.cast().as_ref() })
});

pub fn find_board() -> Option<NonNull<Board>> {
    SHARED.map(|shared| NonNull::from(&shared.board))
}

/// Its path, which is empty for the executable, and how many copies have started before this call.
pub fn own_object() -> (PathBuf, u64) {
    let library = Some(Module::own()).filter(|&own| own != Module::executable());
    (
        library.map(Module::path).unwrap_or_default(),
        SHARED.map_or(0, |it| it.loads.fetch_add(1, SeqCst)),
    )
}
