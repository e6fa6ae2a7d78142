//! `hsa_status_t`.

use std::ffi::CStr;

pub type Result<T = ()> = std::result::Result<T, Status>;

/// A callback may return any value, which is then passed on.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Status(u32);

macro_rules! statuses {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        impl Status {
            $(pub const $name: Self = Self($code);)*

            pub fn text(self) -> Option<&'static CStr> {
                match self {
                    $(Self::$name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    SUCCESS = 0, c"success";
    BREAK = 1, c"a callback ended the iteration";
    UNSUPPORTED = 0x1000, c"the emulator lacks this call";
    INVALID_ARGUMENT = 0x1001, c"invalid argument";
    INVALID_QUEUE_CREATION = 0x1002, c"this agent has no queues";
    INVALID_ALLOCATION = 0x1003, c"invalid allocation";
    INVALID_AGENT = 0x1004, c"invalid agent";
    INVALID_REGION = 0x1005, c"invalid region or memory pool";
    INVALID_SIGNAL = 0x1006, c"invalid signal";
    INVALID_QUEUE = 0x1007, c"invalid queue";
    OUT_OF_RESOURCES = 0x1008, c"out of memory";
    NOT_INITIALIZED = 0x100b, c"the runtime is not initialised";
    INCOMPATIBLE_ARGUMENTS = 0x100d, c"the code object is for another GPU";
    INVALID_CODE_OBJECT = 0x1010, c"invalid code object";
    INVALID_EXECUTABLE = 0x1011, c"invalid executable";
    FROZEN_EXECUTABLE = 0x1012, c"the executable is frozen";
    INVALID_SYMBOL_NAME = 0x1013, c"no symbol has this name";
    INVALID_SYMBOL = 0x1019, c"invalid symbol";
    INVALID_FILE = 0x1020, c"invalid file";
    INVALID_READER = 0x1021, c"invalid code object reader";
}

impl Status {
    pub fn into_result(self) -> Result {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }
}

impl From<Result> for Status {
    fn from(result: Result) -> Self {
        result.err().unwrap_or(Self::SUCCESS)
    }
}

/// The core's errors are those of allocating and of a bad pointer.
impl From<lanecount_emulator_core::Error> for Status {
    fn from(error: lanecount_emulator_core::Error) -> Self {
        match error {
            lanecount_emulator_core::Error::OutOfMemory => Self::OUT_OF_RESOURCES,
            _ => Self::INVALID_ARGUMENT,
        }
    }
}
