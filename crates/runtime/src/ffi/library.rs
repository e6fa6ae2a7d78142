//! Declares and calls the vendors' functions.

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

/// As `weak!`, for a library that may have been opened privately, and whose releases differ in
/// their symbols. `library()` is the library once the program has loaded it. All functions are looked
/// up at its first call, since the loader's lock must not be taken under ours.
macro_rules! library {
    ($find:expr; $($symbol:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        struct Library {
            $($symbol: Option<unsafe extern "C" fn($($parameter),*) -> $result>,)*
        }

        fn library() -> Option<&'static Library> {
            static LIBRARY: std::sync::OnceLock<Library> = std::sync::OnceLock::new();
            LIBRARY.get().or_else(|| {
                let address_of = $find?;
                let find = |name: &str| CStr::from_bytes_with_nul(name.as_bytes()).map_or(0, &address_of);
                // SAFETY: the signatures are those that the vendor's header declares.
                let library = unsafe { Library {$(
                    $symbol: std::mem::transmute::<usize, Option<_>>(find(concat!(stringify!($symbol), "\0"))),
                )*} };
                Some(LIBRARY.get_or_init(|| library))
            })
        }

        $(
            #[allow(non_snake_case)]
            fn $symbol() -> Option<unsafe extern "C" fn($($parameter),*) -> $result> {
                library()?.$symbol
            }
        )*
    };
}

pub(super) use {call, library};
