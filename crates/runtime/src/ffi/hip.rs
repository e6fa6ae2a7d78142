//! The HIP side.

use std::ffi::{CStr, c_char};
use std::time::Duration;

use super::Mapping;
use super::weak::{call, weak};
use crate::gpu::{Error, Place, Result, Session, Vendor};

const HOST_TO_DEVICE: i32 = 1;
const DEVICE_TO_HOST: i32 = 2;
const PORTABLE_AND_MAPPED: u32 = 3;
/// Handles up to this one name the current device's default streams.
const STREAM_PER_THREAD: usize = 2;

weak! {
    hipGetDevice: unsafe extern "C" fn(*mut i32) -> i32;
    hipSetDevice: unsafe extern "C" fn(i32) -> i32;
    hipGetStreamDeviceId: unsafe extern "C" fn(usize) -> i32;
    hipDeviceSynchronize: unsafe extern "C" fn() -> i32;
    hipGetSymbolAddress: unsafe extern "C" fn(*mut u64, usize) -> i32;
    hipModuleGetGlobal: unsafe extern "C" fn(*mut u64, *mut usize, usize, *const c_char) -> i32;
    hipMemcpy: unsafe extern "C" fn(u64, u64, usize, i32) -> i32;
    hipHostRegister: unsafe extern "C" fn(usize, usize, u32) -> i32;
    hipHostGetDevicePointer: unsafe extern "C" fn(*mut u64, usize, u32) -> i32;
    hipPeekAtLastError: unsafe extern "C" fn() -> i32;
    hipGetLastError: unsafe extern "C" fn() -> i32;
    hipGetErrorName: unsafe extern "C" fn(i32) -> *const c_char;
}

fn check(call: &'static str, status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: it returns a static string for every status.
    let name = hipGetErrorName().map(|get| unsafe { CStr::from_ptr(get(status)) });
    let status =
        name.map_or_else(|| format!("status {status}"), |name| name.to_string_lossy().into());
    Err(Error::Call { call, status })
}

/// Keeps our failures from showing as the thread's last error. One that was there stays.
struct KeptError(bool);

impl KeptError {
    fn new() -> Self {
        // SAFETY: it takes no arguments.
        Self(unsafe { call!(hipPeekAtLastError()) }.is_err())
    }
}

impl Drop for KeptError {
    fn drop(&mut self) {
        if !self.0 {
            // SAFETY: it takes no arguments.
            let _ = unsafe { call!(hipGetLastError()) };
        }
    }
}

pub fn current_device() -> Result<i32> {
    let (_kept, mut device) = (KeptError::new(), 0);
    // SAFETY: it writes only its argument.
    unsafe { call!(hipGetDevice(&mut device)) }.map(|()| device)
}

/// Where work on `stream` runs. Unlike CUDA, HIP takes the streams of any device.
pub fn place_of(stream: usize) -> Result<Place> {
    let of_stream = hipGetStreamDeviceId().filter(|_| stream > STREAM_PER_THREAD);
    // SAFETY: the program has just used this stream with success.
    let device = of_stream.map(|get| unsafe { get(stream) }).filter(|&device| device >= 0);
    let device = device.map_or_else(current_device, Ok)?;
    Ok(Place { vendor: Vendor::Hip, device, context: 0, context_id: 0 })
}

pub struct HipSession {
    /// The thread's device, if we changed it.
    previous: Option<i32>,
    _kept: KeptError,
}

impl HipSession {
    pub fn open(place: Place) -> Result<Self> {
        let mut session = Self { previous: None, _kept: KeptError::new() };
        session.previous = Some(current_device()?).filter(|&device| device != place.device);
        if session.previous.is_some() {
            // SAFETY: it takes only a number. Dropping the session undoes it.
            unsafe { call!(hipSetDevice(place.device)) }?;
        }
        Ok(session)
    }
}

impl Session for HipSession {
    /// Without a limit, since HIP itself waits for every stream at exit.
    fn wait(&self, _: Duration) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { call!(hipDeviceSynchronize()) }
    }

    fn variable(&self, shadow: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: it only looks `shadow` up, and writes `address`.
        unsafe { call!(hipGetSymbolAddress(&mut address, shadow)) }.map(|()| address)
    }

    fn module_variable(&self, module: usize, name: &CStr) -> Option<u64> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the collector forgets a module before it is unloaded.
        unsafe { call!(hipModuleGetGlobal(&mut address, &mut size, module, name.as_ptr())) }
            .ok()
            .map(|()| address)
    }

    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        // SAFETY: the copy fits `words`, and is over on return.
        unsafe {
            call!(hipMemcpy(words.as_mut_ptr() as u64, address, size_of_val(words), DEVICE_TO_HOST))
        }
    }

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        // SAFETY: it only reads `words`, and is over on return.
        unsafe {
            call!(hipMemcpy(address, words.as_ptr() as u64, size_of_val(words), HOST_TO_DEVICE))
        }
    }

    fn share(&self, memory: &Mapping) -> Result<u64> {
        let ((start, length), mut address) = (memory.address_and_length(), 0);
        // SAFETY: a mapping is never unmapped. It may be registered already, for another device.
        unsafe {
            let registered = call!(hipHostRegister(start, length, PORTABLE_AND_MAPPED));
            call!(hipHostGetDevicePointer(&mut address, start, 0))
                .or_else(|e| registered.and(Err(e)))?;
        }
        Ok(address)
    }
}

impl Drop for HipSession {
    fn drop(&mut self) {
        if let Some(device) = self.previous {
            // SAFETY: it takes only a number.
            let _ = unsafe { call!(hipSetDevice(device)) };
        }
    }
}
