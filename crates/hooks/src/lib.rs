//! The calls that the runtime and the preloaded library catch: `list.txt`, read once for both.

mod list;
mod stand_ins;
mod template;
mod wrappers;

pub use list::{Hook, Library, Parameter, hooks};
pub use stand_ins::stand_ins;
pub use wrappers::{LIBC_CALLS, sources};

/// What a handler is told of a call. A field is 0 unless the call has a parameter of that name.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Call {
    pub kernel: usize,
    pub stream: usize,
    pub image: usize,
    pub shadow: usize,
    pub name: usize,
    pub device: usize,
    pub handle: usize,
    /// Where the call has stored a handle.
    pub out: usize,
    /// The products of a launch's three dimensions.
    pub grid: usize,
    pub block: usize,
    /// After the call. A status is 0 for success.
    pub result: usize,
    pub is_hip: usize,
}
