//! Allocating and freeing.

use super::{Out, Status, call};
use crate::memory::{CAPACITY, Owner, Pointer};
use crate::runtime::{Error, Handle};

/// `hipPointerAttribute_t`.
#[repr(C)]
struct PointerAttributes {
    is_on_device: i32,
    device: i32,
    device_pointer: u64,
    host_pointer: u64,
    is_managed: i32,
    flags: u32,
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(pointer: Out<u64>, size: usize) -> Status {
    call("hipMalloc", |runtime| pointer.set(runtime.allocate_on_device(size)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipExtMallocWithFlags(pointer: Out<u64>, size: usize, _flags: u32) -> Status {
    call("hipExtMallocWithFlags", |runtime| pointer.set(runtime.allocate_on_device(size)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocPitch(
    pointer: Out<u64>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
) -> Status {
    call("hipMallocPitch", |runtime| {
        let (start, row) = runtime.allocate_rows(width, height)?;
        pitch.set(row).and(pointer.set(start))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocAsync(pointer: Out<u64>, size: usize, stream: Handle) -> Status {
    call("hipMallocAsync", |runtime| {
        pointer.set(
            runtime.in_stream(stream, |runtime, device| {
                runtime.allocate(size, Owner::Device(device))
            })?,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(pointer: Out<u64>, size: usize, _flags: u32) -> Status {
    call("hipMallocManaged", |runtime| pointer.set(runtime.allocate(size, Owner::Managed)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(pointer: Out<u64>, size: usize, _flags: u32) -> Status {
    call("hipHostMalloc", |runtime| pointer.set(runtime.allocate(size, Owner::Host)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostAlloc(pointer: Out<u64>, size: usize, _flags: u32) -> Status {
    call("hipHostAlloc", |runtime| pointer.set(runtime.allocate(size, Owner::Host)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocHost(pointer: Out<u64>, size: usize) -> Status {
    call("hipMallocHost", |runtime| pointer.set(runtime.allocate(size, Owner::Host)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> Status {
    call("hipFree", |runtime| runtime.free(address, Owner::is_allocated))
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeAsync(address: u64, stream: Handle) -> Status {
    call("hipFreeAsync", |runtime| {
        runtime.in_stream(stream, |runtime, _| runtime.free(address, Owner::is_allocated))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: u64) -> Status {
    call("hipHostFree", |runtime| runtime.free(address, |owner| owner == Owner::Host))
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeHost(address: u64) -> Status {
    call("hipFreeHost", |runtime| runtime.free(address, |owner| owner == Owner::Host))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostRegister(pointer: Pointer, size: usize, _flags: u32) -> Status {
    call("hipHostRegister", |runtime| runtime.register_host_memory(pointer, size))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostUnregister(address: u64) -> Status {
    call("hipHostUnregister", |runtime| runtime.unregister_host_memory(address))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetDevicePointer(pointer: Out<u64>, address: u64, _flags: u32) -> Status {
    call("hipHostGetDevicePointer", |runtime| {
        let region = runtime.memory.find(address).filter(|region| region.owner.device().is_none());
        region.ok_or(Error::InvalidValue).and_then(|_| pointer.set(address))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Out<usize>, total: Out<usize>) -> Status {
    call("hipMemGetInfo", |runtime| {
        free.offer(runtime.free_bytes(runtime.current_device()));
        total.offer(CAPACITY);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetAddressRange(start: Out<u64>, size: Out<usize>, address: u64) -> Status {
    call("hipMemGetAddressRange", |runtime| {
        let region = runtime.memory.find(address).ok_or(Error::NotFound)?;
        start.offer(region.start);
        size.offer(region.size());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipPointerGetAttributes(attributes: Out<PointerAttributes>, address: u64) -> Status {
    call("hipPointerGetAttributes", |runtime| {
        let owner = runtime.memory.find(address).ok_or(Error::InvalidValue)?.owner;
        attributes.set(PointerAttributes {
            is_on_device: owner.device().is_some().into(),
            device: owner.device().unwrap_or(runtime.current_device()) as i32,
            device_pointer: address,
            host_pointer: if owner.device().is_some() { 0 } else { address },
            is_managed: (owner == Owner::Managed).into(),
            flags: 0,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemPrefetchAsync(
    address: u64,
    _size: usize,
    _device: i32,
    stream: Handle,
) -> Status {
    call("hipMemPrefetchAsync", |runtime| {
        runtime.memory.find(address).ok_or(Error::InvalidValue)?;
        runtime.stream(stream).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemAdvise(address: u64, _size: usize, _advice: i32, _device: i32) -> Status {
    call("hipMemAdvise", |runtime| {
        runtime.memory.find(address).map(drop).ok_or(Error::InvalidValue)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamAttachMemAsync(stream: Handle, address: u64) -> Status {
    call("hipStreamAttachMemAsync", |runtime| {
        runtime.memory.find(address).ok_or(Error::InvalidValue)?;
        runtime.stream(stream).map(drop)
    })
}
