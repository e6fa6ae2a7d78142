//! Where counters are, and what becomes of them.

/// Where units are found: by a registered descriptor, or in a module that the program loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Linked {
        shadow: usize,
    },
    Module {
        handle: usize,
    },
    Library {
        handle: usize,
    },
    /// What clang lowered itself in a linked image. Last, since clearing it may clear units of ours.
    Stock {
        image: usize,
    },
}

impl Source {
    /// Of code that the program loaded.
    pub fn handle(self) -> Option<usize> {
        match self {
            Self::Module { handle } | Self::Library { handle } => Some(handle),
            Self::Linked { .. } | Self::Stock { .. } => None,
        }
    }
}

/// What a launch runs. That matters only for the counters that clang lowered itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub enum Launch {
    /// The kernel that the host knows by this address, or a handle of the vendor's.
    Kernel(usize),
    /// Any linked kernel, as a graph may.
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Afterwards {
    /// The counters stay.
    Stays,
    /// They may go, and may be used further.
    MayGo,
    /// They go. Should the memory outlive a reset after all, it is zero by then.
    Goes,
}
