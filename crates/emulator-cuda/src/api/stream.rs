//! Streams, events and capture.

use std::sync::Arc;

use lanecount_emulator_core::ffi::Out;
use lanecount_emulator_core::{CaptureMode, Error, Handle};

use super::{Status, calls};
use crate::runtime::{Wait, Work};

const HIGHEST_PRIORITY: i32 = -5;

calls! {
    call cudaStreamCreate(stream: Out<Handle>) |it| stream.set(it.create_stream(0, 0)?);
    call cudaStreamCreateWithFlags | cuStreamCreate(stream: Out<Handle>, flags: u32) |it| stream.set(it.create_stream(flags, 0)?);
    call cudaStreamCreateWithPriority | cuStreamCreateWithPriority(stream: Out<Handle>, flags: u32, priority: i32) |it| {
        stream.set(it.create_stream(flags, priority.clamp(HIGHEST_PRIORITY, 0))?)
    };
    call cudaDeviceGetStreamPriorityRange | cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) |_| {
        least.offer(0);
        greatest.offer(HIGHEST_PRIORITY);
        Ok(())
    };
    query cudaStreamDestroy | cuStreamDestroy_v2(stream: Handle) |it| it.destroy_stream(stream);
    call cudaStreamSynchronize | cudaStreamSynchronize_ptsz | cuStreamSynchronize | cuStreamSynchronize_ptsz(stream: Handle) |it| {
        it.synchronize_stream(stream).and_then(|()| it.finish(Wait::Stream(stream)))
    };
    call cudaStreamQuery | cudaStreamQuery_ptsz | cuStreamQuery | cuStreamQuery_ptsz(stream: Handle) |it| {
        it.synchronize_stream(stream).and_then(|()| it.poll(Wait::Stream(stream)))
    };
    call cudaStreamWaitEvent | cudaStreamWaitEvent_ptsz | cuStreamWaitEvent | cuStreamWaitEvent_ptsz(stream: Handle, event: Handle) |it| {
        it.follow(Wait::Event(event), stream);
        it.wait_for_event(stream, event)
    };
    call cudaStreamGetFlags | cudaStreamGetFlags_ptsz | cuStreamGetFlags(stream: Handle, flags: Out<u32>) |it| flags.set(it.stream(stream)?.flags);
    call cudaStreamGetPriority | cudaStreamGetPriority_ptsz | cuStreamGetPriority(stream: Handle, priority: Out<i32>) |it| {
        priority.set(it.stream(stream)?.priority)
    };
    call cudaStreamGetDevice | cudaStreamGetDevice_ptsz | cuStreamGetDevice(stream: Handle, device: Out<i32>) |it| {
        device.set(it.stream_device(stream)? as i32)
    };
    call cudaStreamGetId | cudaStreamGetId_ptsz | cuStreamGetId(stream: Handle, id: Out<u64>) |it| it.stream(stream).and_then(|_| id.set(stream.number()));
    call cudaStreamSetAttribute | cudaStreamSetAttribute_ptsz | cuStreamSetAttribute(stream: Handle) |it| it.stream(stream).map(drop);

    submit cudaStreamAddCallback | cudaStreamAddCallback_ptsz | cuStreamAddCallback
        (stream: Handle, callback: Option<extern "C" fn(Handle, Status, usize)>, data: usize) |it| {
        let callback = callback.ok_or(Error::InvalidValue)?;
        it.queue(stream, Work::Host(Arc::new(move || callback(stream, 0, data))))
    };
    submit cudaLaunchHostFunc | cudaLaunchHostFunc_ptsz | cuLaunchHostFunc(stream: Handle, function: Option<extern "C" fn(usize)>, data: usize) |it| {
        let function = function.ok_or(Error::InvalidValue)?;
        it.queue(stream, Work::Host(Arc::new(move || function(data))))
    };

    call cudaEventCreate(event: Out<Handle>) |it| event.set(it.create_event(0));
    call cudaEventCreateWithFlags | cuEventCreate(event: Out<Handle>, flags: u32) |it| event.set(it.create_event(flags));
    query cudaEventDestroy | cuEventDestroy_v2(event: Handle) |it| it.destroy_event(event);
    call cudaEventRecord | cudaEventRecord_ptsz | cudaEventRecordWithFlags | cudaEventRecordWithFlags_ptsz | cuEventRecord
        | cuEventRecord_ptsz | cuEventRecordWithFlags(event: Handle, stream: Handle) |it| {
        it.follow(Wait::Stream(stream), event);
        it.record_event(event, stream)
    };
    call cudaEventSynchronize | cuEventSynchronize(event: Handle) |it| it.synchronize_event(event).and_then(|()| it.finish(Wait::Event(event)));
    call cudaEventQuery | cuEventQuery(event: Handle) |it| it.synchronize_event(event).and_then(|()| it.poll(Wait::Event(event)));
    call cudaEventElapsedTime | cudaEventElapsedTime_v2 | cuEventElapsedTime | cuEventElapsedTime_v2
        (milliseconds: Out<f32>, start: Handle, stop: Handle) |it| milliseconds.set(it.elapsed_milliseconds(start, stop)?);

    query cudaThreadExchangeStreamCaptureMode | cuThreadExchangeStreamCaptureMode(mode: Option<&mut i32>) |_| {
        let mode = mode.ok_or(Error::InvalidValue)?;
        CaptureMode::from_code(*mode).map(|new| *mode = new.exchange() as i32)
    };
    call cudaStreamBeginCapture | cudaStreamBeginCapture_ptsz | cuStreamBeginCapture_v2(stream: Handle, mode: i32) |it| {
        it.begin_capture(stream, CaptureMode::from_code(mode)?)
    };
    call cudaStreamEndCapture | cudaStreamEndCapture_ptsz | cuStreamEndCapture(stream: Handle, graph: Out<Handle>) |it| {
        graph.set(it.end_capture(stream)?)
    };
    call cudaStreamIsCapturing | cudaStreamIsCapturing_ptsz | cuStreamIsCapturing(stream: Handle, status: Out<i32>) |it| {
        status.set(it.capture_status(stream)?)
    };
}
