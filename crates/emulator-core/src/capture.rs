//! Stream capture. It records work in the order of submission, which keeps every dependency.

use std::cell::Cell;
use std::ptr;

use crate::streams::Stream;
use crate::{Batch, Core, Error, Handle, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

thread_local! {
    static THREAD_MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) };
}

pub(crate) struct Capture<L> {
    pub stream: Stream,
    mode: CaptureMode,
    thread: usize,
    is_invalid: bool,
    work: Batch<L>,
}

impl CaptureMode {
    pub fn from_code(code: i32) -> Result<Self> {
        let modes = [Self::Global, Self::ThreadLocal, Self::Relaxed];
        modes.into_iter().find(|&mode| mode as i32 == code).ok_or(Error::InvalidValue)
    }

    /// Makes this the calling thread's mode, and returns the former one.
    pub fn exchange(self) -> Self {
        THREAD_MODE.replace(self)
    }
}

/// Unlike `thread::current`, this works while a thread ends.
fn this_thread() -> usize {
    THREAD_MODE.with(|mode| ptr::from_ref(mode).addr())
}

impl<L: Clone> Core<L> {
    pub fn begin_capture(&mut self, handle: Handle, mode: CaptureMode) -> Result {
        let stream = self.stream(handle)?;
        if handle.is_null_stream() {
            return Err(Error::StreamCaptureUnsupported);
        }
        let stream = self.streams.entry(handle).or_insert(stream);
        if stream.capture.is_some() {
            return Err(Error::IllegalState);
        }
        stream.capture = Some(handle);
        let (stream, thread) = (*stream, this_thread());
        self.captures
            .insert(handle, Capture { stream, mode, thread, is_invalid: false, work: vec![] });
        Ok(())
    }

    pub fn end_capture(&mut self, handle: Handle) -> Result<Handle> {
        self.stream(handle)?.capture.ok_or(Error::IllegalState)?;
        let capture = self.leave_capture(handle).ok_or(Error::StreamCaptureUnmatched)?;
        if capture.is_invalid {
            return Err(Error::StreamCaptureInvalidated);
        }
        Ok(self.create_graph(capture.work))
    }

    /// Ends the capture that the stream began, if there is one.
    pub(crate) fn leave_capture(&mut self, origin: Handle) -> Option<Capture<L>> {
        let streams = self.streams.values_mut().map(|stream| &mut stream.capture);
        for capture in streams.chain(self.events.values_mut().map(|event| &mut event.capture)) {
            capture.take_if(|found| *found == origin);
        }
        if origin == Handle::PER_THREAD_STREAM {
            self.streams.remove(&origin);
        }
        self.captures.remove(&origin)
    }

    /// 0 for none, 1 if it is active, and 2 if it is invalidated.
    pub fn capture_status(&self, handle: Handle) -> Result<i32> {
        let capture = self.stream(handle)?.capture.and_then(|origin| self.captures.get(&origin));
        Ok(capture.map_or(0, |capture| 1 + i32::from(capture.is_invalid)))
    }

    /// Gives the work back unless the stream is capturing.
    pub(crate) fn capture_or_release(
        &mut self,
        handle: Handle,
        work: Batch<L>,
    ) -> Result<Batch<L>> {
        let stream = self.stream(handle)?;
        if handle.is_null_stream() {
            let waits = |other: &Stream| other.device == stream.device && other.is_blocking();
            self.invalidate(|_, capture| waits(&capture.stream), Error::StreamCaptureImplicit)?;
        }
        match stream.capture.and_then(|origin| self.captures.get_mut(&origin)) {
            None => return Ok(work),
            Some(capture) if capture.is_invalid => return Err(Error::StreamCaptureInvalidated),
            Some(capture) => capture.work.extend(work),
        }
        Ok(Vec::new())
    }

    /// For calls that could wait for a stream, which the capture modes forbid.
    pub fn check_outside_capture(&mut self) -> Result {
        let (mode, thread) = (THREAD_MODE.get(), this_thread());
        let forbids = |_, capture: &Capture<L>| match (mode, capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == thread,
        };
        self.invalidate(forbids, Error::StreamCaptureUnsupported)
    }

    /// Spoils the captures that a call conflicts with, and fails if there are any.
    pub(crate) fn invalidate(
        &mut self,
        conflicts: impl Fn(Handle, &Capture<L>) -> bool,
        error: Error,
    ) -> Result {
        let mut outcome = Ok(());
        for (&origin, capture) in &mut self.captures {
            if conflicts(origin, capture) {
                capture.is_invalid = true;
                outcome = Err(error);
            }
        }
        outcome
    }
}
