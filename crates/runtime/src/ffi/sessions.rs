//! Opens a place through its vendor's library.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{cuda, hip, hsa, openmp};
use crate::gpu::{Place, Result, Session, Vendor};

static HAS_READ_EMULATOR: AtomicBool = AtomicBool::new(false);

pub fn has_read_emulator() -> bool {
    HAS_READ_EMULATOR.load(Relaxed)
}

pub fn open(place: Place) -> Result<Box<dyn Session>> {
    let is_emulator = match place.vendor {
        Vendor::Cuda => cuda::is_emulator(),
        Vendor::Hip => hip::is_emulator(),
        Vendor::Hsa | Vendor::OpenMp => hsa::is_emulator(),
    };
    HAS_READ_EMULATOR.fetch_or(is_emulator, Relaxed);
    Ok(match place.vendor {
        Vendor::Cuda => Box::new(cuda::CudaSession::open(place)?),
        Vendor::Hip => Box::new(hip::HipSession::open(place)?),
        Vendor::Hsa => Box::new(hsa::HsaSession::open(place)),
        Vendor::OpenMp => Box::new(openmp::OpenMpSession::open(place)?),
    })
}
