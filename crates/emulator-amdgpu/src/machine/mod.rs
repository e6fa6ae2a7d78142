//! Runs the waves of one launch.

mod dispatch;
pub mod lanes;
mod lanewise;
mod scheduler;
mod scratch;
mod value;
mod wave;

pub use dispatch::{COMPUTE_UNITS, Dispatch, MAX_GROUP_SIZE, Pointers, WAVES_PER_UNIT};
pub(crate) use lanewise::flush_denormal;
pub use scheduler::{Crash, Launch, Machine, Pause};
pub(crate) use scratch::Scratch;
pub(crate) use value::{Half, HalfBits, Kind, Operation, Output, Value};
pub(crate) use wave::Wave;

use crate::isa::Program;
use crate::memory::{Memory, Viewer};
use crate::trace::Totals;

// The windows of flat addresses, 4 GiB each, that lead to shared and to private memory.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// `Ok` goes on to the next instruction.
pub type Step = Result<(), Stop>;

/// Why a wave goes back to the scheduler.
pub enum Stop {
    Yield,
    /// Waits for something that another wave or the host must do.
    Sleep,
    /// Calls for the host's attention.
    Interrupt,
    Barrier,
    /// Waits until this many waves have done so.
    GridBarrier(u32),
    End,
    Fault(Box<Fault>),
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("unsupported instruction")]
    Unsupported,
    #[error("trap (from an assertion, an abort or unreachable code)")]
    Trap,
    #[error("memory fault: lane {lane} accesses {size} bytes at {place}")]
    Memory { lane: usize, size: usize, place: String },
    #[error("jump to {0:#x}, where there is no instruction")]
    Jump(u64),
    #[error("deadlock: every wave waits at a barrier")]
    Deadlock,
}

impl From<Fault> for Stop {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

/// All that an instruction can reach outside its wave.
pub struct Bus<'a> {
    pub memory: &'a mut Memory,
    pub viewer: Viewer,
    /// The shared memory of each workgroup that is running, by [`Wave::slot`].
    pub shared: &'a mut [Vec<u8>],
    pub program: &'a Program,
    /// Where the image is loaded.
    pub base: u64,
    pub totals: Totals,
    random: u64,
}

impl Bus<'_> {
    /// A number below `bound`, from a linear congruential generator.
    fn random(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.random >> 32) * bound as u64) >> 32) as usize
    }

    /// Lets another wave run, one time in `period`.
    ///
    /// Every instruction that reads what other waves can write ends with this. That puts other
    /// waves between a load and its store, and lets the wave run that a spinning one waits for.
    pub fn sometimes_yield(&mut self, period: usize) -> Step {
        if self.random(period) == 0 { Err(Stop::Yield) } else { Ok(()) }
    }
}
