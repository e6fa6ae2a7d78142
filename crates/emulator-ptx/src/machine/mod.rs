//! Runs the blocks of one launch.
//!
//! A host thread runs one block at a time, and starts more only while those wait for each other.

mod access;
mod block;
mod calls;
mod fault;
mod heap;
mod lanes;
mod meeting;
mod operation;
mod warp;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use access::{Address, LOCAL_WINDOW, PARAMETER_WINDOW, Places, SHARED_WINDOW, WINDOW_BITS};
use block::{Block, Turn};
pub use fault::{Crash, Fault};
pub use heap::Heap;
use lanecount_emulator_core::ffi::Shape;
use lanecount_emulator_core::memory::Span;
use lanecount_emulator_core::system::thread_cpu_time;
use lanecount_emulator_core::trace::Totals;
pub use lanes::{LANES, Lanes, Register, Row, Source, each_lane, true_lanes};
pub use operation::{
    Action, Barrier, BarrierMode, Call, Callee, Collective, Guard, Kind, Operation, Outcome, Slot,
};

use crate::Kernel;

/// More blocks than any GPU holds at once.
const MOST_RESIDENT: usize = 4096;

/// All that a launch is given.
pub struct Dispatch {
    pub kernel: Arc<Kernel>,
    pub shape: Shape,
    pub arguments: Vec<u8>,
    /// The memory that it may access, which must not be freed before it has finished.
    pub spans: Vec<Span>,
    pub heap: Arc<Heap>,
    /// The bytes of each thread's stack that recursion may take.
    pub stack_limit: u64,
    pub multiprocessors: u64,
    /// What cooperative groups keep their barrier in, or 0.
    pub workspace: u64,
    pub seed: u64,
    pub threads: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Finished,
    /// Every thread that is left waits for memory to change, which only the host can do, or has run
    /// for so long that it may.
    Stalled,
}

pub struct Running {
    dispatch: Dispatch,
    queue: Queue,
    workers: Vec<Worker>,
}

#[derive(Default)]
struct Queue {
    next_block: AtomicU64,
    has_crashed: AtomicBool,
}

#[derive(Default)]
struct Worker {
    resident: Vec<Block>,
    random: u64,
    totals: Totals,
}

impl Running {
    pub fn new(dispatch: Dispatch) -> Self {
        let count = dispatch.shape.groups().min(dispatch.threads as u128) as u64;
        let worker = |number| Worker { random: dispatch.seed ^ number << 32, ..Worker::default() };
        Self { workers: (0..count).map(worker).collect(), dispatch, queue: Queue::default() }
    }

    pub fn advance(&mut self) -> Result<Progress, Box<Crash>> {
        let Self { dispatch, queue, workers } = self;
        let run = |worker: &mut Worker| {
            let start = thread_cpu_time();
            let has_advanced = worker.run(dispatch, queue);
            worker.totals.cpu_time += thread_cpu_time() - start;
            has_advanced.inspect_err(|_| queue.has_crashed.store(true, Relaxed))
        };
        loop {
            let (first, others) = workers.split_first_mut().expect("a launch has a block");
            let has_advanced = std::thread::scope(|scope| {
                // A thread that ends must take its spare block with it.
                let others = Vec::from_iter(
                    others.iter_mut().map(|it| scope.spawn(|| (run(it), Block::spare()).0)),
                );
                let others = others.into_iter().map(|it| it.join().expect("a worker panicked"));
                [run(first)]
                    .into_iter()
                    .chain(others)
                    .try_fold(false, |any, it| it.map(|it| any | it))
            })?;
            if workers.iter().all(|worker| worker.resident.is_empty()) {
                return Ok(Progress::Finished);
            } else if !has_advanced {
                return Ok(Progress::Stalled);
            }
        }
    }

    pub fn totals(&self) -> impl Iterator<Item = Totals> {
        self.workers.iter().map(|worker| worker.totals)
    }
}

impl Worker {
    /// Runs until all its blocks have ended or only wait. Returns whether any did more than wait.
    fn run(&mut self, dispatch: &Dispatch, queue: &Queue) -> Result<bool, Box<Crash>> {
        let mut has_advanced = false;
        while !queue.has_crashed.load(Relaxed) {
            let (mut is_busy, mut wants_company) = (false, true);
            let mut index = 0;
            while let Some(block) = self.resident.get_mut(index) {
                let turn = block.run(dispatch, &mut self.random, &mut self.totals)?;
                is_busy |= matches!(turn, Turn::Advanced | Turn::Ended);
                has_advanced &= turn != Turn::Lingered;
                wants_company &= turn != Turn::Advanced;
                if turn == Turn::Ended {
                    self.resident.remove(index).recycle();
                    wants_company = self.resident.is_empty();
                } else {
                    index += 1;
                }
            }
            has_advanced |= is_busy;
            // Doubling them keeps a barrier of the whole grid from taking quadratic time.
            let more = self.resident.len().max(1).min(MOST_RESIDENT - self.resident.len());
            for _ in 0..more * usize::from(wants_company) {
                let number = queue.next_block.fetch_add(1, Relaxed);
                if u128::from(number) < dispatch.shape.groups() {
                    self.resident.push(Block::start(dispatch, number)?);
                    is_busy = true;
                }
            }
            if !is_busy {
                break;
            }
        }
        Ok(has_advanced)
    }
}
