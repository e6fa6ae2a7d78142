//! Kernels that wait for the host or for a later kernel, and so go on in a thread of their own.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use lanecount_emulator_core::Handle;
use lanecount_emulator_ptx::{Crash, Progress, Running};

use super::Runtime;
use super::launch::Ending;

const NAP: Duration = Duration::from_micros(200);
const NON_BLOCKING: u32 = 1;

pub(super) struct Parked {
    thread: JoinHandle<(Running, Option<Box<Crash>>)>,
    ending: Ending,
    /// Its stream, and the events and streams that come after it.
    followers: Vec<Handle>,
}

/// Whose kernels a call is about.
#[derive(Clone, Copy)]
pub enum Wait {
    All,
    Device(usize),
    Stream(Handle),
    Event(Handle),
}

impl Runtime {
    pub(super) fn park(&mut self, mut running: Running, ending: Ending, stream: Handle) {
        let thread = thread::spawn(move || {
            loop {
                match running.advance() {
                    Ok(Progress::Stalled) => thread::sleep(NAP),
                    outcome => return (running, outcome.err()),
                }
            }
        });
        self.parked.push(Parked { thread, ending, followers: vec![stream] });
    }

    fn concerns(&self, wait: Wait, Parked { ending, followers, .. }: &Parked) -> bool {
        let is_blocking = |stream: Handle| {
            self.stream(stream)
                .is_ok_and(|it| it.flags & NON_BLOCKING == 0 && it.device == ending.device)
        };
        let are_ordered = |one: Handle, other: Handle| {
            one.is_null_stream() && is_blocking(one) && is_blocking(other)
        };
        match wait {
            Wait::All => true,
            Wait::Device(device) => ending.device == device,
            Wait::Event(event) => followers.contains(&event),
            Wait::Stream(stream) => followers
                .iter()
                .any(|&it| it == stream || are_ordered(it, stream) || are_ordered(stream, it)),
        }
    }

    /// From now on, to wait for `follower` is also to wait for these.
    pub fn follow(&mut self, wait: Wait, follower: Handle) {
        for index in 0..self.parked.len() {
            if self.concerns(wait, &self.parked[index]) {
                self.parked[index].followers.push(follower);
            }
        }
    }

    pub fn is_busy(&self, wait: Wait) -> bool {
        self.parked.iter().any(|it| self.concerns(wait, it) && !it.thread.is_finished())
    }

    pub fn wait(&mut self, wait: Wait) {
        while let Some(index) = self.parked.iter().position(|it| self.concerns(wait, it)) {
            let Parked { thread, ending, .. } = self.parked.remove(index);
            let (running, crash) = thread.join().expect("the emulator panicked");
            self.end(&running, ending, crash);
        }
    }
}
