//! Symbols that the program may or may not be linked with.

/// Declares a function for each symbol, which returns `None` where the symbol is absent. Stable
/// Rust has no weak references, so each is a word of assembly.
macro_rules! weak {
    ($($symbol:ident: $kind:ty;)*) => {$(
        #[allow(non_snake_case)]
        fn $symbol() -> Option<$kind> {
            unsafe extern "C" {
                #[link_name = concat!("__lanecount_weak_", stringify!($symbol))]
                static ADDRESS: Option<$kind>;
            }
            // SAFETY: the word below holds the symbol's address or null, and never changes.
            unsafe { ADDRESS }
        }

        std::arch::global_asm!(
            ".pushsection .data.rel.ro, \"aw\"",
            ".balign 8",
            concat!(".weak ", stringify!($symbol)),
            concat!(".globl __lanecount_weak_", stringify!($symbol)),
            concat!(".hidden __lanecount_weak_", stringify!($symbol)),
            concat!("__lanecount_weak_", stringify!($symbol), ": .quad ", stringify!($symbol)),
            ".popsection",
        );
    )*};
}

/// Calls a vendor's function that was declared so, and turns its status into a `Result`. The
/// module's `check` names the status.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        match $function() {
            Some(function) => check(stringify!($function), function($($argument),*)),
            None => Err($crate::gpu::Error::NoFunction(stringify!($function))),
        }
    };
}

pub(super) use {call, weak};
