//! The OpenMP side. A unit's descriptor is a `declare target` variable, so OpenMP's own routines
//! reach it on any vendor's GPU.

use std::ffi::CStr;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use super::library::{call, library};
use super::system::loaded_library;
use crate::gpu::{Error, Place, Result, Session, Vendor};

const DEFAULT_DEVICE: i64 = -1;

library! {
    loaded_library(c"__tgt_target_kernel", &[c"libomptarget.so"]);
    omp_get_default_device() -> i32;
    omp_get_initial_device() -> i32;
    omp_get_mapped_ptr(usize, i32) -> u64;
    omp_target_memcpy(u64, u64, usize, usize, usize, i32, i32) -> i32;
}

fn check(call: &'static str, status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::Call { call, status: format!("status {status}") }) }
}

/// Where a target region runs that was sent to `device`. `None` for the host.
pub fn place_of(device: i64) -> Option<Place> {
    let (default, host) = (omp_get_default_device()?, omp_get_initial_device()?);
    // SAFETY: they take no arguments.
    let (default, host) = unsafe { (default(), host()) };
    let device = if device == DEFAULT_DEVICE { default } else { device as i32 };
    (0..host).contains(&device).then_some(Place {
        vendor: Vendor::OpenMp,
        device,
        context: 0,
        context_id: 0,
    })
}

pub struct OpenMpSession {
    device: i32,
    host: i32,
}

impl OpenMpSession {
    pub fn open(place: Place) -> Result<Self> {
        let host = omp_get_initial_device().ok_or(Error::NoFunction("omp_get_initial_device"))?;
        // SAFETY: it takes no arguments.
        Ok(Self { device: place.device, host: unsafe { host() } })
    }
}

impl Session for OpenMpSession {
    /// A target region has ended when its task has.
    fn wait(&self, _: Duration) -> Result<()> {
        Ok(())
    }

    fn variable(&self, shadow: usize) -> Result<u64> {
        let find = omp_get_mapped_ptr().ok_or(Error::NoFunction("omp_get_mapped_ptr"))?;
        // SAFETY: it only looks `shadow` up.
        Some(unsafe { find(shadow, self.device) }).filter(|&it| it != 0).ok_or(Error::NoCode)
    }

    fn module_variable(&self, _: usize, _: &CStr) -> Result<Option<u64>> {
        Ok(None)
    }

    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        let (to, size) = (words.as_mut_ptr() as u64, size_of_val(words));
        // SAFETY: the copy fits `words`, and is over on return.
        unsafe { call!(omp_target_memcpy(to, address, size, 0, 0, self.host, self.device)) }
    }

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        let (from, size) = (words.as_ptr() as u64, size_of_val(words));
        // SAFETY: it only reads `words`, and is over on return.
        unsafe { call!(omp_target_memcpy(address, from, size, 0, 0, self.device, self.host)) }
    }

    fn share(&self, _: &'static [AtomicU8]) -> Result<u64> {
        Err(Error::NoFunction("way to share the host's memory under OpenMP"))
    }
}
