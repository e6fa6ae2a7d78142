//! What the runtime needs of Unix and of ELF.

mod copies;
mod memory;
pub mod rescue;
mod signals;
mod weak;

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::NonNull;

pub use copies::{find_board, own_object};
pub use memory::{map_file, shareable_file, zeroed_pages};
pub(crate) use weak::{hide, weak};

use super::text::text;
use crate::event::{Event, Rescuer};

pub const HIP_FILES: &[&CStr] =
    &[c"libamdhip64.so", c"libamdhip64.so.7", c"libamdhip64.so.6", c"libamdhip64.so.5"];

/// Runs `$start` before the program's constructors, and `$end` after its exit handlers and
/// destructors, which are counted too.
macro_rules! around_program {
    ($start:ident, $end:ident) => {
        #[used]
        #[unsafe(link_section = ".init_array.00101")]
        static START: extern "C" fn() = $start;
        #[used]
        #[unsafe(link_section = ".fini_array.00101")]
        static END: extern "C" fn() = $end;
    };
}

pub(crate) use around_program;

/// The C library drops the handler when this object is unloaded.
pub fn watch_process(
    in_child_of_fork: extern "C" fn(),
    rescuer: &'static Rescuer,
    is_library: bool,
) {
    /// Its drop is the only thing that runs before all exit handlers.
    struct Exiting(&'static Rescuer);

    impl Drop for Exiting {
        fn drop(&mut self) {
            (self.0.tell_all)(&Event::Exiting);
        }
    }
    thread_local!(static EXITING: std::cell::OnceCell<Exiting> = const { std::cell::OnceCell::new() });

    // SAFETY: it only stores the handler.
    unsafe { libc::pthread_atfork(None, None, Some(in_child_of_fork)) };
    // It would keep a library from being unloaded.
    if !is_library {
        EXITING.with(|it| _ = it.get_or_init(|| Exiting(rescuer)));
    }
}

/// Each copy watches for itself, so none has to take over from another.
pub fn take_over_watch() {}

/// Returns whether another copy has to take over.
pub fn stop_watching() -> bool {
    false
}

/// The other threads run until the very end.
pub fn are_threads_gone() -> bool {
    false
}

/// Keeps a library from being unloaded, and returns whether that worked.
pub fn stay_loaded(library: &Path) -> bool {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: it only marks an object that is loaded already.
    let mark = |path: CString| !unsafe { libc::dlopen(path.as_ptr(), flags) }.is_null();
    CString::new(library.as_os_str().as_encoded_bytes()).is_ok_and(mark)
}

pub fn host_name() -> OsString {
    let mut name = [0; 256];
    // SAFETY: the buffer's last byte stays a NUL.
    unsafe {
        libc::gethostname(name.as_mut_ptr(), name.len() - 1);
        text(name.as_ptr()).unwrap_or_default()
    }
}

weak! {
    __real_dlsym: unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
    __real___hipRegisterVar: RegisterVariable;
    __real___llvm_profile_write_file: unsafe extern "C" fn() -> c_int;
    __start_lanecount_host_units: NonNull<u8>;
    __stop_lanecount_host_units: NonNull<u8>;
}

// A library without units must not bind to the bounds of another's.
hide!("__start_lanecount_host_units", "__stop_lanecount_host_units");

/// Those that `lanecount cc` has put into this object's host code.
pub fn unit_entries<Entry>() -> impl Iterator<Item = NonNull<Entry>> {
    let address = |bound: Option<NonNull<u8>>| bound.map_or(0, |it| it.as_ptr() as usize);
    let section = address(__start_lanecount_host_units())..address(__stop_lanecount_host_units());
    section.step_by(size_of::<Entry>()).filter_map(|entry| NonNull::new(entry as *mut Entry))
}

type RegisterVariable = unsafe extern "C" fn(usize, usize, usize, usize, i32, usize, i32, i32);

/// HIP's own `__hipRegisterVar`, past our hook.
pub fn hip_register_variable() -> Option<RegisterVariable> {
    __real___hipRegisterVar()
}

pub fn write_llvm_profile() {
    // SAFETY: it takes no arguments, and LLVM lets any thread call it.
    __real___llvm_profile_write_file().map(|write| unsafe { write() });
}

/// Finds the addresses of a vendor's functions, if the program has loaded the library. `symbol` is
/// one of them, and `files` are the library's names.
pub fn loaded_library(symbol: &CStr, files: &[&CStr]) -> Option<impl Fn(&CStr) -> usize + use<>> {
    // SAFETY: RTLD_NOLOAD runs no code, and the library is never closed. The program must not get
    // our errors.
    let find = |library, name: &CStr| unsafe {
        let address = __real_dlsym().unwrap_or(libc::dlsym)(library, name.as_ptr()) as usize;
        if address == 0 {
            libc::dlerror();
        }
        address
    };
    // SAFETY: as above.
    let open = |file: &&CStr| unsafe {
        NonNull::new(libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD))
    };
    let is_linked = !symbol.is_empty() && find(libc::RTLD_DEFAULT, symbol) != 0;
    let library =
        if is_linked { libc::RTLD_DEFAULT } else { files.iter().find_map(open)?.as_ptr() };
    Some(move |name: &CStr| find(library, name))
}

/// Whether the driver is open, or absent.
pub fn may_use_amd_gpu() -> bool {
    let driver = std::path::Path::new("/dev/kfd");
    let mut open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    !driver.exists() || open.any(|file| file.path().read_link().is_ok_and(|it| it == driver))
}
