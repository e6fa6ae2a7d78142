//! The runtime's handlers, which `crates/runtime/hooks/list.txt` describes.

use std::ffi::c_int;

use super::padded;

/// The words of the call, then its result.
type Arguments = [usize; 13];

macro_rules! handlers {
    ($($name:ident)*) => {$(
        /// # Safety
        /// `arguments` are those of a CUDA call that this handler is for.
        pub unsafe fn $name(arguments: &[usize]) {
            unsafe extern "C" {
                #[link_name = concat!("__lanecount_", stringify!($name))]
                fn handler(is_hip: c_int, arguments: &Arguments);
            }
            // SAFETY: as the caller promised.
            unsafe { handler(0, &padded(arguments)) }
        }
    )*};
}

handlers! {
    loaded_module unloading_module launched_from_module
    resetting_device releasing_device destroying_context
    began_capture ending_capture dying
}

unsafe extern "C" {
    pub safe fn lanecount_dump() -> c_int;
}
