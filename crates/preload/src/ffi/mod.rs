//! Everything that touches C.

mod comgr;
mod driver;
mod exports;
mod hip;
mod image;
mod loader;
mod modules;
mod nvrtc;
mod registers;
mod routes;
mod runtime;

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The functions that matter here take only integers and pointers, and no more than these.
type Words = [usize; 12];

const SUCCESS: i32 = 0;

/// One of the vendor's functions.
#[derive(Clone, Copy)]
struct Real(usize);

impl Real {
    /// # Safety
    /// `arguments` starts with what the function takes.
    unsafe fn call(self, arguments: &[usize]) -> i32 {
        type W = usize;
        type Function = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W) -> i32;
        let [a, b, c, d, e, f, g, h, i, j, k, l] = padded(arguments);
        // SAFETY: in C's calling conventions, a function ignores arguments after its own.
        unsafe {
            std::mem::transmute::<usize, Function>(self.0)(a, b, c, d, e, f, g, h, i, j, k, l)
        }
    }

    /// Calls a function that stores its result through its first argument.
    ///
    /// # Safety
    /// The result takes at most a word, and `others` are the remaining arguments.
    unsafe fn get(self, others: &[usize]) -> Option<usize> {
        let mut result = 0_usize;
        // SAFETY: as the caller promised.
        let status = unsafe { self.call(&[&[&raw mut result as usize], others].concat()) };
        (status == SUCCESS).then_some(result)
    }
}

fn padded<const N: usize>(arguments: &[usize]) -> [usize; N] {
    std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0))
}

/// A panic stops here, and the program's call goes on without us.
fn guarded<T: Default>(action: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_default()
}

/// # Safety
/// `address` is null, or that of a string that ends with a NUL and outlives the result.
unsafe fn text<'a>(address: usize) -> &'a CStr {
    // SAFETY: as the caller promised.
    if address == 0 { c"" } else { unsafe { CStr::from_ptr(address as *const c_char) } }
}
