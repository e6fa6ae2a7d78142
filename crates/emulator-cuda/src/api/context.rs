//! The driver's contexts.

use lanecount_emulator_core::ffi::Out;
use lanecount_emulator_core::{Handle, Result};

use super::calls;
use crate::runtime::{MULTIPROCESSORS, Runtime, Wait};

/// How `CUdevResource` starts.
#[derive(Clone, Copy)]
#[repr(C)]
struct Resource {
    kind: u32,
    padding: [u32; 23],
    multiprocessors: u32,
}

const WHOLE: Resource =
    Resource { kind: 1, padding: [0; 23], multiprocessors: MULTIPROCESSORS as u32 };

fn create(runtime: &mut Runtime, context: Out<Handle>, device: i32) -> Result {
    let handle = runtime.create_context(runtime.device(device)?, false);
    runtime.push_context(handle);
    context.set(handle)
}

fn or_current(runtime: &Runtime, context: Handle) -> Handle {
    if context == Handle::default() { runtime.current_context() } else { context }
}

calls! {
    query cuDevicePrimaryCtxRetain(context: Out<Handle>, device: i32) |it| context.set(it.retain_primary(it.device(device)?));
    query cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(device: i32) |it| it.release_primary(it.device(device)?);
    query cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: i32) |it| it.device(device).map(|device| it.reset_primary(device));
    query cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, is_active: Out<i32>) |it| {
        flags.offer(0);
        is_active.set(it.is_primary_active(it.device(device)?).into())
    };

    query cuCtxCreate_v2(context: Out<Handle>, _: u32, device: i32) |it| create(it, context, device);
    query cuCtxCreate_v3(context: Out<Handle>, _: usize, _: i32, _: u32, device: i32) |it| create(it, context, device);
    query cuCtxCreate_v4(context: Out<Handle>, _: usize, _: u32, device: i32) |it| create(it, context, device);
    query cuCtxDestroy_v2 | cuGreenCtxDestroy(context: Handle) |it| it.destroy_context(context);
    query cuCtxGetCurrent(context: Out<Handle>) |it| context.set(it.current_context());
    query cuCtxSetCurrent(context: Handle) |it| {
        it.set_context(context);
        Ok(())
    };
    query cuCtxPushCurrent_v2(context: Handle) |it| it.context(context).map(drop).map(|()| it.push_context(context));
    query cuCtxPopCurrent_v2(context: Out<Handle>) |it| it.pop_context().map(|it| context.offer(it));
    query cuCtxGetDevice(device: Out<i32>) |it| device.set(it.context(it.current_context())?.device as i32);
    query cuCtxGetDevice_v2(device: Out<i32>, context: Handle) |it| device.set(it.context(or_current(it, context))?.device as i32);
    query cuCtxGetId(context: Handle, id: Out<u64>) |it| id.set(it.context(or_current(it, context))?.id);
    query cuCtxGetApiVersion(_: Handle, version: Out<u32>) |_| version.set(3020);
    call cuCtxRecordEvent(context: Handle, event: Handle) |it| {
        let device = it.context(context)?.device;
        it.follow(Wait::Device(device), event);
        it.synchronize_device()
    };

    // A green context here has the whole device.
    query cuDeviceGetDevResource(_: i32, resource: Out<Resource>) |_| resource.set(WHOLE);
    query cuDevSmResourceSplitByCount(first: Out<Resource>, count: Out<u32>, _: usize, rest: Out<Resource>) |_| {
        first.offer(WHOLE);
        rest.offer(Resource { multiprocessors: 0, ..WHOLE });
        count.set(1)
    };
    query cuDevResourceGenerateDesc(description: Out<Handle>) |it| description.set(it.new_handle());
    query cuGreenCtxCreate(context: Out<Handle>, _: Handle, device: i32) |it| context.set(it.create_context(it.device(device)?, true));
    query cuCtxFromGreenCtx(context: Out<Handle>, green: Handle) |it| it.context(green).and_then(|_| context.set(green));
    // As on the GPU, asking the null stream spoils a capture.
    call cuStreamGetGreenCtx(stream: Handle, green: Out<Handle>) |it| {
        it.submit(stream, None)?;
        let current = it.current_context();
        green.set(if it.context(current)?.owner == current { Handle::default() } else { current })
    };
    call cuStreamGetCtx(_: Handle, context: Out<Handle>) |it| context.set(it.current_context());
}
