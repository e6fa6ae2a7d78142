//! Symbols that the program may or may not be linked with, and those that it must not export.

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

/// Makes references to these symbols bind inside the object that this copy is linked into.
macro_rules! hide {
    ($($symbol:expr),* $(,)?) => {
        std::arch::global_asm!($(concat!(".hidden ", $symbol)),*);
    };
}

pub(crate) use {hide, weak};
