//! Devices, their limits, and versions.

use std::ffi::c_char;

use lanecount_emulator_core::ffi::{Buffer, Out};
use lanecount_emulator_core::memory::CAPACITY;
use lanecount_emulator_core::{Error, Handle, Result};

use super::calls;
use super::properties::{attribute, name};
use crate::runtime::{Runtime, Wait};

const VERSION: i32 = 13000;

/// The limits past these change nothing here.
fn limit<'a>(runtime: &'a mut Runtime, which: u32, other: &'a mut u64) -> Result<&'a mut u64> {
    let owner = runtime.context(runtime.current_context())?.owner;
    Ok(runtime.context(owner)?.limits.get_mut(which as usize).unwrap_or(other))
}

impl Runtime {
    fn synchronize(&mut self) -> Result {
        self.synchronize_device()?;
        self.finish(Wait::Device(self.current_device()))
    }

    fn set_peer_context(&mut self, peer: Handle, is_enabled: bool) -> Result {
        let device = self.context(peer)?.device;
        self.set_peer_access(device as i32, is_enabled)
    }
}

calls! {
    always cudaDriverGetVersion | cudaRuntimeGetVersion | cuDriverGetVersion(version: Out<i32>) |_| version.set(VERSION);
    query cuInit() |_| Ok(());
    always cudaGetDeviceCount(count: Out<i32>) |it| {
        count.set(it.device_count() as i32).and_then(|()| super::admit(it, "cudaGetDeviceCount"))
    };
    query cuDeviceGetCount(count: Out<i32>) |it| count.set(it.device_count() as i32);
    query cuDeviceGet(device: Out<i32>, ordinal: i32) |it| it.device(ordinal).and_then(|_| device.set(ordinal));
    query cudaGetDevice(device: Out<i32>) |it| device.set(it.current_device() as i32);
    query cudaSetDevice(device: i32) |it| it.device(device).map(|device| it.use_primary(device));
    query cudaInitDevice(device: i32) |it| it.device(device).map(|device| _ = it.retain_primary(device));
    query cudaDeviceReset | cudaThreadExit() |it| {
        it.reset_primary(it.current_device());
        Ok(())
    };
    call cudaDeviceSynchronize | cudaThreadSynchronize | cuCtxSynchronize | cuCtxSynchronize_v2() Runtime::synchronize;

    query cudaDeviceGetAttribute | cuDeviceGetAttribute(value: Out<i32>, which: u32, device: i32) |it| {
        let device = it.device(device)?;
        value.set(attribute(it, device, which) as i32)
    };
    query cuDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, device: i32) |it| {
        let capability = it.device(device).map(|device| it.model(device).capability)?;
        major.set(capability / 10).and(minor.set(capability % 10))
    };
    query cuDeviceGetName(buffer: Buffer<c_char>, size: i32, device: i32) |it| {
        it.device(device).and_then(|device| buffer.text(size, &name(it.model(device))))
    };
    query cuDeviceGetUuid | cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, device: i32) |it| {
        uuid.set([it.device_number(it.device(device)?) as u8 + 1; 16])
    };
    query cudaDeviceGetPCIBusId | cuDeviceGetPCIBusId(buffer: Buffer<c_char>, size: i32, device: i32) |it| {
        buffer.text(size, &format!("0000:{:02x}:00.0", it.device_number(it.device(device)?) + 1))
    };
    query cuDeviceTotalMem_v2(bytes: Out<usize>, device: i32) |it| it.device(device).and_then(|_| bytes.set(CAPACITY));

    call cudaDeviceGetLimit | cuCtxGetLimit(value: Out<u64>, which: u32) |it| value.set(*limit(it, which, &mut 0)?);
    call cudaDeviceSetLimit | cuCtxSetLimit(which: u32, value: u64) |it| limit(it, which, &mut 0).map(|it| *it = value);

    query cudaDeviceCanAccessPeer | cuDeviceCanAccessPeer(answer: Out<i32>, device: i32, peer: i32) |it| {
        answer.set((it.device(device)? != it.device(peer)?).into())
    };
    call cudaDeviceEnablePeerAccess(peer: i32, flags: u32) |it| {
        if flags == 0 { it.set_peer_access(peer, true) } else { Err(Error::InvalidValue) }
    };
    call cudaDeviceDisablePeerAccess(peer: i32) |it| it.set_peer_access(peer, false);
    call cuCtxEnablePeerAccess(peer: Handle) |it| it.set_peer_context(peer, true);
    call cuCtxDisablePeerAccess(peer: Handle) |it| it.set_peer_context(peer, false);

    // Preferences, which change nothing here.
    query cudaSetDeviceFlags | cuDevicePrimaryCtxSetFlags_v2 | cudaDeviceSetCacheConfig | cuCtxSetCacheConfig
        | cudaDeviceSetSharedMemConfig | cudaCtxResetPersistingL2Cache | cudaProfilerStart | cudaProfilerStop
        | cuProfilerStart | cuProfilerStop() |_| Ok(());
    query cudaGetDeviceFlags | cuCtxGetFlags | cudaDeviceGetCacheConfig | cuCtxGetCacheConfig(value: Out<u32>) |_| value.set(0);
}
