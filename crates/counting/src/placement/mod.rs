//! Counters in registers.
//!
//! A lane counts in as few bits as its count can need: one for a node outside every loop, eight or
//! sixteen inside a loop that is flushed before they fill, and 64 where that test would cost more
//! than it saves. A flush sums the registers over the wave, several fields at a time, and then lane
//! `i` adds the `i`-th sum to memory, so that one instruction serves up to 32 counters.

mod layout;
mod scopes;

use lanecount_cfg::Graph;
use lanecount_cfg::Loops;

/// A wide counter below this can be summed over 64 lanes in 32 bits. A lane with one that is not
/// adds its wide counters to memory alone.
pub const WIDE_SUM_LIMIT: u64 = 1 << 26;

/// Something to count: at most one for each lane each time that `node` runs.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub node: usize,
    /// Tallies with one key are wanted only as their total, so they may share a field.
    pub key: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub usize);

/// A 64-bit counter in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

/// Counting adds `1 << bit` to `register`, and the total ends up in `slot`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub register: Register,
    pub bit: u32,
    pub slot: Slot,
}

/// How a register is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// 32 fields of one bit.
    Flags,
    /// Four fields of eight bits.
    Bytes,
    /// Two fields of 16 bits, kept small enough for their sums over a wave to fit too.
    Halves,
    /// One field of 64 bits.
    Wide,
}

impl Packing {
    /// How many fields one 32-bit sum over the wave has room for, in equal shares from bit 0.
    pub fn fields_per_sum(self) -> u32 {
        match self {
            Self::Flags => 4,
            Self::Bytes | Self::Halves => 2,
            Self::Wide => 1,
        }
    }

    /// Keeps the fields that are summed together.
    pub fn mask(self) -> u32 {
        match self {
            Self::Flags => 0x0101_0101,
            Self::Bytes => 0x00ff_00ff,
            Self::Halves | Self::Wide => u32::MAX,
        }
    }
}

/// `(register >> shift) & packing.mask()`, summed over the wave, for the slots from `slot` on.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub register: Register,
    pub packing: Packing,
    pub shift: u32,
    pub slot: Slot,
}

/// Sums for at most 32 neighbouring slots: flags, then bytes and halves, then wide ones.
#[derive(Clone, Debug)]
pub struct Batch {
    pub sums: Vec<Sum>,
}

/// Adds registers to memory and clears them.
#[derive(Clone, Debug, Default)]
pub struct Flush {
    pub registers: Vec<Register>,
    pub batches: Vec<Batch>,
}

impl Flush {
    pub fn first_slot(&self) -> Slot {
        self.batches[0].sums[0].slot
    }

    pub fn wide_sums(&self) -> impl Iterator<Item = &Sum> {
        self.batches.iter().flat_map(|batch| &batch.sums).filter(|sum| sum.packing == Packing::Wide)
    }
}

/// Keeps a loop's fields from overflowing. At the start of `node`, a lane runs `flush` if any of
/// that flush's registers has one of [`Guard::full_bits`] set.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub node: usize,
    /// The lane adds its own halves to memory, which needs no vote in the loop. Otherwise the whole
    /// wave flushes its bytes as soon as one lane must.
    pub is_solitary: bool,
    /// An index into [`Placement::flushes`].
    pub flush: usize,
}

impl Guard {
    /// A half stays below 1024, and a byte below 256.
    pub fn full_bits(&self) -> u32 {
        if self.is_solitary { 0x0200_0200 } else { 0x8080_8080 }
    }
}

/// All registers start at 0.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub registers: Vec<Packing>,
    /// One for each tally.
    pub fields: Vec<Field>,
    pub slots: u32,
    pub flushes: Vec<Flush>,
    pub guards: Vec<Guard>,
    /// Pairs of a node and a flush to run at its start, before any guard.
    pub after_loops: Vec<(usize, usize)>,
    /// For each node, the flushes that a thread must run if it returns or ends there.
    pub on_leaving: Vec<Vec<usize>>,
}

impl Placement {
    /// Exact totals for every tally.
    pub fn counts(graph: &Graph, tallies: &[Tally]) -> Self {
        layout::place(&Loops::of(graph), tallies)
    }

    /// One bit for each key, which is set rather than added to. There is one flush, without
    /// batches: each register is or-ed into the slot of its own number.
    pub fn hits(graph: &Graph, tallies: &[Tally]) -> Self {
        let mut keys: Vec<usize> = tallies.iter().map(|tally| tally.key).collect();
        keys.sort_unstable();
        keys.dedup();
        let field = |tally: &Tally| {
            let index = keys.partition_point(|&key| key < tally.key);
            Field {
                register: Register(index / 32),
                bit: index as u32 % 32,
                slot: Slot(index as u32 / 32),
            }
        };
        let registers = keys.len().div_ceil(32);
        Self {
            registers: vec![Packing::Flags; registers],
            fields: tallies.iter().map(field).collect(),
            slots: registers as u32,
            flushes: vec![Flush {
                registers: (0..registers).map(Register).collect(),
                batches: Vec::new(),
            }],
            on_leaving: vec![vec![0]; graph.outside()],
            ..Self::default()
        }
    }
}
