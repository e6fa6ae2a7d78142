//! Symbols that the program may or may not be linked with.

// What an absent symbol stands for.
std::arch::global_asm!(
    ".section .rdata, \"dr\"",
    ".globl __lanecount_absent",
    "__lanecount_absent: .byte 0",
    ".text"
);

/// Declares a function for each symbol, which returns `None` where the symbol is absent. COFF's weak
/// references will not do: one would keep the program's own references from a library's definition.
macro_rules! weak {
    ($($symbol:ident: $kind:ty;)*) => {$(
        #[allow(non_snake_case)]
        fn $symbol() -> Option<$kind> {
            unsafe extern "C" {
                #[link_name = concat!("__lanecount_weak_", stringify!($symbol))]
                static ADDRESS: usize;
                static __lanecount_absent: u8;
            }
            // SAFETY: the word below holds the symbol's address or that one, and never changes.
            unsafe {
                let is_present = ADDRESS != &raw const __lanecount_absent as usize;
                is_present.then(|| (&raw const ADDRESS).cast::<$kind>().read())
            }
        }

        std::arch::global_asm!(
            ".section .drectve, \"yn\"",
            concat!(".ascii \" /alternatename:", stringify!($symbol), "=__lanecount_absent\""),
            ".section .rdata, \"dr\"",
            ".balign 8",
            concat!(".globl __lanecount_weak_", stringify!($symbol)),
            concat!("__lanecount_weak_", stringify!($symbol), ": .quad ", stringify!($symbol)),
            ".text",
        );
    )*};
}

/// References always bind inside a DLL.
macro_rules! hide {
    ($($symbol:expr),* $(,)?) => {};
}

pub(crate) use {hide, weak};
