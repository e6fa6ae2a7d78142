//! One warp. Its lanes part into *paths*, of which the earliest in the code runs first.
//!
//! A path that keeps seeing the same values in memory lets the others run, so spin locks end.

use std::cmp::Reverse;

use lanecount_emulator_core::system::vectorised;

use super::block::Common;
use super::calls::{Frame, code_of};
use super::lanes::true_lanes;
use super::{Dispatch, Fault, Guard, Kind, LANES, Lanes, Outcome, each_lane};

/// Polls that see nothing new, before a path yields.
const SPIN: u32 = 128;
/// Instructions after which a path yields in any case.
const LONGEST_RUN: u64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    Yielded,
    /// At a collective or a barrier, for other lanes of the warp.
    Gathering,
    /// At a barrier that has this number, until its generation has passed.
    Parked(usize, u64),
}

#[derive(Clone, Copy)]
pub struct Path {
    pub frame: usize,
    pub at: usize,
    pub mask: u32,
    pub state: State,
}

pub enum Pause {
    Interrupted,
    /// It only waits for memory to change.
    Spinning,
    /// It waits at a barrier, or has ended.
    Blocked,
}

#[derive(Default)]
pub struct Warp {
    pub(super) threads: Threads,
    pub(super) paths: Vec<Path>,
    pub(super) frames: Vec<Frame>,
    pub(super) live: u32,
    /// The frame and the operation that ran last, for a message.
    pub(super) current: (usize, usize),
    unyielding: u64,
}

/// What a warp's instructions can see of it.
#[derive(Default)]
pub struct Threads {
    pub index: usize,
    pub carries: u32,
    pub seen: u64,
    /// Each lane's stack, one after another.
    pub(super) stack: Vec<u128>,
    pub(super) stack_stride: usize,
    last_seen: [u64; 8],
    repeats: u32,
}

impl Threads {
    pub fn may_be_spinning(&self) -> bool {
        self.repeats > 0
    }

    /// Work changes memory often. A wait may too, but seldom, as when its counters are flushed.
    pub fn has_written(&mut self) {
        self.repeats = self.repeats.saturating_sub(SPIN / 8);
    }

    /// Returns whether the path should yield.
    fn has_polled(&mut self, at: usize) -> bool {
        let last = std::mem::replace(&mut self.last_seen[at % 8], self.seen);
        self.repeats = if last == self.seen { self.repeats.saturating_add(1) } else { 0 };
        self.repeats > 0 && (self.repeats.is_multiple_of(SPIN) || self.repeats > 4 * SPIN)
    }
}

impl Lanes<'_> {
    #[inline(always)]
    fn passing(&self, guard: Guard) -> u32 {
        let (predicate, flip) = match guard {
            Guard::Always => return u32::MAX,
            Guard::If(predicate) => (predicate, 0),
            Guard::Unless(predicate) => (predicate, u32::MAX),
        };
        let mut mask = 0;
        vectorised(
            self.read(predicate.into()),
            &mut mask,
            #[inline(always)]
            |row, mask| *mask = true_lanes(row),
        );
        mask ^ flip
    }
}

impl Warp {
    pub fn start(&mut self, dispatch: &Dispatch, index: usize, mask: u32) -> Outcome {
        (self.threads.index, self.threads.repeats, self.live, self.unyielding) =
            (index, 0, mask, 0);
        self.frames.iter_mut().for_each(|frame| frame.lanes = 0);
        let frame = self.push_frame(dispatch, dispatch.kernel.entry, None, mask)?;
        self.paths.clear();
        self.paths.push(Path { frame, at: 0, mask, state: State::Ready });
        Ok(())
    }

    pub fn run(&mut self, dispatch: &Dispatch, block: &mut Common, length: u64) -> Outcome<Pause> {
        let end = block.instructions + length;
        self.leave_barrier(dispatch, block)?;
        while block.instructions < end {
            let Some((path, limit)) = self.take_earliest() else {
                let mut yielded =
                    self.paths.iter_mut().filter(|it| it.state == State::Yielded).peekable();
                let pause = match yielded.peek() {
                    None => Pause::Blocked,
                    Some(_) if self.threads.repeats > 4 * SPIN => Pause::Spinning,
                    Some(_) => Pause::Interrupted,
                };
                yielded.for_each(|path| path.state = State::Ready);
                return Ok(pause);
            };
            self.follow(path, limit, end, dispatch, block)?;
        }
        self.unyielding = if self.paths.len() > 1 { self.unyielding + length } else { 0 };
        if self.unyielding > LONGEST_RUN
            && let Some((path, _)) = self.take_earliest()
        {
            self.unyielding = 0;
            self.add(Path { state: State::Yielded, ..path });
        }
        Ok(Pause::Interrupted)
    }

