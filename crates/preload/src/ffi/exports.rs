//! The symbols through which the program reaches us: `dlsym`, and those that it is linked to.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_void};

use lanecount_hooks::Call;

use super::loader::{self, Cached, Dlsym, real_dlsym};
use super::routes::{hook_for, stand_in};
use super::{Words, modules, runtime, text};

/// What the driver answers for a function that it lacks.
const NOT_FOUND: i32 = 500;

/// Jumps to what [`choose`] returns. The C library's `dlsym` searches by its return address, which
/// so stays the program's.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rdi; push rsi; push rax; call {}; pop rsi; pop rsi; pop rdi; jmp rax",
        sym choose
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x0, x1, [sp, -32]!; str x30, [sp, 16]; bl {}; mov x16, x0",
        "ldr x30, [sp, 16]; ldp x0, x1, [sp], 32; br x16",
        sym choose
    );
}

unsafe extern "C" fn choose(object: *mut c_void, name: usize) -> Dlsym {
    // SAFETY: `dlsym` takes a string.
    let is_caught = object != libc::RTLD_NEXT && hook_for(unsafe { text(name) }).is_some();
    if is_caught { look_up_stand_in } else { real_dlsym() }
}

unsafe extern "C" fn look_up_stand_in(object: *mut c_void, name: *const c_char) -> usize {
    // SAFETY: these are the arguments of the program's `dlsym`.
    unsafe {
        let (found, symbol) = (real_dlsym()(object, name), CStr::from_ptr(name));
        // Our own symbol must not make it seem that the vendor's library is loaded.
        if loader::is_own(found) && loader::anywhere(symbol).is_none() {
            return real_dlsym()(libc::RTLD_NEXT, name);
        }
        hook_for(symbol).map_or(found, |hook| stand_in(hook, found))
    }
}

/// Each passes its return address on in a floating-point register, which no argument takes.
macro_rules! export {
    ($($name:ident)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            #[rustfmt::skip]
            unsafe extern "C" fn called(
                a: usize, b: usize, c: usize, d: usize, e: usize, f: usize,
                g: usize, h: usize, i: usize, j: usize, k: usize, l: usize, caller: f64,
            ) -> i32 {
                static REAL: Cached = Cached::new();
                let name = concat!(stringify!($name), "\0").as_ptr() as usize;
                let words = [a, b, c, d, e, f, g, h, i, j, k, l];
                // SAFETY: the name ends with a NUL, and the program has called that function.
                unsafe { forward(text(name), &REAL, caller.to_bits() as usize, &words) }
            }
            #[cfg(target_arch = "x86_64")]
            naked_asm!("movq xmm0, [rsp]; jmp {}", sym called);
            #[cfg(target_arch = "aarch64")]
            naked_asm!("fmov d0, x30; b {}", sym called);
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

/// # Safety
/// `words` are arguments for the function `name`.
unsafe fn forward(name: &CStr, cached: &Cached, caller: usize, words: &Words) -> i32 {
    // A process has one driver, but can have several releases of a compiler.
    let real = if name.to_bytes().starts_with(b"nvrtc") || name.to_bytes().starts_with(b"amd_comgr")
    {
        loader::beside(caller, name).or_else(|| loader::anywhere(name))
    } else {
        cached.get(|| loader::anywhere(name))
    };
    // SAFETY: as the caller promised.
    hook_for(name).zip(real).map_or(NOT_FOUND, |(hook, real)| unsafe { hook(real, words) })
}

/// Saves the counts so far as the last test's, and gives those that follow to this one.
///
/// # Safety
/// `name` is null or ends with a NUL.
#[unsafe(no_mangle)]
unsafe extern "C" fn lanecount_begin_test(name: *const c_char) {
    // SAFETY: as the caller promised.
    unsafe { runtime::began_test(&Call { name: name as usize, ..Call::default() }) }
}

/// A handler such as coverage.py's ends by restoring the default action and raising its signal again,
/// which the runtime then has to catch.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: usize, old: usize) -> c_int {
    // SAFETY: the arguments are the program's.
    let status = unsafe { __real_sigaction(signal, new, old) };
    if status == 0 && new != 0 && modules::any_measured() {
        runtime::__lanecount_set_action(signal, None);
    }
    status
}

/// The runtime's own calls come here.
#[unsafe(no_mangle)]
unsafe extern "C" fn __real_sigaction(signal: c_int, new: usize, old: usize) -> c_int {
    static REAL: Cached = Cached::new();
    // SAFETY: the arguments are those of a `sigaction`.
    REAL.get(|| loader::anywhere(c"sigaction"))
        .map_or(-1, |real| unsafe { real.call(&[signal as usize, new, old]) })
}

/// How Python's `multiprocessing` ends its workers.
#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    // SAFETY: the handler reads no argument, and `_Exit` takes any status.
    unsafe {
        unsafe extern "C" {
            fn _Exit(status: c_int) -> !;
        }
        if modules::any_measured() {
            runtime::dying(&Default::default());
        }
        _Exit(status)
    }
}
