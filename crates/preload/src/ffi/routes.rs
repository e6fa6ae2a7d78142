//! Which calls are caught, and the stand-ins for those that the program looks up by name.

use std::ffi::CStr;
use std::sync::OnceLock;

use lanecount_hooks::Call;

use super::{Real, SUCCESS, Words, comgr, driver, hip, nvrtc, runtime, text};

/// Makes the call, and does what goes with it. `Words` must be that call's arguments.
pub type Hook = unsafe fn(Real, &Words) -> i32;

/// A hook that runs the runtime's handlers, given the position of each parameter that they take.
macro_rules! plain {
    ($before:ident, $after:ident, $is_hip:literal, $($field:ident: $position:literal,)*) => {
        // SAFETY: the list names these handlers for this call, which is the program's.
        |real, words| unsafe {
            let mut call = Call { $($field: words[$position],)* is_hip: $is_hip, ..Call::default() };
            runtime::$before(&call);
            let status = real.call(words);
            call.result = status as usize;
            runtime::$after(&call);
            status
        }
    };
}

/// A function's versions, and its variant for per-thread streams, share one hook.
pub fn hook_for(symbol: &CStr) -> Option<Hook> {
    const HOOKS: &[(&str, Hook)] = include!(concat!(env!("OUT_DIR"), "/routes.rs"));
    let base_name = symbol.to_str().ok()?.trim_end_matches("_ptsz").trim_end_matches("_v2");
    let base_name = base_name.trim_end_matches("_spt");
    HOOKS.iter().find(|(name, _)| *name == base_name).map(|&(_, hook)| hook)
}

/// The driver hands out its functions too, by their names.
unsafe fn get_proc_address(real: Real, words: &Words) -> i32 {
    // SAFETY: after success, the first word is a name and the second points to the function.
    unsafe {
        let status = real.call(words);
        if status == SUCCESS
            && let Some(hook) = hook_for(text(words[0]))
        {
            let function = words[1] as *mut usize;
            *function = stand_in(hook, *function);
        }
        status
    }
}

/// Each of the vendor's functions gets a stand-in of its own, which knows it by its place here.
static ROUTES: [[OnceLock<(Hook, Real)>; 16]; 8] = [const { [const { OnceLock::new() }; 16] }; 8];

/// The address of a function that runs `hook` on `function`.
pub fn stand_in(hook: Hook, function: usize) -> usize {
    macro_rules! table {
        ($($row:literal)*) => { [$(table!($row: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)),*] };
        ($row:literal: $($column:literal)*) => { [$(routed::<$row, $column> as *const () as usize),*] };
    }
    let stand_ins = table!(0 1 2 3 4 5 6 7);
    if function == 0 || super::loader::is_own(function) {
        return function;
    }
    let mut routes = ROUTES.as_flattened().iter();
    let place =
        routes.position(|route| route.get_or_init(|| (hook, Real(function))).1.0 == function);
    place.map_or(function, |place| stand_ins.as_flattened()[place])
}

#[rustfmt::skip]
unsafe extern "C" fn routed<const ROW: usize, const COLUMN: usize>(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize,
    g: usize, h: usize, i: usize, j: usize, k: usize, l: usize,
) -> i32 {
    let &(hook, real) = ROUTES[ROW][COLUMN].wait();
    // SAFETY: the program calls this as it would the function that it asked for.
    unsafe { hook(real, &[a, b, c, d, e, f, g, h, i, j, k, l]) }
}
