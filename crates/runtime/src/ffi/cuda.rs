//! The CUDA side. Only registered variables need the CUDA runtime; the rest is the driver's.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicU8;
use std::time::{Duration, Instant};

use super::library::{call, library};
use super::peers;
use super::system::{loaded_library, weak};
use crate::event::Event;
use crate::gpu::{Error, Place, Result, Session, Vendor, if_found};

const NOT_READY: i32 = 600;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;
const PORTABLE_AND_MAPPED: u32 = 3;

weak! {
    cudaFree: unsafe extern "C" fn(usize) -> i32;
    cudaGetDevice: unsafe extern "C" fn(*mut i32) -> i32;
    cudaGetSymbolAddress: unsafe extern "C" fn(*mut u64, usize) -> i32;
    cudaPeekAtLastError: unsafe extern "C" fn() -> i32;
    cudaGetLastError: unsafe extern "C" fn() -> i32;
}

library! {
    loaded_library(c"", &[c"libcuda.so.1"]);
    cuGetErrorName(i32, *mut *const c_char) -> i32;
    cuDeviceGetCount(*mut i32) -> i32;
    cuDevicePrimaryCtxGetState(i32, *mut u32, *mut i32) -> i32;
    cuDevicePrimaryCtxRetain(*mut usize, i32) -> i32;
    cuDevicePrimaryCtxRelease_v2(i32) -> i32;
    cuStreamGetGreenCtx(usize, *mut usize) -> i32;
    cuLibraryGetGlobal(*mut u64, *mut usize, usize, *const c_char) -> i32;
    cuCtxGetCurrent(*mut usize) -> i32;
    cuCtxGetDevice(*mut i32) -> i32;
    cuCtxGetId(usize, *mut u64) -> i32;
    cuCtxPushCurrent_v2(usize) -> i32;
    cuCtxPopCurrent_v2(*mut usize) -> i32;
    cuCtxRecordEvent(usize, usize) -> i32;
    cuEventCreate(*mut usize, u32) -> i32;
    cuEventRecord(usize, usize) -> i32;
    cuEventQuery(usize) -> i32;
    cuEventDestroy_v2(usize) -> i32;
    cuStreamCreate(*mut usize, u32) -> i32;
    cuStreamSynchronize(usize) -> i32;
    cuStreamDestroy_v2(usize) -> i32;
    cuModuleGetGlobal_v2(*mut u64, *mut usize, usize, *const c_char) -> i32;
    cuMemcpyDtoHAsync_v2(*mut u64, u64, usize, usize) -> i32;
    cuMemcpyHtoDAsync_v2(u64, *const u64, usize, usize) -> i32;
    cuMemHostRegister_v2(usize, usize, u32) -> i32;
    cuMemHostGetDevicePointer_v2(*mut u64, usize, u32) -> i32;
    lanecountEmulator() -> ();
}

