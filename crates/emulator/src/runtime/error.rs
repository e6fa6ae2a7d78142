//! The values of `hipError_t` that the emulator returns.

use std::ffi::CStr;

pub type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Error {
            $($name = $code),*
        }

        /// The name and the description of a code, each with a NUL at its end.
        fn texts(code: i32) -> [&'static str; 2] {
            match code {
                0 => ["hipSuccess\0", "no error\0"],
                $($code => [concat!("hipError", stringify!($name), "\0"), concat!($text, "\0")],)*
                _ => texts(Error::Unknown as i32),
            }
        }
    };
}

errors! {
    InvalidValue = 1, "invalid argument";
    OutOfMemory = 2, "out of memory";
    InvalidConfiguration = 9, "invalid configuration argument";
    InvalidPitchValue = 12, "invalid pitch argument";
    InvalidSymbol = 13, "invalid device symbol";
    InvalidMemcpyDirection = 21, "invalid copy direction for memcpy";
    MissingConfiguration = 52, "__global__ function call is not configured";
    InvalidDeviceFunction = 98, "invalid device function";
    NoDevice = 100, "no ROCm-capable device is detected";
    InvalidDevice = 101, "invalid device ordinal";
    InvalidImage = 200, "device kernel image is invalid";
    NoBinaryForGpu = 209, "no kernel image is available for execution on the device";
    UnsupportedLimit = 215, "limit is not supported on this architecture";
    FileNotFound = 301, "file not found";
    InvalidHandle = 400, "invalid resource handle";
    IllegalState = 401, "the operation cannot be performed in the present state";
    NotFound = 500, "named symbol not found";
    PeerAccessAlreadyEnabled = 704, "peer access is already enabled";
    PeerAccessNotEnabled = 705, "peer access has not been enabled";
    HostMemoryAlreadyRegistered = 712, "part or all of the requested memory range is already mapped";
    HostMemoryNotRegistered = 713, "pointer does not correspond to a registered memory region";
    LaunchFailure = 719, "unspecified launch failure";
    CooperativeLaunchTooLarge = 720, "too many blocks in cooperative launch";
    StreamCaptureUnsupported = 900, "operation not permitted when stream is capturing";
    StreamCaptureInvalidated = 901, "operation failed due to a previous error during capture";
    StreamCaptureUnmatched = 903, "the capture was not initiated in this stream";
    StreamCaptureImplicit = 906, "the legacy stream would depend on a capturing stream";
    Unknown = 999, "unknown error";
}

pub fn name_and_description(code: i32) -> [&'static CStr; 2] {
    texts(code).map(|text| CStr::from_bytes_with_nul(text.as_bytes()).unwrap_or_default())
}
