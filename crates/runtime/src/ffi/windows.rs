//! Windows, for which the runtime compiles but cannot collect: its linkers have no hooks that would
//! tell of launches, and no weak references. A program is told so once, and runs as it would have.

use std::convert::Infallible;
use std::ffi::{CStr, OsString};
use std::fs::File;
use std::io;

const UNSUPPORTED: &str = "device counts cannot be collected on Windows";

macro_rules! weak {
    ($($symbol:ident: $kind:ty;)*) => {$(
        #[allow(non_snake_case)]
        fn $symbol() -> Option<$kind> {
            None
        }
    )*};
}

/// A DLL exports nothing unasked.
macro_rules! hide {
    ($($symbol:expr),* $(,)?) => {};
}

pub(crate) use {hide, weak};

pub fn watch_process(_: extern "C" fn()) {
    crate::messages::warn(UNSUPPORTED);
}

pub fn shareable_file() -> io::Result<File> {
    Err(io::Error::new(io::ErrorKind::Unsupported, UNSUPPORTED))
}

pub fn zeroed_pages(_: usize) -> Option<std::ptr::NonNull<u8>> {
    None
}

pub fn host_name() -> OsString {
    std::env::var_os("COMPUTERNAME").unwrap_or_default()
}

pub fn loaded_library(_: &CStr, _: &[&CStr]) -> Option<fn(&CStr) -> usize> {
    None
}

pub fn may_use_amd_gpu() -> bool {
    false
}

pub struct Mapping(Infallible);

impl Mapping {
    pub fn of(_: &File, _: usize) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, UNSUPPORTED))
    }

    pub fn address_and_length(&self) -> (usize, usize) {
        match self.0 {}
    }

    pub fn read(&self) -> Vec<u8> {
        match self.0 {}
    }

    pub fn zero_from(&self, _: usize) {
        match self.0 {}
    }
}

pub mod peers {
    use crate::ffi::host::Object;
    use crate::ffi::process::Event;

    pub fn join() {}

    pub fn leave() {}

    pub fn own_object() -> Object {
        Object::default()
    }

    pub fn tell_others(_: &Event) -> bool {
        true
    }
}

pub mod rescue {
    pub fn start() {}

    pub fn stop() {}

    pub fn yield_to_signal() {}

    pub fn request(_: bool) {}
}
