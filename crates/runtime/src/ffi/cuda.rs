//! The CUDA side. Only registered variables need the CUDA runtime; the rest is the driver's.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::weak::{call, weak};
use crate::gpu::{Error, Place, Result, Session, Vendor};

/// A program may exit while a kernel that never ends is running.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

const NOT_READY: i32 = 600;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

weak! {
    cudaGetDevice: unsafe extern "C" fn(*mut i32) -> i32;
    cudaGetSymbolAddress: unsafe extern "C" fn(*mut u64, usize) -> i32;
    cudaPeekAtLastError: unsafe extern "C" fn() -> i32;
    cudaGetLastError: unsafe extern "C" fn() -> i32;
}

/// As `weak!`, for the driver, which the CUDA runtime loads privately.
macro_rules! driver {
    ($($symbol:ident($($parameter:ty),*);)*) => {$(
        #[allow(non_snake_case)]
        fn $symbol() -> Option<unsafe extern "C" fn($($parameter),*) -> i32> {
            static ADDRESS: OnceLock<usize> = OnceLock::new();
            let library = driver_library()?;
            let name = concat!(stringify!($symbol), "\0").as_ptr().cast();
            // SAFETY: the name ends with a NUL, and the signature is the one that cuda.h declares.
            unsafe { std::mem::transmute::<usize, Option<_>>(*ADDRESS.get_or_init(|| libc::dlsym(library, name) as usize)) }
        }
    )*};
}

driver! {
    cuGetErrorName(i32, *mut *const c_char);
    cuCtxGetCurrent(*mut usize);
    cuCtxGetDevice(*mut i32);
    cuCtxGetId(usize, *mut u64);
    cuCtxPushCurrent_v2(usize);
    cuCtxPopCurrent_v2(*mut usize);
    cuCtxRecordEvent(usize, usize);
    cuEventCreate(*mut usize, u32);
    cuEventRecord(usize, usize);
    cuEventQuery(usize);
    cuEventDestroy_v2(usize);
    cuStreamCreate(*mut usize, u32);
    cuStreamSynchronize(usize);
    cuStreamDestroy_v2(usize);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, usize, *const c_char);
    cuMemcpyDtoHAsync_v2(*mut u64, u64, usize, usize);
    cuMemsetD8Async(u64, u8, usize, usize);
}

/// The driver, once the program has loaded it. We never load it ourselves.
fn driver_library() -> Option<*mut c_void> {
    static HANDLE: OnceLock<usize> = OnceLock::new();
    let handle = HANDLE.get().copied().or_else(|| {
        // SAFETY: with RTLD_NOLOAD this runs no code.
        let handle =
            unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
                as usize;
        (handle != 0).then(|| *HANDLE.get_or_init(|| handle))
    });
    handle.map(|handle| handle as *mut c_void)
}

/// The runtime's and the driver's statuses agree in those that matter here.
fn check(call: &'static str, status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut name = std::ptr::null();
    // SAFETY: on success the driver has stored a static string.
    let name = unsafe {
        cuGetErrorName().filter(|get| get(status, &mut name) == 0).map(|_| CStr::from_ptr(name))
    };
    let status =
        name.map_or_else(|| format!("status {status}"), |name| name.to_string_lossy().into());
    Err(Error::Call { call, status })
}

/// 0 for a context that is gone, and under drivers before CUDA 12.
fn context_id(context: usize) -> u64 {
    let mut id = 0;
    // SAFETY: the driver checks the handle, and writes only `id`.
    unsafe { call!(cuCtxGetId(context, &mut id)) }.map_or(0, |()| id)
}

pub fn current_place() -> Option<Place> {
    let (mut context, mut device) = (0, 0);
    // SAFETY: each call writes only its argument.
    unsafe { call!(cuCtxGetCurrent(&mut context)).and(call!(cuCtxGetDevice(&mut device))) }.ok()?;
    Some(Place { vendor: Vendor::Cuda, device, context, context_id: context_id(context) })
}

/// The device that `cudaDeviceReset` would act on.
pub fn current_device() -> Option<i32> {
    driver_library()?;
    let mut device = 0;
    // SAFETY: it writes only its argument.
    unsafe { call!(cudaGetDevice(&mut device)) }.ok().map(|()| device)
}

pub struct CudaSession {
    context: usize,
    /// Our own, so that a copy waits for no kernel.
    stream: usize,
    had_error: bool,
}

impl CudaSession {
    pub fn open(place: Place) -> Result<Self> {
        if context_id(place.context) != place.context_id {
            return Err(Error::Gone);
        }
        // SAFETY: the context is alive. Dropping the session undoes both calls.
        unsafe {
            call!(cuCtxPushCurrent_v2(place.context))?;
            let had_error = call!(cudaPeekAtLastError()).is_err();
            let mut session = Self { context: place.context, stream: 0, had_error };
            call!(cuStreamCreate(&mut session.stream, STREAM_NON_BLOCKING))?;
            Ok(session)
        }
    }

    /// # Safety
    /// `event` is a live event of this context.
    unsafe fn wait_with(&self, event: usize) -> Result<()> {
        let query = cuEventQuery().ok_or(Error::NoFunction("cuEventQuery"))?;
        let start = Instant::now();
        // SAFETY: as the caller promised.
        unsafe {
            // Before CUDA 12.5, only the streams that the default stream waits for can be seen.
            call!(cuCtxRecordEvent(self.context, event))
                .or_else(|_| call!(cuEventRecord(event, 0)))?;
            while start.elapsed() < LONGEST_WAIT {
                match query(event) {
                    NOT_READY => std::thread::sleep(Duration::from_micros(50)),
                    status => return check("a kernel", status),
                }
            }
        }
        Err(Error::Busy)
    }
}

impl Session for CudaSession {
    fn wait(&self) -> Result<()> {
        let mut event = 0;
        // SAFETY: the event lives from the first call to the last.
        unsafe {
            call!(cuEventCreate(&mut event, EVENT_DISABLE_TIMING))?;
            self.wait_with(event).and(call!(cuEventDestroy_v2(event)))
        }
    }

    fn variable(&self, shadow: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: it only looks `shadow` up, and writes `address`.
        unsafe { call!(cudaGetSymbolAddress(&mut address, shadow)) }.map(|()| address)
    }

    fn module_variable(&self, module: usize, name: &CStr) -> Option<u64> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the collector forgets a module before it is unloaded.
        unsafe { call!(cuModuleGetGlobal_v2(&mut address, &mut size, module, name.as_ptr())) }
            .ok()
            .map(|()| address)
    }

    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        // SAFETY: the copy fits `words`, and is over when the stream is.
        unsafe {
            call!(cuMemcpyDtoHAsync_v2(
                words.as_mut_ptr(),
                address,
                size_of_val(words),
                self.stream
            ))?;
            call!(cuStreamSynchronize(self.stream))
        }
    }

    fn clear(&self, address: u64, words: usize) -> Result<()> {
        // SAFETY: it touches device memory alone.
        unsafe {
            call!(cuMemsetD8Async(address, 0, words * 8, self.stream))?;
            call!(cuStreamSynchronize(self.stream))
        }
    }
}

impl Drop for CudaSession {
    fn drop(&mut self) {
        // SAFETY: these undo `open`.
        unsafe {
            if self.stream != 0 {
                let _ = call!(cuStreamDestroy_v2(self.stream));
            }
            if !self.had_error {
                let _ = call!(cudaGetLastError());
            }
            let _ = call!(cuCtxPopCurrent_v2(&mut 0));
        }
    }
}
