//! The HIP side.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use super::hsa;
use super::library::{call, library};
use super::system::{HIP_FILES, hip_register_variable, loaded_library, may_use_amd_gpu};
use crate::gpu::{Error, Hip, Place, Result, Session, Vendor, if_found, usual_wave_size};

const HOST_TO_DEVICE: i32 = 1;
const DEVICE_TO_HOST: i32 = 2;
const DEVICE_TO_DEVICE: i32 = 3;
/// Later releases take an address in loaded code for the host's, unless the copy's other end is on
/// the device too. The CPU then faults on it.
const FIRST_TO_NEED_STAGING: i32 = 60_200_000;
const STAGE_WORDS: usize = (512 << 10) / 8;
const PORTABLE_AND_MAPPED: u32 = 3;
/// Handles up to this one name the current device's default streams.
const STREAM_PER_THREAD: usize = 2;
/// Where `hipDeviceProp_t` has `gcnArchName`.
const ARCHITECTURE_IN_HIP_5: usize = 396;
const ARCHITECTURE_SINCE_HIP_6: usize = 1160;

library! {
    loaded_library(c"hipGetDevice", HIP_FILES);
    hipGetDevice(*mut i32) -> i32;
    hipSetDevice(i32) -> i32;
    hipGetStreamDeviceId(usize) -> i32;
    hipDeviceSynchronize() -> i32;
    hipGetSymbolAddress(*mut u64, usize) -> i32;
    hipGetSymbolSize(*mut usize, usize) -> i32;
    hipGetDeviceProperties(*mut u64, i32) -> i32;
    hipGetDevicePropertiesR0600(*mut u64, i32) -> i32;
    hipModuleGetGlobal(*mut u64, *mut usize, usize, *const c_char) -> i32;
    hipMemcpy(u64, u64, usize, i32) -> i32;
    hipHostRegister(usize, usize, u32) -> i32;
    hipHostGetDevicePointer(*mut u64, usize, u32) -> i32;
    hipPeekAtLastError() -> i32;
    hipGetLastError() -> i32;
    hipGetErrorName(i32) -> *const c_char;
    hipGetDeviceCount(*mut i32) -> i32;
    hipDevicePrimaryCtxGetState(i32, *mut u32, *mut i32) -> i32;
    hipRuntimeGetVersion(*mut i32) -> i32;
    hipMalloc(*mut u64, usize) -> i32;
    hipFree(u64) -> i32;
    lanecountEmulator() -> ();
    lanecountOwnHip() -> ();
}

pub fn is_emulator() -> bool {
    lanecountEmulator().is_some()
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
    Ok(place(device))
}

fn place(device: i32) -> Place {
    Place { vendor: Vendor::Hip, device, context: 0, context_id: 0 }
}

/// Asking HIP anything would start it, which a program that has not used it must be spared.
fn may_have_started() -> bool {
    lanecountOwnHip().is_some() || hsa::is_running().unwrap_or_else(may_use_amd_gpu)
}

pub fn places_in_use() -> Vec<Place> {
    if library().is_none() || !may_have_started() {
        return Vec::new();
    }
    let (_kept, mut count) = (KeptError::new(), 0);
    // SAFETY: each call writes only its arguments.
    unsafe {
        let _ = call!(hipGetDeviceCount(&mut count));
        let is_in_use = |&device: &i32| {
            let mut is_active = 0;
            call!(hipDevicePrimaryCtxGetState(device, &mut 0, &mut is_active)).is_ok()
                && is_active != 0
        };
        (0..count).filter(is_in_use).map(place).collect()
    }
}

/// A type for which any bytes are a value.
trait Plain {}
impl Plain for u8 {}
impl Plain for u64 {}

pub struct HipSession {
    /// The thread's device, if we changed it.
    previous: Option<i32>,
    /// Device memory that copies pass through. 0 until one has needed it.
    stage: Cell<u64>,
    _kept: KeptError,
}

impl HipSession {
    pub fn open(place: Place) -> Result<Self> {
        let mut session = Self { previous: None, stage: Cell::new(0), _kept: KeptError::new() };
        session.previous = Some(current_device()?).filter(|&device| device != place.device);
        if session.previous.is_some() {
            // SAFETY: it takes only a number. Dropping the session undoes it.
            unsafe { call!(hipSetDevice(place.device)) }?;
        }
        Ok(session)
    }

    fn stage(&self) -> Result<Option<u64>> {
        let (mut version, mut stage) = (0, self.stage.get());
        // SAFETY: each call writes only its first argument.
        unsafe {
            if stage == 0
                && call!(hipRuntimeGetVersion(&mut version)).map(|()| version)?
                    >= FIRST_TO_NEED_STAGING
            {
                call!(hipMalloc(&mut stage, 8 * STAGE_WORDS))?;
            }
        }
        self.stage.set(stage);
        Ok((stage != 0).then_some(stage))
    }

