//! What the copies of the runtime in one process tell each other.

use std::ffi::c_char;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use crate::gpu::{Place, Vendor};
use crate::source::{Afterwards, Launch};

/// Raised whenever [`Event`] or [`Board`] changes, so that copies of other releases are passed over.
pub const PROTOCOL: u32 = 3;

/// Returns whether all went well.
pub type Listener = extern "C" fn(&Event) -> bool;

/// The address of each copy's listener. The first copy makes it, and it is never freed.
pub type Board = [AtomicUsize; 4096];

/// What every copy of the runtime has to act on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[cfg_attr(windows, expect(dead_code, reason = "some are never sent there"))]
pub enum Event {
    Launched(Place, Launch),
    /// A module or a library.
    Unloading {
        handle: usize,
    },
    Resetting(Vendor, i32, Afterwards),
    DestroyingContext(usize),
    Capturing(bool),
    /// Asks whether no copy has the loaded code of this identity.
    Lacks(u64),
    /// Asks whether no copy has registered the unit that defines this symbol.
    LacksUnit(*const c_char),
    /// The code of this identity is a module that has just been loaded.
    Claiming(u64),
    /// Before a call that may shut HSA down.
    LeavingHsa,
    /// After one that has.
    HsaHasEnded,
    /// This thread begins or ends a release of a context that is ours, and not the program's.
    OwnRelease(bool),
    Dump,
    Reset,
    /// Null, or a string that ends with a NUL.
    Label(*const c_char),
    Test(TestEvent),
    /// `exit` has begun, and no exit handler has run.
    Exiting,
    /// This and the next may come from a signal handler, or from the child of a `vfork`.
    Dying,
    /// An `exec`, which may fail.
    Replacing,
    /// Only on Windows: the copy that caught the end of the process is leaving.
    Unwatched,
}

/// What the copies of the runtime tell each other of tests.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[cfg_attr(windows, expect(dead_code, reason = "GoogleTest is not followed there"))]
pub enum TestEvent {
    /// Fails if some copy follows the tests already.
    Volunteer,
    /// Null, or a string that ends with a NUL.
    Case(*const c_char),
    /// The host's address of a kernel, or 0 if any may run.
    Launched(usize),
    /// All counts so far are the present case's.
    Ended,
}

/// What the system's code calls when the process ends without its exit handlers.
pub struct Rescuer {
    pub tell_all: fn(&Event) -> bool,
    /// Writes all counts. Without `uses_gpu` it makes no call to the vendor's library.
    pub save: fn(is_last: bool, uses_gpu: bool, patience: Duration),
}
