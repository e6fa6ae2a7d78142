//! The errors that calls return. HIP, CUDA's runtime and its driver agree in their numbers.

pub type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Error {
            $($name = $code),*
        }

        /// The name of a code, less the vendor's prefix, and its description.
        pub fn texts(code: i32) -> [&'static str; 2] {
            match code {
                0 => ["Success", "no error"],
                $($code => [stringify!($name), $text],)*
                _ => texts(Error::Unknown as i32),
            }
        }
    };
}

errors! {
    InvalidValue = 1, "invalid argument";
    OutOfMemory = 2, "out of memory";
    NotInitialized = 3, "initialization error";
    InvalidConfiguration = 9, "invalid configuration argument";
    InvalidPitchValue = 12, "invalid pitch argument";
    InvalidSymbol = 13, "invalid device symbol";
    InvalidMemcpyDirection = 21, "invalid copy direction for memcpy";
    MissingConfiguration = 52, "__global__ function call is not configured";
    InvalidDeviceFunction = 98, "invalid device function";
    NoDevice = 100, "no GPU is detected";
    InvalidDevice = 101, "invalid device ordinal";
    InvalidImage = 200, "device kernel image is invalid";
    InvalidContext = 201, "invalid device context";
    NoBinaryForGpu = 209, "no kernel image is available for execution on the device";
    UnsupportedLimit = 215, "limit is not supported on this architecture";
    InvalidPtx = 218, "a PTX JIT compilation failed";
    FileNotFound = 301, "file not found";
    InvalidHandle = 400, "invalid resource handle";
    IllegalState = 401, "the operation cannot be performed in the present state";
    NotFound = 500, "named symbol not found";
    NotReady = 600, "device not ready";
    LaunchOutOfResources = 701, "too many resources requested for launch";
    PeerAccessAlreadyEnabled = 704, "peer access is already enabled";
    PeerAccessNotEnabled = 705, "peer access has not been enabled";
    Assert = 710, "device-side assert triggered";
    HostMemoryAlreadyRegistered = 712, "part or all of the requested memory range is already mapped";
    HostMemoryNotRegistered = 713, "pointer does not correspond to a registered memory region";
    LaunchFailure = 719, "unspecified launch failure";
    CooperativeLaunchTooLarge = 720, "too many blocks in cooperative launch";
    NotSupported = 801, "operation not supported";
    StreamCaptureUnsupported = 900, "operation not permitted when stream is capturing";
    StreamCaptureInvalidated = 901, "operation failed due to a previous error during capture";
    StreamCaptureUnmatched = 903, "the capture was not initiated in this stream";
    StreamCaptureImplicit = 906, "the legacy stream would depend on a capturing stream";
    GraphExecUpdateFailure = 910, "the graph update was not performed";
    Unknown = 999, "unknown error";
}
