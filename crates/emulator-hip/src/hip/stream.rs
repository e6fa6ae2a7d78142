//! Streams, events and capture.

use std::sync::Arc;

use super::{Out, Status, call, submit};
use crate::runtime::{CaptureMode, Error, Handle, Work};

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreate(stream: Out<Handle>) -> Status {
    call("hipStreamCreate", |runtime| stream.set(runtime.create_stream(0, 0)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(stream: Out<Handle>, flags: u32) -> Status {
    call("hipStreamCreateWithFlags", |runtime| stream.set(runtime.create_stream(flags, 0)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithPriority(
    stream: Out<Handle>,
    flags: u32,
    priority: i32,
) -> Status {
    call("hipStreamCreateWithPriority", |runtime| {
        stream.set(runtime.create_stream(flags, priority.clamp(-1, 1))?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Status {
    call("hipDeviceGetStreamPriorityRange", |_| {
        least.offer(1);
        greatest.offer(-1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(stream: Handle) -> Status {
    call("hipStreamDestroy", |runtime| runtime.destroy_stream(stream))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipStreamSynchronize(stream: Handle) -> Status {
    call("hipStreamSynchronize", |runtime| runtime.synchronize_stream(stream))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipStreamQuery(stream: Handle) -> Status {
    call("hipStreamQuery", |runtime| runtime.synchronize_stream(stream))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) -> Status {
    call("hipStreamWaitEvent", |runtime| runtime.wait_for_event(stream, event))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipStreamGetFlags(stream: Handle, flags: Out<u32>) -> Status {
    call("hipStreamGetFlags", |runtime| flags.set(runtime.stream(stream)?.flags))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipStreamGetPriority(stream: Handle, priority: Out<i32>) -> Status {
    call("hipStreamGetPriority", |runtime| priority.set(runtime.stream(stream)?.priority))
}

/// Returns -1 on failure.
#[unsafe(no_mangle)]
extern "C" fn hipGetStreamDeviceId(stream: Handle) -> i32 {
    let mut device = -1;
    call("hipGetStreamDeviceId", |runtime| {
        runtime.stream_device(stream).map(|found| device = found as i32)
    });
    device
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamAddCallback(
    stream: Handle,
    callback: Option<extern "C" fn(Handle, Status, usize)>,
    data: usize,
    _flags: u32,
) -> Status {
    submit("hipStreamAddCallback", |runtime| {
        let callback = callback.ok_or(Error::InvalidValue)?;
        runtime.submit(stream, Work::Host(Arc::new(move || callback(stream, 0, data))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchHostFunc(
    stream: Handle,
    function: Option<extern "C" fn(usize)>,
    data: usize,
) -> Status {
    submit("hipLaunchHostFunc", |runtime| {
        let function = function.ok_or(Error::InvalidValue)?;
        runtime.submit(stream, Work::Host(Arc::new(move || function(data))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(event: Out<Handle>) -> Status {
    call("hipEventCreate", |runtime| event.set(runtime.create_event(0)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Status {
    call("hipEventCreateWithFlags", |runtime| event.set(runtime.create_event(flags)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: Handle) -> Status {
    call("hipEventDestroy", |runtime| runtime.destroy_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Handle, stream: Handle) -> Status {
    call("hipEventRecord", |runtime| runtime.record_event(event, stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: Handle) -> Status {
    call("hipEventSynchronize", |runtime| runtime.synchronize_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(event: Handle) -> Status {
    call("hipEventQuery", |runtime| runtime.synchronize_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) -> Status {
    call("hipEventElapsedTime", |runtime| {
        milliseconds.set(runtime.elapsed_milliseconds(start, stop)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipThreadExchangeStreamCaptureMode(mode: Option<&mut i32>) -> Status {
    call("hipThreadExchangeStreamCaptureMode", |_| {
        let mode = mode.ok_or(Error::InvalidValue)?;
        *mode = CaptureMode::from_code(*mode)?.exchange() as i32;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamBeginCapture(stream: Handle, mode: i32) -> Status {
    call("hipStreamBeginCapture", |runtime| {
        runtime.begin_capture(stream, CaptureMode::from_code(mode)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamEndCapture(stream: Handle, graph: Out<Handle>) -> Status {
    call("hipStreamEndCapture", |runtime| graph.set(runtime.end_capture(stream)?))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamIsCapturing(stream: Handle, status: Out<i32>) -> Status {
    call("hipStreamIsCapturing", |runtime| status.set(runtime.capture_status(stream)?))
}
