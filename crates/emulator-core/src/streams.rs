//! Streams and events. Work runs when it is submitted, which is one of the orders that are allowed.

use std::sync::Arc;
use std::time::Instant;

use crate::memory::Pointer;
use crate::{CaptureMode, Core, Error, Handle, Result};

const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;

/// Pieces of work in their order, each with its device.
pub type Batch<L> = Vec<(usize, Work<L>)>;

#[derive(Clone)]
pub enum Work<L> {
    Launch(L),
    Copy {
        to: Rows,
        from: Rows,
        width: usize,
        height: usize,
    },
    Fill {
        to: Rows,
        pattern: Vec<u8>,
        width: usize,
        height: usize,
    },
    /// The copies or the fills that make up one in three dimensions.
    Slices(Vec<Work<L>>),
    /// The program's own function, which must run without the lock.
    Host(Arc<dyn Fn() + Send + Sync>),
}

#[derive(Clone, Copy)]
pub struct Rows {
    pub first: Pointer,
    pub pitch: usize,
}

impl Rows {
    fn row(self, index: usize) -> Pointer {
        self.first.plus(index.wrapping_mul(self.pitch))
    }
}

#[derive(Clone, Copy)]
pub struct Stream {
    pub device: usize,
    pub flags: u32,
    pub priority: i32,
    /// The stream that began the capture which this one is part of.
    pub(crate) capture: Option<Handle>,
}

impl Stream {
    /// Whether it waits for the null stream, and that for it.
    pub(crate) fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }
}

pub(crate) struct Event {
    is_timed: bool,
    recorded: Option<Instant>,
    /// The capture that it was last recorded in.
    pub capture: Option<Handle>,
}

impl<L: Clone> Core<L> {
    pub fn create_stream(&mut self, flags: u32, priority: i32) -> Result<Handle> {
        if flags > NON_BLOCKING {
            return Err(Error::InvalidValue);
        }
        let (handle, device) = (self.new_handle(), self.touch(self.current_device()));
        self.streams.insert(handle, Stream { device, flags, priority, capture: None });
        Ok(handle)
    }

    pub fn destroy_stream(&mut self, handle: Handle) -> Result {
        self.streams.remove(&handle).ok_or(Error::InvalidHandle)?;
        self.leave_capture(handle);
        Ok(())
    }

    pub fn stream(&self, handle: Handle) -> Result<Stream> {
        let default =
            Stream { device: self.current_device(), flags: 0, priority: 0, capture: None };
        let is_default = handle.is_null_stream() || handle == Handle::PER_THREAD_STREAM;
        let found = self.streams.get(&handle).copied();
        found.or(is_default.then_some(default)).ok_or(Error::InvalidHandle)
    }

    /// For the calls that take a stream, which are allowed while another stream captures. A graph
    /// cannot hold them.
    pub fn in_stream<T>(
        &mut self,
        stream: Handle,
        work: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<T> {
        self.synchronize_stream(stream)?;
        let device = self.stream_device(stream)?;
        self.relaxed(|core| work(core, device))
    }

    /// Does what a capture would otherwise forbid.
    pub fn relaxed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mode = CaptureMode::Relaxed.exchange();
        let outcome = work(self);
        mode.exchange();
        outcome
    }

    pub fn stream_device(&self, handle: Handle) -> Result<usize> {
        Ok(self.stream(handle)?.device)
    }

    /// The work with its device, if it is to run now. Otherwise the stream's capture has taken it.
    pub fn submit(&mut self, handle: Handle, work: impl Into<Option<Work<L>>>) -> Result<Batch<L>> {
        let device = self.touch(self.stream_device(handle)?);
        self.capture_or_release(handle, Vec::from_iter(work.into().map(|work| (device, work))))
    }

    /// Submits to the null stream, for a call that waits.
    pub fn submit_blocking(&mut self, work: Work<L>) -> Result<Batch<L>> {
        self.check_outside_capture()?;
        self.submit(Handle::default(), work)
    }

    /// Does a copy or a fill. The front does the rest.
    pub fn transfer(&mut self, work: &Work<L>) -> Result {
        let done = match *work {
            Work::Slices(ref all) => return all.iter().try_for_each(|one| self.transfer(one)),
            Work::Launch(_) | Work::Host(_) => Some(()),
            Work::Copy { width: 0, .. } | Work::Fill { width: 0, .. } => Some(()),
            Work::Copy { to, from, width, height } => {
                (0..height).try_for_each(|row| self.memory.copy(to.row(row), from.row(row), width))
            }
            Work::Fill { to, ref pattern, width, height } => {
                (0..height).try_for_each(|row| self.memory.fill(to.row(row), width, pattern))
            }
        };
        done.ok_or(Error::InvalidValue)
    }

    pub fn synchronize_stream(&mut self, handle: Handle) -> Result {
        match self.stream(handle)?.capture {
            Some(origin) => {
                self.invalidate(|found, _| found == origin, Error::StreamCaptureUnsupported)
            }
            None => self.submit(handle, None).map(drop),
        }
    }

    pub fn synchronize_device(&mut self) -> Result {
        let device = self.touch(self.current_device());
        self.invalidate(
            |_, capture| capture.stream.device == device,
            Error::StreamCaptureUnsupported,
        )
    }

    pub fn create_event(&mut self, flags: u32) -> Handle {
        let handle = self.new_handle();
        let event = Event { is_timed: flags & DISABLE_TIMING == 0, recorded: None, capture: None };
        self.events.insert(handle, event);
        handle
    }

    pub fn destroy_event(&mut self, handle: Handle) -> Result {
        self.events.remove(&handle).map(drop).ok_or(Error::InvalidHandle)
    }

    pub fn synchronize_event(&self, handle: Handle) -> Result {
        self.events.get(&handle).map(drop).ok_or(Error::InvalidHandle)
    }

    pub fn record_event(&mut self, handle: Handle, stream: Handle) -> Result {
        self.submit(stream, None)?;
        let capture = self.stream(stream)?.capture;
        let event = self.events.get_mut(&handle).ok_or(Error::InvalidHandle)?;
        event.recorded = capture.is_none().then(Instant::now);
        event.capture = capture;
        Ok(())
    }

    /// A stream that waits for a captured event joins the capture.
    pub fn wait_for_event(&mut self, stream: Handle, event: Handle) -> Result {
        self.stream(stream)?;
        let capture = self.events.get(&event).ok_or(Error::InvalidHandle)?.capture;
        if let Some(stream) = self.streams.get_mut(&stream) {
            stream.capture = stream.capture.or(capture);
        }
        Ok(())
    }

    pub fn elapsed_milliseconds(&self, start: Handle, stop: Handle) -> Result<f32> {
        let time = |handle| {
            let event = self.events.get(&handle).filter(|event| event.is_timed);
            event.and_then(|event| event.recorded).ok_or(Error::InvalidHandle)
        };
        let (start, stop) = (time(start)?, time(stop)?);
        Ok(1000.0 * ((stop - start).as_secs_f32() - (start - stop).as_secs_f32()))
    }
}
