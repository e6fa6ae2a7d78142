//! Choosing, waiting for and resetting devices.

use super::{Out, Status, call};
use crate::runtime::Error;

/// HIP 5.2.
const VERSION: i32 = 50_200_000;
const HEAP_SIZE_LIMIT: i32 = 2;

#[unsafe(no_mangle)]
extern "C" fn hipInit(_flags: u32) -> Status {
    call("hipInit", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn hipDriverGetVersion(version: Out<i32>) -> Status {
    call("hipDriverGetVersion", |_| version.set(VERSION))
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: Out<i32>) -> Status {
    call("hipRuntimeGetVersion", |_| version.set(VERSION))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: Out<i32>) -> Status {
    // It is also set when the call fails for want of a device.
    let given = count.set(crate::runtime::lock().device_count() as i32);
    call("hipGetDeviceCount", |_| given)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: Out<i32>) -> Status {
    call("hipGetDevice", |runtime| device.set(runtime.current_device() as i32))
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(ordinal: i32) -> Status {
    call("hipSetDevice", |runtime| runtime.set_device(ordinal))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGet(device: Out<i32>, ordinal: i32) -> Status {
    call("hipDeviceGet", |runtime| device.set(runtime.device(ordinal)? as i32))
}

#[unsafe(no_mangle)]
extern "C" fn hipDevicePrimaryCtxGetState(
    ordinal: i32,
    flags: Out<u32>,
    active: Out<i32>,
) -> Status {
    call("hipDevicePrimaryCtxGetState", |runtime| {
        flags.offer(0);
        active.set(runtime.is_in_use(runtime.device(ordinal)?).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSynchronize() -> Status {
    call("hipDeviceSynchronize", |runtime| runtime.synchronize_device())
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceReset() -> Status {
    call("hipDeviceReset", |runtime| {
        runtime.reset_device();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDeviceFlags(_flags: u32) -> Status {
    call("hipSetDeviceFlags", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetCacheConfig(_preference: i32) -> Status {
    call("hipDeviceSetCacheConfig", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetSharedMemConfig(_bank_size: i32) -> Status {
    call("hipDeviceSetSharedMemConfig", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetLimit(value: Out<usize>, limit: i32) -> Status {
    call("hipDeviceGetLimit", |_| match limit {
        HEAP_SIZE_LIMIT => value.set(crate::memory::CAPACITY),
        _ => Err(Error::UnsupportedLimit),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceCanAccessPeer(can: Out<i32>, device: i32, peer: i32) -> Status {
    call("hipDeviceCanAccessPeer", |runtime| {
        can.set((runtime.device(device)? != runtime.device(peer)?).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceEnablePeerAccess(peer: i32, _flags: u32) -> Status {
    call("hipDeviceEnablePeerAccess", |runtime| runtime.set_peer_access(peer, true))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceDisablePeerAccess(peer: i32) -> Status {
    call("hipDeviceDisablePeerAccess", |runtime| runtime.set_peer_access(peer, false))
}

#[unsafe(no_mangle)]
extern "C" fn hipProfilerStart() -> Status {
    call("hipProfilerStart", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn hipProfilerStop() -> Status {
    call("hipProfilerStop", |_| Ok(()))
}
