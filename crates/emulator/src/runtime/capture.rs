//! Stream capture. It records work in the order of submission, which keeps every dependency.

use std::cell::Cell;
use std::ptr;

use super::streams::Stream;
use super::{Error, Handle, Result, Runtime, Work};

#[derive(Clone, Copy, PartialEq)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

thread_local! {
    static THREAD_MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) };
}

pub(super) struct Capture {
    pub stream: Stream,
    mode: CaptureMode,
    thread: usize,
    is_invalid: bool,
    work: Vec<(usize, Work)>,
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

impl Runtime {
    pub fn begin_capture(&mut self, handle: Handle, mode: CaptureMode) -> Result {
        self.stream(handle)?;
        let stream = self.streams.get_mut(&handle).ok_or(Error::StreamCaptureUnsupported)?;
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
    pub(super) fn leave_capture(&mut self, origin: Handle) -> Option<Capture> {
        let streams = self.streams.values_mut().map(|stream| &mut stream.capture);
        for capture in streams.chain(self.events.values_mut().map(|event| &mut event.capture)) {
            capture.take_if(|found| *found == origin);
        }
        self.captures.remove(&origin)
    }

    /// As `hipStreamCaptureStatus`: none, active or invalidated.
    pub fn capture_status(&self, handle: Handle) -> Result<i32> {
        let capture = self.stream(handle)?.capture.and_then(|origin| self.captures.get(&origin));
        Ok(capture.map_or(0, |capture| 1 + i32::from(capture.is_invalid)))
    }

    /// Gives the work back unless the stream is capturing.
    pub(super) fn capture_or_release(
        &mut self,
        handle: Handle,
        work: Vec<(usize, Work)>,
    ) -> Result<Vec<(usize, Work)>> {
        let stream = self.stream(handle)?;
        if handle == Handle::default() {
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
        let forbids = |_, capture: &Capture| match (mode, capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == thread,
        };
        self.invalidate(forbids, Error::StreamCaptureUnsupported)
    }

    /// Spoils the captures that a call conflicts with, and fails if there are any.
    pub(super) fn invalidate(
        &mut self,
        conflicts: impl Fn(Handle, &Capture) -> bool,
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
