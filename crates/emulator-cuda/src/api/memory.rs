//! Allocating and freeing.

use lanecount_emulator_core::ffi::{Out, Triple, Volume};
use lanecount_emulator_core::memory::{CAPACITY, Owner, Pointer};
use lanecount_emulator_core::{Error, Handle, Result};

use super::calls;
use crate::runtime::{Runtime, Wait};

/// How `cudaPointerAttributes` starts.
#[repr(C)]
struct PointerAttributes {
    /// 0 for unknown memory, 1 for the host's, 2 for a device's, 3 for managed.
    kind: i32,
    device: i32,
    on_device: u64,
    on_host: u64,
}

fn attributes(runtime: &Runtime, address: u64) -> PointerAttributes {
    let current = runtime.current_device() as i32;
    let (kind, device, on_device, on_host) = match runtime.memory.find(address).map(|it| it.owner) {
        None => (0, -2, 0, address),
        Some(Owner::Managed) => (3, current, address, address),
        Some(owner) => {
            owner.device().map_or((1, current, address, address), |it| (2, it as i32, address, 0))
        }
    };
    PointerAttributes { kind, device, on_device, on_host }
}

/// By its number in `CUpointer_attribute`.
fn pointer_attribute(runtime: &mut Runtime, result: Pointer, which: u32, address: u64) -> Result {
    let region = runtime.memory.find(address).ok_or(Error::InvalidValue)?;
    let all = attributes(runtime, address);
    let (value, size) = match which {
        1 => (runtime.current_context().number(), 8),
        2 => (all.kind.min(2) as u64, 4),
        3 => (all.on_device, 8),
        4 => (all.on_host, 8),
        7 | 11 => (region.start, 8),
        8 => ((all.kind == 3).into(), 4),
        9 => (all.device as u64, 4),
        12 => (region.size() as u64, 8),
        _ => return Err(Error::NotSupported),
    };
    runtime.memory.store(result, &value.to_le_bytes()[..size]).ok_or(Error::InvalidValue)
}

impl Runtime {
    fn allocate_in_stream(&mut self, size: usize, stream: Handle) -> Result<u64> {
        // What a graph allocates lives from now on, for all its launches.
        let device = self.stream_device(stream)?;
        self.relaxed(|it| it.allocate(size, Owner::Device(device)))
    }

    fn release(&mut self, address: u64, may_free: fn(Owner) -> bool) -> Result {
        self.wait(Wait::All);
        self.free(address, may_free)
    }
}

calls! {
    call cudaMalloc | cuMemAlloc_v2(pointer: Out<u64>, size: usize) |it| pointer.set(it.allocate_on_device(size)?);
    call cudaMallocPitch | cuMemAllocPitch_v2(pointer: Out<u64>, pitch: Out<usize>, width: usize, height: usize) |it| {
        let (start, row) = it.allocate_rows(width, height)?;
        pitch.set(row).and(pointer.set(start))
    };
    call cudaMalloc3D(volume: Out<Volume<u64>>, extent: Triple) |it| volume.set(it.allocate_volume(extent)?);
    call cudaMallocManaged | cuMemAllocManaged(pointer: Out<u64>, size: usize) |it| pointer.set(it.allocate(size, Owner::Managed)?);
    call cudaMallocHost | cudaHostAlloc | cuMemAllocHost_v2 | cuMemHostAlloc(pointer: Out<u64>, size: usize) |it| {
        pointer.set(it.allocate(size, Owner::Host)?)
    };
    call cudaFree | cuMemFree_v2(address: u64) |it| it.release(address, |owner| matches!(owner, Owner::Device(_) | Owner::Managed));
    call cudaFreeHost | cuMemFreeHost(address: u64) |it| it.release(address, |owner| owner == Owner::Host);

    call cudaMallocAsync | cudaMallocAsync_ptsz | cuMemAllocAsync | cuMemAllocAsync_ptsz(pointer: Out<u64>, size: usize, stream: Handle) |it| {
        pointer.set(it.allocate_in_stream(size, stream)?)
    };
    call cudaMallocFromPoolAsync | cudaMallocFromPoolAsync_ptsz | cuMemAllocFromPoolAsync(pointer: Out<u64>, size: usize, _: Handle, stream: Handle) |it| {
        pointer.set(it.allocate_in_stream(size, stream)?)
    };
    call cudaFreeAsync | cudaFreeAsync_ptsz | cuMemFreeAsync | cuMemFreeAsync_ptsz(address: u64, stream: Handle) |it| {
        if it.capture_status(stream)? != 0 {
            return Ok(());
        }
        it.wait(Wait::All);
        it.relaxed(|it| it.free(address, Owner::is_allocated))
    };
    // A pool here keeps nothing.
    query cudaMemPoolCreate | cuMemPoolCreate | cudaDeviceGetDefaultMemPool | cuDeviceGetDefaultMemPool
        | cudaDeviceGetMemPool | cuDeviceGetMemPool(pool: Out<Handle>) |it| pool.set(it.new_handle());
    query cudaMemPoolDestroy | cuMemPoolDestroy | cudaMemPoolSetAttribute | cuMemPoolSetAttribute | cudaMemPoolTrimTo
        | cuMemPoolTrimTo | cudaDeviceSetMemPool | cuDeviceSetMemPool() |_| Ok(());

    call cudaHostRegister | cuMemHostRegister_v2(pointer: Pointer, size: usize) |it| it.register_host_memory(pointer, size);
    call cudaHostUnregister | cuMemHostUnregister(address: u64) |it| {
        it.wait(Wait::All);
        it.unregister_host_memory(address)
    };
    call cudaHostGetDevicePointer | cuMemHostGetDevicePointer_v2(pointer: Out<u64>, address: u64) |it| {
        if attributes(it, address).kind == 1 { pointer.set(address) } else { Err(Error::InvalidValue) }
    };

    call cudaMemGetInfo | cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) |it| {
        free.offer(it.free_bytes(it.current_device()));
        total.offer(CAPACITY);
        Ok(())
    };
    call cuMemGetAddressRange_v2(start: Out<u64>, size: Out<usize>, address: u64) |it| {
        let region = it.memory.find(address).ok_or(Error::NotFound)?;
        start.offer(region.start);
        size.offer(region.size());
        Ok(())
    };
    query cudaPointerGetAttributes(result: Out<PointerAttributes>, address: u64) |it| result.set(attributes(it, address));
    query cuPointerGetAttribute(result: Pointer, which: u32, address: u64) |it| pointer_attribute(it, result, which, address);

    // Hints about managed memory.
    call cudaMemPrefetchAsync | cudaMemPrefetchAsync_ptsz | cudaMemPrefetchAsync_v2 | cuMemPrefetchAsync | cuMemPrefetchAsync_v2
        | cudaMemAdvise | cudaMemAdvise_v2 | cuMemAdvise | cuMemAdvise_v2(address: u64) |it| {
        it.memory.find(address).map(drop).ok_or(Error::InvalidValue)
    };
    call cudaStreamAttachMemAsync | cudaStreamAttachMemAsync_ptsz | cuStreamAttachMemAsync(stream: Handle) |it| it.stream(stream).map(drop);
}
