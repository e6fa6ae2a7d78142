//! What ends a kernel, and the message for it.

use std::fmt::Write;

use lanecount_emulator_core::Error;
use lanecount_emulator_core::memory::{Memory, Viewer};

pub enum Fault {
    /// In global memory, about which the core knows more.
    Access {
        lane: usize,
        size: u64,
        address: u64,
    },
    /// With its whole message.
    Other(String),
    Lacking(String),
    Trap,
    Assertion,
}

pub struct Crash {
    pub(super) fault: Fault,
    /// The kernel and the block, then a line for each place in the source.
    pub(super) place: String,
}

impl Crash {
    /// What later calls return, for an end that the kernel has asked for.
    pub fn error(&self) -> Option<Error> {
        match self.fault {
            Fault::Trap => Some(Error::LaunchFailure),
            Fault::Assertion => Some(Error::Assert),
            _ => None,
        }
    }

    pub fn message(&self, memory: &Memory, viewer: Viewer) -> String {
        let mut text = match &self.fault {
            &Fault::Access { lane, size, address } => {
                format!(
                    "memory fault: lane {lane} accesses {size} bytes at {}",
                    memory.describe(address, viewer)
                )
            }
            Fault::Other(message) => message.clone(),
            Fault::Lacking(what) => format!("the emulator lacks {what}"),
            Fault::Trap => "the kernel trapped".into(),
            Fault::Assertion => "an assertion failed".into(),
        };
        let _ = write!(text, "\n{}", self.place);
        text
    }
}
