//! What the runtime needs of Windows and of PE.

mod copies;
pub mod imports;
mod memory;
mod modules;
pub mod rescue;
mod weak;

use std::ffi::{CStr, OsString, c_int};
use std::ptr::NonNull;

pub use copies::{find_board, own_object};
pub use memory::{map_file, shareable_file, zeroed_pages};
pub use rescue::{are_threads_gone, stop_watching, take_over_watch, watch_process};
pub(crate) use weak::{hide, weak};

use modules::Module;

pub const HIP_FILES: &[&CStr] = &[c"amdhip64_7.dll", c"amdhip64_6.dll", c"amdhip64.dll"];

/// Runs `$start` among the C library's initialisers, which come before all constructors, and `$end`
/// after the program's exit handlers.
macro_rules! around_program {
    ($start:ident, $end:ident) => {
        extern "C" fn initialise() -> std::ffi::c_int {
            // SAFETY: the C library runs the handler before this object is unloaded.
            unsafe { libc::atexit($end) };
            $start();
            0
        }

        #[used]
        #[unsafe(link_section = ".CRT$XIU")]
        static START: extern "C" fn() -> std::ffi::c_int = initialise;
    };
}

pub(crate) use around_program;

// What Rust's code expects of Microsoft's libraries. These apply only in a link that lacks the
// first name, as MinGW's does. Nothing calls a method of a panic's type.
std::arch::global_asm!(
    ".section .drectve, \"yn\"",
    ".ascii \" /alternatename:__chkstk=___chkstk_ms\"",
    ".ascii \" /alternatename:__CxxFrameHandler3=__CxxFrameHandler\"",
    ".ascii \" /alternatename:??_7type_info@@6B@=__lanecount_absent\"",
    ".text",
);

pub fn host_name() -> OsString {
    std::env::var_os("COMPUTERNAME").unwrap_or_default()
}

/// Finds the addresses of a vendor's functions, if the program has loaded the library. `files` are
/// its names. Several releases may be loaded, and then the one that this object imports is meant.
pub fn loaded_library(_: &CStr, files: &[&CStr]) -> Option<impl Fn(&CStr) -> usize + use<>> {
    let is_it =
        |name: &&CStr| files.iter().any(|it| it.to_bytes().eq_ignore_ascii_case(name.to_bytes()));
    let imported = imports::of(Module::own()).map(|import| import.library).find(is_it);
    let library = imported.iter().chain(files).find_map(|file| Module::pinned(file))?;
    Some(move |name: &CStr| library.function(name))
}

/// Nothing tells that without starting HIP.
pub fn may_use_amd_gpu() -> bool {
    false
}

// The linker sorts a section's parts by what follows the `$`, and may put zeros between them.
std::arch::global_asm!(
    ".section .lcunit$A, \"dw\"",
    ".balign 8",
    ".globl __lanecount_first_unit",
    "__lanecount_first_unit: .quad 0",
    ".section .lcunit$Z, \"dw\"",
    ".balign 8",
    ".globl __lanecount_last_unit",
    "__lanecount_last_unit: .quad 0",
    ".text",
);

/// Those that `lanecount cc` has put into this object's host code.
pub fn unit_entries<Entry>() -> impl Iterator<Item = NonNull<Entry>> {
    unsafe extern "C" {
        static __lanecount_first_unit: usize;
        static __lanecount_last_unit: usize;
    }
    let section =
        &raw const __lanecount_first_unit as usize..&raw const __lanecount_last_unit as usize;
    // SAFETY: the section holds nothing but pointers to entries, and zeros.
    section
        .step_by(size_of::<usize>())
        .filter_map(|at| NonNull::new(unsafe { *(at as *const *mut Entry) }))
}

type RegisterVariable = unsafe extern "C" fn(usize, usize, usize, usize, i32, usize, i32, i32);

/// HIP's own `__hipRegisterVar`, past our hook.
pub fn hip_register_variable() -> Option<RegisterVariable> {
    let address = loaded_library(c"", HIP_FILES)?(c"__hipRegisterVar");
    // SAFETY: that is its signature.
    unsafe { std::mem::transmute::<usize, Option<RegisterVariable>>(address) }
}

weak! {
    __llvm_profile_write_file: unsafe extern "C" fn() -> c_int;
    __llvm_profile_reset_counters: unsafe extern "C" fn();
}

/// A DLL's exit handlers still run after `ExitProcess`, and LLVM's must not add the counts again.
pub fn write_llvm_profile() {
    if let Some((write, reset)) = __llvm_profile_write_file().zip(__llvm_profile_reset_counters()) {
        // SAFETY: they take no arguments, and LLVM lets any thread call them.
        unsafe { (write() == 0).then(|| reset()) };
    }
}