    /// Also gives the place at which it would catch up with the next.
    fn take_earliest(&mut self) -> Option<(Path, usize)> {
        let ready = self.paths.iter().enumerate().filter(|(_, it)| it.state == State::Ready);
        let (index, _) =
            ready.min_by_key(|(_, it)| (Reverse(self.frames[it.frame].depth), it.at))?;
        let path = self.paths.swap_remove(index);
        let others =
            self.paths.iter().filter(|it| it.state == State::Ready && it.frame == path.frame);
        Some((path, others.map(|it| it.at).min().unwrap_or(usize::MAX)))
    }

    /// Joins it with any other that is in the same place and state.
    pub(super) fn add(&mut self, path: Path) {
        let is_same =
            |it: &&mut Path| (it.frame, it.at, it.state) == (path.frame, path.at, path.state);
        match self.paths.iter_mut().find(is_same) {
            Some(same) => same.mask |= path.mask,
            None if path.mask != 0 => self.paths.push(path),
            None => {}
        }
    }

    pub(super) fn lanes<'a>(
        &'a mut self,
        path: Path,
        dispatch: &'a Dispatch,
        block: &'a mut Common,
    ) -> Outcome<Lanes<'a>> {
        let Frame { function, registers, start, end, .. } = &mut self.frames[path.frame];
        let code = code_of(dispatch, *function)?;
        let (constants, warp) = (&code.constants, &mut self.threads);
        Ok(Lanes {
            registers,
            constants,
            mask: path.mask,
            frame_start: *start,
            frame_end: end,
            warp,
            block,
            dispatch,
        })
    }

    /// Runs a path until it reaches `limit`, its time is up, or it does anything but go on as one.
    fn follow(
        &mut self,
        mut path: Path,
        limit: usize,
        end: u64,
        dispatch: &Dispatch,
        block: &mut Common,
    ) -> Outcome {
        let (live, function) = (self.live, self.frames[path.frame].function);
        let operations = &code_of(dispatch, function)?.operations;
        let mut lanes = self.lanes(path, dispatch, block)?;
        let stop = loop {
            if path.at >= limit || lanes.block.instructions >= end {
                break Ok(None);
            }
            let operation = &operations[path.at];
            lanes.block.instructions += u64::from(operation.weight);
            lanes.mask = path.mask & lanes.passing(operation.guard);
            let outcome = match &operation.kind {
                _ if lanes.mask == 0 => Ok(()),
                Kind::Act(action) => action(&mut lanes),
                &Kind::Branch(target) if lanes.mask == path.mask => {
                    path.at = target;
                    continue;
                }
                Kind::Poll(action) => match action(&mut lanes) {
                    Ok(()) if lanes.warp.has_polled(path.at) => {
                        path = Path { at: path.at + 1, state: State::Yielded, ..path };
                        break Ok(None);
                    }
                    outcome => outcome,
                },
                Kind::Collective(collective) if lanes.exchange_if_met(collective, live) => Ok(()),
                kind => break Ok(Some((kind, lanes.mask))),
            };
            if let Err(fault) = outcome {
                break Err(fault);
            }
            path.at += 1;
        };
        self.current = (path.frame, path.at);
        match stop? {
            None => self.add(path),
            Some((kind, mask)) => {
                self.add(Path { at: path.at + 1, mask: path.mask & !mask, ..path });
                self.transfer(kind, Path { mask, ..path }, dispatch, block)?;
            }
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        kind: &Kind,
        path: Path,
        dispatch: &Dispatch,
        block: &mut Common,
    ) -> Outcome {
        match kind {
            &Kind::Branch(at) => self.add(Path { at, ..path }),
            Kind::Table(index, targets) => {
                let indices: [u64; LANES] = *self.lanes(path, dispatch, block)?.read(*index);
                for lane in each_lane(path.mask) {
                    let at = targets.get(indices[lane] as u32 as usize);
                    let at = *at.ok_or_else(|| {
                        Fault::Other(format!("lane {lane} branches past the end of a table"))
                    })?;
                    self.add(Path { at, mask: 1 << lane, ..path });
                }
            }
            Kind::Call(call) => self.call(call, path, dispatch, block)?,
            Kind::Return if self.frames[path.frame].depth > 0 => self.go_back(path, dispatch)?,
            Kind::Return | Kind::Exit => {
                self.live &= !path.mask;
                if self.live == 0 {
                    block.live_warps -= 1;
                    block.complete_barriers();
                }
                self.meet(dispatch, block)?;
            }
            Kind::Collective(_) | Kind::Barrier(_) | Kind::Act(_) | Kind::Poll(_) => {
                self.add(Path { state: State::Gathering, ..path });
                self.meet(dispatch, block)?;
            }
        }
        Ok(())
    }
}
