//! The runtime's handlers, which the list of `lanecount-hooks` names.

use std::ffi::c_int;

use lanecount_hooks::Call;

macro_rules! handlers {
    ($($name:ident)*) => {
        unsafe extern "C" {$(
            /// The call must be one that this handler is for.
            #[link_name = concat!("__lanecount_", stringify!($name))]
            pub fn $name(call: &Call);
        )*}
    };
}

handlers! {
    loaded_module loaded_library unloading launched registered_cuda_kernel began_test
    resetting_current resetting_device releasing_device destroying_context
    began_capture ending_capture dying
}

pub fn nothing(_: &Call) {}

unsafe extern "C" {
    pub safe fn lanecount_dump() -> c_int;
    pub safe fn __lanecount_set_action(signal: c_int, old: Option<&mut libc::sigaction>);
}
