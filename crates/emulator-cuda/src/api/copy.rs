//! Copying and filling.

use lanecount_emulator_core::ffi::{
    ANY_KIND, Copy3D, Out, Triple, Volume, copy, copy_rows, fill, fill_rows, rows,
};
use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_core::{Error, Handle, Result, Rows};

use super::calls;
use crate::runtime::{Runtime, Work};

/// Half of `CUDA_MEMCPY2D`.
#[repr(C)]
struct End {
    x: usize,
    y: usize,
    /// 1 for the host's memory, and 3 for an array.
    kind: u32,
    host: Pointer,
    device: Pointer,
    array: usize,
    pitch: usize,
}

#[repr(C)]
struct Copy2D {
    from: End,
    to: End,
    width: usize,
    height: usize,
}

fn plane(given: Option<&Copy2D>) -> Result<Work> {
    let Copy2D { from, to, width, height } = given.ok_or(Error::InvalidValue)?;
    let start = |end: &End| -> Result<Rows> {
        let first = [None, Some(end.host), Some(end.device), None, Some(end.device)]
            .get(end.kind as usize)
            .copied()
            .flatten();
        Ok(rows(first.ok_or(Error::NotSupported)?.plus(end.y * end.pitch + end.x), end.pitch))
    };
    copy_rows(start(to)?, start(from)?, *width, *height, ANY_KIND)
}

/// The bytes must lie inside the variable.
pub fn in_symbol(
    runtime: &mut Runtime,
    symbol: u64,
    offset: usize,
    size: usize,
) -> Result<Pointer> {
    let variable = runtime.registered_variable(symbol)?;
    let fits = offset.checked_add(size).is_some_and(|end| end <= variable.size);
    fits.then(|| Pointer::of_variable(variable.address).plus(offset)).ok_or(Error::InvalidValue)
}

/// Each has a form that waits, and one that takes a stream after its other parameters.
macro_rules! transfers {
    ($($($waiting:ident)|+, $($queued:ident)|+ ($($parameter:tt: $type:ty),*) |$it:pat_param| $work:expr;)*) => {
        calls! {$(
            submit $($waiting)|+ ($($parameter: $type),*) |runtime| {
                let $it = &mut *runtime;
                let work = $work;
                runtime.block_on(work)
            };
            submit $($queued)|+ ($($parameter: $type,)* stream: Handle) |runtime| {
                let $it = &mut *runtime;
                let work = $work;
                runtime.queue(stream, work)
            };
        )*}
    };
}

transfers! {
    cudaMemcpy | cudaMemcpy_ptds, cudaMemcpyAsync | cudaMemcpyAsync_ptsz
        (to: Pointer, from: Pointer, size: usize, kind: u32) |_| copy(to, from, size, kind)?;
    cuMemcpy | cuMemcpyHtoD_v2 | cuMemcpyDtoH_v2 | cuMemcpyDtoD_v2
        | cuMemcpy_ptds | cuMemcpyHtoD_v2_ptds | cuMemcpyDtoH_v2_ptds | cuMemcpyDtoD_v2_ptds,
        cuMemcpyAsync | cuMemcpyHtoDAsync_v2 | cuMemcpyDtoHAsync_v2 | cuMemcpyDtoDAsync_v2
        | cuMemcpyAsync_ptsz | cuMemcpyHtoDAsync_v2_ptsz | cuMemcpyDtoHAsync_v2_ptsz | cuMemcpyDtoDAsync_v2_ptsz
        (to: Pointer, from: Pointer, size: usize) |_| copy(to, from, size, ANY_KIND)?;
    cudaMemcpyPeer | cuMemcpyPeer, cudaMemcpyPeerAsync | cuMemcpyPeerAsync
        (to: Pointer, _: usize, from: Pointer, _: usize, size: usize) |_| copy(to, from, size, ANY_KIND)?;
    cudaMemcpy2D | cudaMemcpy2D_ptds, cudaMemcpy2DAsync | cudaMemcpy2DAsync_ptsz
        (to: Pointer, to_pitch: usize, from: Pointer, from_pitch: usize, width: usize, height: usize, kind: u32)
        |_| copy_rows(rows(to, to_pitch), rows(from, from_pitch), width, height, kind)?;
    cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2, cuMemcpy2DAsync_v2 (given: Option<&Copy2D>) |_| plane(given)?;
    cudaMemcpy3D | cudaMemcpy3D_ptds, cudaMemcpy3DAsync | cudaMemcpy3DAsync_ptsz
        (given: Option<&Copy3D>) |_| given.ok_or(Error::InvalidValue)?.slices()?;
    cudaMemcpyToSymbol | cudaMemcpyToSymbol_ptds, cudaMemcpyToSymbolAsync | cudaMemcpyToSymbolAsync_ptsz
        (symbol: u64, from: Pointer, size: usize, offset: usize, kind: u32)
        |it| copy(in_symbol(it, symbol, offset, size)?, from, size, kind)?;
    cudaMemcpyFromSymbol | cudaMemcpyFromSymbol_ptds, cudaMemcpyFromSymbolAsync | cudaMemcpyFromSymbolAsync_ptsz
        (to: Pointer, symbol: u64, size: usize, offset: usize, kind: u32)
        |it| copy(to, in_symbol(it, symbol, offset, size)?, size, kind)?;

    cudaMemset | cudaMemset_ptds | cuMemsetD8_v2, cudaMemsetAsync | cudaMemsetAsync_ptsz | cuMemsetD8Async
        (to: Pointer, value: i32, size: usize) |_| fill(to, &[value as u8], size);
    cuMemsetD16_v2, cuMemsetD16Async (to: Pointer, value: u16, count: usize) |_| fill(to, &value.to_le_bytes(), count);
    cuMemsetD32_v2, cuMemsetD32Async (to: Pointer, value: u32, count: usize) |_| fill(to, &value.to_le_bytes(), count);
    cudaMemset2D | cudaMemset2D_ptds | cuMemsetD2D8_v2, cudaMemset2DAsync | cudaMemset2DAsync_ptsz | cuMemsetD2D8Async
        (to: Pointer, pitch: usize, value: i32, width: usize, height: usize) |_| fill_rows(rows(to, pitch), value, width, height);
    cudaMemset3D | cudaMemset3D_ptds, cudaMemset3DAsync | cudaMemset3DAsync_ptsz
        (to: Volume, value: i32, extent: Triple) |_| to.fill(value, extent);
}

calls! {
    call cudaGetSymbolAddress(address: Out<u64>, symbol: u64) |it| address.set(it.registered_variable(symbol)?.address);
    call cudaGetSymbolSize(size: Out<usize>, symbol: u64) |it| size.set(it.registered_variable(symbol)?.size);
}
