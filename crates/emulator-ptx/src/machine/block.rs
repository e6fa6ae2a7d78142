//! One block: its shared memory, its barriers, and its warps, which take turns.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use lanecount_emulator_core::trace::Totals;

use super::warp::{Pause, Warp};
use super::{Crash, Dispatch, Fault, LANES};
use crate::kernel::FIRST_SHARED;

const BARRIERS: usize = 16;
/// A warp runs for this many instructions and up to four times more, as the seed decides.
const SHORTEST_TURN: u64 = 256;
/// A block that runs for so many may be waiting, in a way that we cannot tell, for one to start.
const PATIENCE: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Advanced,
    Lingered,
    Waited,
    Ended,
}

#[derive(Default)]
pub struct Block {
    common: Common,
    warps: Vec<Warp>,
    lingers_after: u64,
}

/// What a block's warps share.
#[derive(Default)]
pub struct Common {
    pub number: u64,
    pub index: [u64; 3],
    /// Its instructions so far, which is also its clock.
    pub instructions: u64,
    pub atomic_instructions: u64,
    pub atomic_lanes: u64,
    /// As words, so that it is aligned.
    pub(super) shared: Vec<u128>,
    pub(super) shared_size: usize,
    pub(super) arguments: Vec<u128>,
    pub(super) barriers: [Arrivals; BARRIERS],
    pub(super) live_warps: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arrivals {
    /// In whole warps, as the hardware counts.
    pub arrived: u64,
    /// `None` for all that have not exited.
    pub expected: Option<u64>,
    /// The true predicates and all of them, so far and when it last completed.
    pub votes: [u64; 2],
    pub outcome: [u64; 2],
    pub generation: u64,
}

thread_local! {
    /// A block that has ended, for the sake of its memory. It has no destructor, for exit handlers.
    static SPARE: RefCell<ManuallyDrop<Block>> = RefCell::default();
}

impl Common {
    pub(super) fn complete_barriers(&mut self) {
        for barrier in self.barriers.iter_mut().filter(|it| it.arrived > 0) {
            if barrier.arrived >= barrier.expected.unwrap_or(self.live_warps) {
                let (outcome, generation) = (barrier.votes, barrier.generation + 1);
                *barrier = Arrivals { outcome, generation, ..Arrivals::default() };
            }
        }
    }
}

/// SplitMix64.
fn random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

impl Block {
    pub fn start(dispatch: &Dispatch, number: u64) -> Result<Self, Box<Crash>> {
        let Self { common: Common { mut shared, .. }, mut warps, .. } = Self::spare();
        let (kernel, threads) = (&dispatch.kernel, dispatch.shape.lanes() as usize);
        let shared_size = match dispatch.shape.dynamic_shared {
            0 => kernel.static_shared as usize,
            dynamic => (kernel.first_dynamic - FIRST_SHARED) as usize + dynamic,
        };
        shared.clear();
        shared.resize(shared_size.div_ceil(16), 0);
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte));
        let [width, height, _] = dispatch.shape.grid.map(u64::from);
        let common = Common {
            number,
            index: [number % width, number / width % height, number / width / height],
            shared,
            shared_size,
            arguments: dispatch.arguments.chunks(16).map(word).collect(),
            live_warps: threads.div_ceil(LANES) as u64,
            ..Common::default()
        };
        warps.resize_with(threads.div_ceil(LANES), Warp::default);
        for (index, warp) in warps.iter_mut().enumerate() {
            let lanes = (threads - index * LANES).min(LANES);
            let place = || format!("  in kernel {}", kernel.name);
            warp.start(dispatch, index, u32::MAX >> (LANES - lanes))
                .map_err(|fault| Crash { fault: *fault, place: place() })?;
        }
        Ok(Self { common, warps, lingers_after: PATIENCE })
    }

    pub fn spare() -> Self {
        SPARE.with_borrow_mut(|spare| std::mem::take(&mut **spare))
    }

    pub fn recycle(self) {
        SPARE.with_borrow_mut(|spare| **spare = self);
    }

    /// Gives each warp one turn.
    pub fn run(
        &mut self,
        dispatch: &Dispatch,
        seed: &mut u64,
        totals: &mut Totals,
    ) -> Result<Turn, Box<Crash>> {
        let Self { common, warps, .. } = self;
        let (before, count) = (common.instructions, warps.len());
        let (mut any_advanced, mut any_spins) = (false, false);
        let (late, early) = warps.split_at_mut(random(seed) as usize % count);
        for warp in early.iter_mut().chain(late) {
            let (start, length) =
                (common.instructions, SHORTEST_TURN + random(seed) % (4 * SHORTEST_TURN));
            match warp.run(dispatch, common, length) {
                Ok(Pause::Spinning) => any_spins = true,
                Ok(Pause::Blocked) => any_advanced |= common.instructions != start,
                Ok(Pause::Interrupted) => any_advanced = true,
                Err(fault) => return Err(warp.crash(*fault, dispatch, common)),
            }
        }
        totals.instructions += common.instructions - before;
        totals.atomic_instructions += std::mem::take(&mut common.atomic_instructions);
        totals.atomic_lanes += std::mem::take(&mut common.atomic_lanes);
        Ok(match (any_advanced, any_spins) {
            _ if common.live_warps == 0 => Turn::Ended,
            _ if common.instructions > self.lingers_after => {
                self.lingers_after *= 2;
                Turn::Lingered
            }
            (true, _) => Turn::Advanced,
            (false, true) => Turn::Waited,
            (false, false) => {
                let stuck = warps.iter().filter_map(|warp| Some((warp, warp.why_stuck()?)));
                let (warp, (_, why)) = stuck.min_by_key(|(_, why)| why.0).expect("a warp is alive");
                return Err(warp.crash(Fault::Other(why), dispatch, common));
            }
        })
    }
}
