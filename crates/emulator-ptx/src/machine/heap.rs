//! The memory of the device's `malloc`. No address is used twice, so a use after `free` is caught.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lanecount_emulator_core::memory::{Block, Span};

pub const FIRST_ADDRESS: u64 = 1 << 55;
const ALIGNMENT: u64 = 256;

pub struct Heap(Mutex<State>);

struct State {
    blocks: BTreeMap<u64, Block>,
    next: u64,
    free_bytes: u64,
}

impl Heap {
    pub fn new(size: u64) -> Self {
        Self(Mutex::new(State { blocks: BTreeMap::new(), next: FIRST_ADDRESS, free_bytes: size }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn allocate(&self, size: u64) -> Option<u64> {
        let (mut state, size) = (self.state(), size.max(1));
        let left = state.free_bytes.checked_sub(size)?;
        let (address, block) = (state.next, Block::new(size as usize, 16)?);
        (state.next, state.free_bytes) =
            ((address + size + ALIGNMENT).next_multiple_of(ALIGNMENT), left);
        state.blocks.insert(address, block);
        Some(address)
    }

    /// Returns whether it was allocated.
    pub(crate) fn free(&self, address: u64) -> bool {
        let mut state = self.state();
        state.blocks.remove(&address).map(|block| state.free_bytes += block.size() as u64).is_some()
    }

    pub(super) fn span(&self, address: u64) -> Option<Span> {
        let state = self.state();
        let (&start, block) = state.blocks.range(..=address).next_back()?;
        Some(Span { start, size: block.size() as u64, host: block.address() })
    }
}