    fn copy_within(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: both ends are on the device. The next copy waits for this one.
        unsafe { call!(hipMemcpy(to, from, bytes, DEVICE_TO_DEVICE)) }
    }

    fn copy_out<T: Plain>(&self, address: u64, items: &mut [T]) -> Result<()> {
        // SAFETY: the copy fits `items`, and is over on return.
        unsafe {
            call!(hipMemcpy(items.as_mut_ptr() as u64, address, size_of_val(items), DEVICE_TO_HOST))
        }
    }

    fn copy_in<T: Plain>(&self, address: u64, items: &[T]) -> Result<()> {
        // SAFETY: it only reads `items`, and is over on return.
        unsafe {
            call!(hipMemcpy(address, items.as_ptr() as u64, size_of_val(items), HOST_TO_DEVICE))
        }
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

    fn module_variable(&self, module: usize, name: &CStr) -> Result<Option<u64>> {
        if_found(self.module_symbol(module, name).map(|symbol| symbol.start))
    }

    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        let Some(stage) = self.stage()? else { return self.copy_out(address, words) };
        for (piece, address) in
            words.chunks_mut(STAGE_WORDS).zip((address..).step_by(8 * STAGE_WORDS))
        {
            self.copy_within(stage, address, size_of_val(piece))?;
            self.copy_out(stage, piece)?;
        }
        Ok(())
    }

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        let Some(stage) = self.stage()? else { return self.copy_in(address, words) };
        for (piece, address) in words.chunks(STAGE_WORDS).zip((address..).step_by(8 * STAGE_WORDS))
        {
            self.copy_in(stage, piece)?;
            self.copy_within(address, stage, size_of_val(piece))?;
        }
        Ok(())
    }

    fn share(&self, memory: &'static [AtomicU8]) -> Result<u64> {
        let (start, length, mut address) = (memory.as_ptr() as usize, memory.len(), 0);
        // SAFETY: the memory is never freed. It may be registered already, for another device.
        unsafe {
            let registered = call!(hipHostRegister(start, length, PORTABLE_AND_MAPPED));
            call!(hipHostGetDevicePointer(&mut address, start, 0))
                .or_else(|e| registered.and(Err(e)))?;
        }
        Ok(address)
    }

    fn architecture(&self) -> Result<(String, u32)> {
        let (mut properties, device) = ([0_u64; 512], current_device()?);
        // SAFETY: the buffer is larger than either layout of `hipDeviceProp_t`.
        let name_at = unsafe {
            call!(hipGetDevicePropertiesR0600(properties.as_mut_ptr(), device))
                .map(|()| ARCHITECTURE_SINCE_HIP_6)
                .or_else(|_| {
                    call!(hipGetDeviceProperties(properties.as_mut_ptr(), device))
                        .map(|()| ARCHITECTURE_IN_HIP_5)
                })
        }?;
        let bytes = properties.into_iter().flat_map(u64::to_le_bytes).skip(name_at);
        let name: String = bytes.take_while(u8::is_ascii_alphanumeric).map(char::from).collect();
        let wave_size = usual_wave_size(&name);
        Ok((name, wave_size))
    }

    fn as_hip(&self) -> Option<&dyn Hip> {
        Some(self)
    }
}

impl Hip for HipSession {
    fn symbol(&self, handle: usize) -> Result<Range<u64>> {
        let (start, mut size) = (self.variable(handle)?, 0);
        // SAFETY: it only looks `handle` up, and writes `size`.
        unsafe { call!(hipGetSymbolSize(&mut size, handle)) }.map(|()| start..start + size as u64)
    }

    fn module_symbol(&self, module: usize, name: &CStr) -> Result<Range<u64>> {
        let (mut start, mut size) = (0, 0);
        // SAFETY: the collector forgets a module before it is unloaded.
        unsafe { call!(hipModuleGetGlobal(&mut start, &mut size, module, name.as_ptr())) }?;
        Ok(start..start + size as u64)
    }

    fn register(&self, image: usize, name: &CStr) -> Result<usize> {
        let register = hip_register_variable().ok_or(Error::NoFunction("__hipRegisterVar"))?;
        // HIP may keep the name, and any address of our own serves as a handle.
        let name = name.to_owned().into_raw() as usize;
        // SAFETY: the image is registered, and HIP takes a variable's size from the device's code.
        unsafe { register(image, name, name, name, 0, size_of::<u64>(), 0, 0) };
        Ok(name)
    }

    fn read_bytes(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.copy_out(address, bytes)
    }

    fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.copy_in(address, bytes)
    }
}

impl Drop for HipSession {
    fn drop(&mut self) {
        if self.stage.get() != 0 {
            // SAFETY: it is ours. This also waits for the last copy.
            let _ = unsafe { call!(hipFree(self.stage.get())) };
        }
        if let Some(device) = self.previous {
            // SAFETY: it takes only a number.
            let _ = unsafe { call!(hipSetDevice(device)) };
        }
    }
}