pub fn is_emulator() -> bool {
    lanecountEmulator().is_some()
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

thread_local! {
    /// The id of the thread's last context, and the place that it stands for.
    static LAST_PLACE: Cell<Option<(u64, Place)>> = const { Cell::new(None) };
    static IS_RELEASING: Cell<bool> = const { Cell::new(false) };
}

pub fn current_place() -> Option<Place> {
    let (mut context, mut device) = (0, 0);
    // SAFETY: each call writes only its argument.
    unsafe { call!(cuCtxGetCurrent(&mut context)).and(call!(cuCtxGetDevice(&mut device))) }.ok()?;
    let own = Place { vendor: Vendor::Cuda, device, context, context_id: context_id(context) };
    if let Some((_, place)) = LAST_PLACE.get().filter(|&(id, _)| id == own.context_id && id != 0) {
        return Some(place);
    }
    // A green context has the memory and the modules of the primary one, whose wait covers it.
    let place = primary_place(device).filter(|&it| it != own && is_green()).unwrap_or(own);
    LAST_PLACE.set(Some((own.context_id, place)));
    Some(place)
}

/// Of the current context. Asking the default stream would spoil a graph that is being captured.
fn is_green() -> bool {
    let (mut stream, mut green) = (0, 0);
    // SAFETY: the stream lives from the first call to the last, and each writes only its argument.
    unsafe {
        if call!(cuStreamCreate(&mut stream, STREAM_NON_BLOCKING)).is_ok() {
            let _ = call!(cuStreamGetGreenCtx(stream, &mut green));
            let _ = call!(cuStreamDestroy_v2(stream));
        }
    }
    green != 0
}

/// The device's primary context, if it is in use.
fn primary_place(device: i32) -> Option<Place> {
    let (mut is_active, mut context) = (0, 0);
    // SAFETY: each call writes only its arguments. The context had a holder, and so outlives ours.
    unsafe {
        call!(cuDevicePrimaryCtxGetState(device, &mut 0, &mut is_active))
            .ok()
            .filter(|()| is_active != 0)?;
        call!(cuDevicePrimaryCtxRetain(&mut context, device)).ok()?;
        announce_own_release(true);
        let _ = call!(cuDevicePrimaryCtxRelease_v2(device));
        announce_own_release(false);
    }
    Some(Place { vendor: Vendor::Cuda, device, context, context_id: context_id(context) })
}

fn announce_own_release(begins: bool) {
    set_own_release(begins);
    peers::tell_others(&Event::OwnRelease(begins));
}

pub fn set_own_release(begins: bool) {
    IS_RELEASING.set(begins);
}

/// The library that `run --jit` preloads catches the calls of every copy too.
pub fn is_own_release() -> bool {
    IS_RELEASING.get()
}

pub fn places_in_use() -> Vec<Place> {
    let mut count = 0;
    // SAFETY: it writes only `count`, and fails unless the program has started the driver.
    let _ = unsafe { call!(cuDeviceGetCount(&mut count)) };
    (0..count).filter_map(primary_place).collect()
}

/// Does now what the thread's first launch would.
pub fn make_context() {
    // SAFETY: freeing null is the documented way to do just that.
    let _ = unsafe { call!(cudaFree(0)) };
}

/// The device that `cudaDeviceReset` would act on.
pub fn current_device() -> Option<i32> {
    library()?;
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
    unsafe fn wait_with(&self, event: usize, patience: Duration) -> Result<()> {
        let query = cuEventQuery().ok_or(Error::NoFunction("cuEventQuery"))?;
        let start = Instant::now();
        // SAFETY: as the caller promised.
        unsafe {
            // Before CUDA 12.5, only the streams that the default stream waits for can be seen.
            call!(cuCtxRecordEvent(self.context, event))
                .or_else(|_| call!(cuEventRecord(event, 0)))?;
            while start.elapsed() < patience {
                match query(event) {
                    // Mostly no kernel is running, and a sleep takes far longer than the answer.
                    NOT_READY if start.elapsed() < Duration::from_micros(200) => {}
                    NOT_READY => std::thread::sleep(Duration::from_micros(50)),
                    status => return check("a kernel", status),
                }
            }
        }
        Err(Error::Busy)
    }
}

impl Session for CudaSession {
    fn wait(&self, patience: Duration) -> Result<()> {
        let mut event = 0;
        // SAFETY: the event lives from the first call to the last.
        unsafe {
            call!(cuEventCreate(&mut event, EVENT_DISABLE_TIMING))?;
            self.wait_with(event, patience).and(call!(cuEventDestroy_v2(event)))
        }
    }

    fn variable(&self, shadow: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: it only looks `shadow` up, and writes `address`.
        unsafe { call!(cudaGetSymbolAddress(&mut address, shadow)) }.map(|()| address)
    }

    fn module_variable(&self, module: usize, name: &CStr) -> Result<Option<u64>> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the collector forgets a module before it is unloaded.
        let found =
            unsafe { call!(cuModuleGetGlobal_v2(&mut address, &mut size, module, name.as_ptr())) };
        if_found(found.map(|()| address))
    }

    fn library_variable(&self, library: usize, name: &CStr) -> Result<Option<u64>> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the collector forgets a library before it is unloaded.
        let found =
            unsafe { call!(cuLibraryGetGlobal(&mut address, &mut size, library, name.as_ptr())) };
        if_found(found.map(|()| address))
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

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        // SAFETY: it only reads `words`, and is over when the stream is.
        unsafe {
            call!(cuMemcpyHtoDAsync_v2(address, words.as_ptr(), size_of_val(words), self.stream))?;
            call!(cuStreamSynchronize(self.stream))
        }
    }

    fn share(&self, memory: &'static [AtomicU8]) -> Result<u64> {
        let (start, length, mut address) = (memory.as_ptr() as usize, memory.len(), 0);
        // SAFETY: the memory is never freed. It may be registered already, by another context.
        unsafe {
            let registered = call!(cuMemHostRegister_v2(start, length, PORTABLE_AND_MAPPED));
            call!(cuMemHostGetDevicePointer_v2(&mut address, start, 0))
                .or_else(|e| registered.and(Err(e)))?;
        }
        Ok(address)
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
