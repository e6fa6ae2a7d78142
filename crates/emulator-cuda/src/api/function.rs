//! Asking about kernels.

use std::ffi::c_char;

use lanecount_emulator_core::ffi::Out;
use lanecount_emulator_core::{Error, Result, system};

use super::calls;
use crate::runtime::{MULTIPROCESSORS, Runtime};

/// In both `cudaFuncAttribute` and `CUfunction_attribute`.
const MOST_DYNAMIC_SHARED: u32 = 8;

/// `cudaFuncAttributes`. Its fields are the driver's attributes, in another order.
#[repr(C)]
struct Attributes {
    sizes: [u64; 3],
    numbers: [i32; 13],
}

/// By its number in `CUfunction_attribute`.
fn attribute(runtime: &mut Runtime, function: u64, which: u32) -> Result<i32> {
    let capability = runtime.model(runtime.current_device()).capability;
    let function = runtime.function(function)?;
    Ok(match which {
        0 => function.most_threads(),
        1 => function.kernel.static_shared,
        3 => function.kernel.local_size().or(Err(Error::InvalidPtx))?,
        4 => function.registers,
        5 => function.kernel.target.into(),
        6 => capability.into(),
        MOST_DYNAMIC_SHARED => function.most_dynamic_shared,
        // No share of the cache is preferred.
        9 => u64::MAX,
        _ => 0,
    } as i32)
}

fn set_attribute(runtime: &mut Runtime, function: u64, which: u32, value: i32) -> Result {
    let most = runtime.model(runtime.current_device()).most_shared();
    let function = runtime.function(function)?;
    if which == MOST_DYNAMIC_SHARED {
        let size =
            u64::try_from(value).ok().filter(|size| size + function.kernel.static_shared <= most);
        function.most_dynamic_shared = size.ok_or(Error::InvalidValue)?;
    }
    Ok(())
}

fn occupancy(runtime: &mut Runtime, function: u64, threads: u32, shared: u64) -> Result<u64> {
    let model = runtime.model(runtime.current_device());
    Ok(runtime.function(function)?.occupancy(model, threads.into(), shared))
}

calls! {
    call cudaFuncGetAttributes(result: Out<Attributes>, function: u64) |it| {
        let all = (0..16).map(|which| attribute(it, function, which)).collect::<Result<Vec<_>>>()?;
        let numbers = std::array::from_fn(|index| all[if index == 0 { 0 } else { index + 3 }]);
        result.set(Attributes { sizes: [1, 2, 3].map(|which| all[which] as u64), numbers })
    };
    query cuFuncGetAttribute | cuKernelGetAttribute(value: Out<i32>, which: u32, function: u64) |it| value.set(attribute(it, function, which)?);
    call cudaFuncSetAttribute | cuFuncSetAttribute | cudaKernelSetAttributeForDevice(function: u64, which: u32, value: i32) |it| {
        set_attribute(it, function, which, value)
    };
    query cuKernelSetAttribute(which: u32, value: i32, function: u64) |it| set_attribute(it, function, which, value);
    query cudaFuncSetCacheConfig | cuFuncSetCacheConfig | cuKernelSetCacheConfig | cudaFuncSetSharedMemConfig | cuFuncLoad(function: u64) |it| {
        it.symbol(function).map(drop)
    };
    query cudaFuncGetName | cuFuncGetName | cuKernelGetName(name: Out<*const c_char>, function: u64) |it| {
        name.set(system::intern(&it.symbol(function)?.name).as_ptr())
    };
    query cudaFuncGetParamInfo | cuFuncGetParamInfo | cuKernelGetParamInfo(function: u64, index: usize, offset: Out<usize>, size: Out<usize>) |it| {
        let place = it.function(function)?.kernel.parameters.get(index).ok_or(Error::InvalidValue)?;
        size.offer(place.len());
        offset.set(place.start)
    };

    call cudaOccupancyMaxActiveBlocksPerMultiprocessor | cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        | cuOccupancyMaxActiveBlocksPerMultiprocessor | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        (blocks: Out<i32>, function: u64, threads: u32, shared: u64) |it| blocks.set(occupancy(it, function, threads, shared)? as i32);
    call cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags(
        grid: Out<i32>, block: Out<i32>, function: u64, shared_for: Option<extern "C" fn(u32) -> u64>, shared: u64, limit: u32,
    ) |it| {
        let most = (it.function(function)?.most_threads() as u32).min(if limit == 0 { u32::MAX } else { limit });
        let mut best = (0, 0, 0);
        for threads in (32..most).step_by(32).chain([most]) {
            let blocks = occupancy(it, function, threads, shared_for.map_or(shared, |of| of(threads)))?;
            best = best.max((blocks * u64::from(threads), threads, blocks));
        }
        grid.set((best.2 * MULTIPROCESSORS) as i32).and(block.set(best.1 as i32))
    };
}
