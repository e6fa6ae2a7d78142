//! The names that programs call when each thread has a default stream of its own. Since all work
//! runs when it is submitted, the ordinary functions serve.

use lanecount_emulator_core::ffi::{Copy3D, Dim3, Triple, Volume};

use super::{Out, Status, copy, launch, stream, volume};
use crate::memory::Pointer;
use crate::runtime::Handle;

macro_rules! forward {
    ($($name:ident = $module:ident::$target:ident($($parameter:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> Status {
            $module::$target($($parameter),*)
        }
    )*};
}

forward! {
    hipMemcpy_spt = copy::hipMemcpy(to: Pointer, from: Pointer, size: usize, kind: u32);
    hipMemcpyAsync_spt = copy::hipMemcpyAsync(
        to: Pointer, from: Pointer, size: usize, kind: u32, stream: Handle
    );
    hipMemcpyToSymbol_spt = copy::hipMemcpyToSymbol(
        symbol: u64, from: Pointer, size: usize, offset: usize, kind: u32
    );
    hipMemcpyFromSymbol_spt = copy::hipMemcpyFromSymbol(
        to: Pointer, symbol: u64, size: usize, offset: usize, kind: u32
    );
    hipMemcpy2D_spt = copy::hipMemcpy2D(
        to: Pointer, to_pitch: usize, from: Pointer, from_pitch: usize, width: usize, height: usize,
        kind: u32
    );
    hipMemcpy3D_spt = volume::hipMemcpy3D(copy: Option<&Copy3D>);
    hipMemset_spt = copy::hipMemset(to: Pointer, value: i32, size: usize);
    hipMemset2D_spt = copy::hipMemset2D(
        to: Pointer, pitch: usize, value: i32, width: usize, height: usize
    );
    hipMemset3D_spt = volume::hipMemset3D(to: Volume, value: i32, extent: Triple);
    hipStreamQuery_spt = stream::hipStreamQuery(stream: Handle);
    hipStreamSynchronize_spt = stream::hipStreamSynchronize(stream: Handle);
    hipStreamWaitEvent_spt = stream::hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    hipStreamGetFlags_spt = stream::hipStreamGetFlags(stream: Handle, flags: Out<u32>);
    hipStreamGetPriority_spt = stream::hipStreamGetPriority(stream: Handle, priority: Out<i32>);
    hipLaunchKernel_spt = launch::hipLaunchKernel(
        function: u64, grid: Dim3, block: Dim3, arguments: Pointer, shared: usize, stream: Handle
    );
    hipLaunchCooperativeKernel_spt = launch::hipLaunchCooperativeKernel(
        function: u64, grid: Dim3, block: Dim3, arguments: Pointer, shared: u32, stream: Handle
    );
}
