//! Copying and filling.

use lanecount_emulator_core::ffi::{ANY_KIND, copy, copy_rows, fill, fill_rows, rows};

use super::{Out, Status, call, submit};
use crate::memory::Pointer;
use crate::runtime::{Error, Handle, Result, Runtime};

/// The bytes must lie inside the variable.
fn in_symbol(runtime: &mut Runtime, symbol: u64, offset: usize, size: usize) -> Result<Pointer> {
    let variable = runtime.registered_variable(symbol)?;
    let fits = offset.checked_add(size).is_some_and(|end| end <= variable.size);
    fits.then(|| Pointer::of_variable(variable.address).plus(offset)).ok_or(Error::InvalidValue)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolAddress(address: Out<u64>, symbol: u64) -> Status {
    call("hipGetSymbolAddress", |runtime| address.set(runtime.registered_variable(symbol)?.address))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolSize(size: Out<usize>, symbol: u64) -> Status {
    call("hipGetSymbolSize", |runtime| size.set(runtime.registered_variable(symbol)?.size))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpy(to: Pointer, from: Pointer, size: usize, kind: u32) -> Status {
    submit("hipMemcpy", |runtime| runtime.submit_blocking(copy(to, from, size, kind)?))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpyAsync(
    to: Pointer,
    from: Pointer,
    size: usize,
    kind: u32,
    stream: Handle,
) -> Status {
    submit("hipMemcpyAsync", |runtime| runtime.submit(stream, copy(to, from, size, kind)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyWithStream(
    to: Pointer,
    from: Pointer,
    size: usize,
    kind: u32,
    stream: Handle,
) -> Status {
    submit("hipMemcpyWithStream", |runtime| runtime.submit(stream, copy(to, from, size, kind)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoD(to: Pointer, from: Pointer, size: usize) -> Status {
    submit("hipMemcpyHtoD", |runtime| runtime.submit_blocking(copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoDAsync(
    to: Pointer,
    from: Pointer,
    size: usize,
    stream: Handle,
) -> Status {
    submit("hipMemcpyHtoDAsync", |runtime| runtime.submit(stream, copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoH(to: Pointer, from: Pointer, size: usize) -> Status {
    submit("hipMemcpyDtoH", |runtime| runtime.submit_blocking(copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoHAsync(
    to: Pointer,
    from: Pointer,
    size: usize,
    stream: Handle,
) -> Status {
    submit("hipMemcpyDtoHAsync", |runtime| runtime.submit(stream, copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoD(to: Pointer, from: Pointer, size: usize) -> Status {
    submit("hipMemcpyDtoD", |runtime| runtime.submit_blocking(copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoDAsync(
    to: Pointer,
    from: Pointer,
    size: usize,
    stream: Handle,
) -> Status {
    submit("hipMemcpyDtoDAsync", |runtime| runtime.submit(stream, copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyPeer(
    to: Pointer,
    _to_device: i32,
    from: Pointer,
    _from_device: i32,
    size: usize,
) -> Status {
    submit("hipMemcpyPeer", |runtime| runtime.submit_blocking(copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyPeerAsync(
    to: Pointer,
    _to_device: i32,
    from: Pointer,
    _from_device: i32,
    size: usize,
    stream: Handle,
) -> Status {
    submit("hipMemcpyPeerAsync", |runtime| runtime.submit(stream, copy(to, from, size, ANY_KIND)?))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpy2D(
    to: Pointer,
    to_pitch: usize,
    from: Pointer,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: u32,
) -> Status {
    submit("hipMemcpy2D", |runtime| {
        runtime.submit_blocking(copy_rows(
            rows(to, to_pitch),
            rows(from, from_pitch),
            width,
            height,
            kind,
        )?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy2DAsync(
    to: Pointer,
    to_pitch: usize,
    from: Pointer,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: u32,
    stream: Handle,
) -> Status {
    submit("hipMemcpy2DAsync", |runtime| {
        runtime.submit(
            stream,
            copy_rows(rows(to, to_pitch), rows(from, from_pitch), width, height, kind)?,
        )
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpyToSymbol(
    symbol: u64,
    from: Pointer,
    size: usize,
    offset: usize,
    kind: u32,
) -> Status {
    submit("hipMemcpyToSymbol", |runtime| {
        let work = copy(in_symbol(runtime, symbol, offset, size)?, from, size, kind)?;
        runtime.submit_blocking(work)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyToSymbolAsync(
    symbol: u64,
    from: Pointer,
    size: usize,
    offset: usize,
    kind: u32,
    stream: Handle,
) -> Status {
    submit("hipMemcpyToSymbolAsync", |runtime| {
        let work = copy(in_symbol(runtime, symbol, offset, size)?, from, size, kind)?;
        runtime.submit(stream, work)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpyFromSymbol(
    to: Pointer,
    symbol: u64,
    size: usize,
    offset: usize,
    kind: u32,
) -> Status {
    submit("hipMemcpyFromSymbol", |runtime| {
        let work = copy(to, in_symbol(runtime, symbol, offset, size)?, size, kind)?;
        runtime.submit_blocking(work)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyFromSymbolAsync(
    to: Pointer,
    symbol: u64,
    size: usize,
    offset: usize,
    kind: u32,
    stream: Handle,
) -> Status {
    submit("hipMemcpyFromSymbolAsync", |runtime| {
        let work = copy(to, in_symbol(runtime, symbol, offset, size)?, size, kind)?;
        runtime.submit(stream, work)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemset(to: Pointer, value: i32, size: usize) -> Status {
    submit("hipMemset", |runtime| runtime.submit_blocking(fill(to, &[value as u8], size)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetAsync(to: Pointer, value: i32, size: usize, stream: Handle) -> Status {
    submit("hipMemsetAsync", |runtime| runtime.submit(stream, fill(to, &[value as u8], size)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD8(to: Pointer, value: u8, count: usize) -> Status {
    submit("hipMemsetD8", |runtime| runtime.submit_blocking(fill(to, &value.to_le_bytes(), count)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD8Async(to: Pointer, value: u8, count: usize, stream: Handle) -> Status {
    submit("hipMemsetD8Async", |runtime| {
        runtime.submit(stream, fill(to, &value.to_le_bytes(), count))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD16(to: Pointer, value: u16, count: usize) -> Status {
    submit("hipMemsetD16", |runtime| runtime.submit_blocking(fill(to, &value.to_le_bytes(), count)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD16Async(to: Pointer, value: u16, count: usize, stream: Handle) -> Status {
    submit("hipMemsetD16Async", |runtime| {
        runtime.submit(stream, fill(to, &value.to_le_bytes(), count))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD32(to: Pointer, value: u32, count: usize) -> Status {
    submit("hipMemsetD32", |runtime| runtime.submit_blocking(fill(to, &value.to_le_bytes(), count)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD32Async(to: Pointer, value: u32, count: usize, stream: Handle) -> Status {
    submit("hipMemsetD32Async", |runtime| {
        runtime.submit(stream, fill(to, &value.to_le_bytes(), count))
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemset2D(
    to: Pointer,
    pitch: usize,
    value: i32,
    width: usize,
    height: usize,
) -> Status {
    submit("hipMemset2D", |runtime| {
        runtime.submit_blocking(fill_rows(rows(to, pitch), value, width, height))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset2DAsync(
    to: Pointer,
    pitch: usize,
    value: i32,
    width: usize,
    height: usize,
    stream: Handle,
) -> Status {
    submit("hipMemset2DAsync", |runtime| {
        runtime.submit(stream, fill_rows(rows(to, pitch), value, width, height))
    })
}
