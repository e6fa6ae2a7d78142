//! What a back end is to add to a function.
//!
//! Each lane counts in registers of its own, which start at 0. A flush sums them over the wave, and
//! lane `i` then adds the `i`-th sum to memory, so that one instruction serves many counters.

use std::fmt;

use lanecount_cfg::{IndexVec, Node, define_index_type};

use crate::{BankPlace, Hardware, MarkerId, Summary};

/// The width of each field of a [`Format::Thirds`].
pub const THIRD_BITS: u32 = 10;
/// With one of these set, a field is half full, and its lane spills.
pub const HALF_FULL: u32 = 0x2008_0200;
/// From this many on, [`Step::AddTrips`] goes to memory.
pub const MANY_TRIPS: u32 = 64;

define_index_type! {
    pub struct Register = u32;
    DISPLAY_FORMAT = "r{}";
    DEBUG_FORMAT = "r{}";
    DEFAULT = Register::from_raw(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// 32 flags.
    Bits,
    /// Three fields, one for each of its [`Planes`].
    Thirds,
    /// One count of 64 bits.
    Wide,
    /// What a visit adds to a `Thirds`: 1 in the first field if the wave is full. Otherwise 1 in
    /// the second, and for the wave's first lane in the third too.
    Weight,
}

/// Three rows of slots: the lanes of full waves, the lanes of the others, and the number of those.
/// A wave that never diverges adds to the first alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planes {
    pub first: u32,
    pub stride: u32,
}

impl Planes {
    pub fn from_column(self, column: usize) -> Self {
        Self { first: self.first + column as u32, ..self }
    }

    pub fn slots(self) -> [u32; 3] {
        [0, 1, 2].map(|plane| self.first + plane * self.stride)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Start(Node),
    Marker(MarkerId),
    /// By its index among the summary's.
    Departure(usize),
}

impl Place {
    pub fn node(self, summary: &Summary) -> Node {
        match self {
            Self::Start(node) => node,
            Self::Marker(id) => summary.markers[id].node,
            Self::Departure(index) => summary.departures[index].node,
        }
    }
}

/// At a marker with a condition, the first three apply only to the lanes for which it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Set {
        register: Register,
        bit: u32,
    },
    Add {
        register: Register,
        amount: u32,
    },
    AddWeight {
        register: Register,
        weight: Register,
        times: u32,
    },
    /// Works out the weight of the active lanes, or of those for which the condition holds.
    Vote {
        weight: Register,
        by_condition: bool,
    },
    /// Adds a multiple of the marker's operand to a wide register.
    AddOperand {
        register: Register,
        times: u32,
    },
    /// Adds as many nested visits as `count` says, and clears that, or else as the marker's operand.
    AddTrips {
        register: Register,
        count: Option<Register>,
        trips: Trips,
        planes: Planes,
    },
    /// Adds one visit for each of the bits, and clears them.
    AddBits {
        register: Register,
        bits: Register,
    },
    /// If one of `tested` is [`HALF_FULL`], its lane adds all of `spilled` to memory alone, and
    /// clears them. Other lanes may do so too.
    Guard {
        tested: Vec<Register>,
        spilled: Vec<Register>,
        planes: Planes,
    },
    /// Waits for all of the wave's lanes that have not exited.
    Reconverge,
    Flush(Flush),
    /// Reads which hits are known to be in memory.
    LookAtHits,
    /// Sets the others. Register `i` belongs to slot `i`.
    FlushHits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// Only their sum is wanted, in this field.
    Lanes {
        third: u32,
    },
    /// All lanes that made any have made equally many, each with this weight.
    Even {
        weight: Register,
    },
    Uneven,
}

impl Step {
    /// Those that it names.
    pub fn registers(&self) -> Vec<Register> {
        match *self {
            Self::Set { register, .. }
            | Self::Add { register, .. }
            | Self::AddOperand { register, .. }
            | Self::Vote { weight: register, .. } => vec![register],
            Self::AddWeight { register, weight: other, .. }
            | Self::AddBits { register, bits: other } => {
                vec![register, other]
            }
            Self::AddTrips { register, count, trips, .. } => {
                let weight = if let Trips::Even { weight } = trips { Some(weight) } else { None };
                [Some(register), count, weight].into_iter().flatten().collect()
            }
            Self::Guard { ref spilled, .. } => spilled.clone(),
            Self::Flush(ref flush) => {
                flush.batches.iter().flat_map(Batch::registers).copied().collect()
            }
            Self::Reconverge | Self::LookAtHits | Self::FlushHits => Vec::new(),
        }
    }
}

/// Adds registers to memory, and clears them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flush {
    pub batches: Vec<Batch>,
    /// Whether it pays to ask first if the wave has counted anything.
    pub may_be_empty: bool,
    /// Nothing follows it but the end of the kernel.
    pub ends_thread: bool,
    /// The wave has reconverged, so no other lanes of it can be in this flush meanwhile.
    pub is_together: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Batch {
    /// Each flag was set in one visit at most. Those before `first_with_waves` add their lanes
    /// to the first plane, whatever the wave.
    Flags { register: Register, columns: u32, first_with_waves: u32, planes: Planes },
    /// At most [`Batch::MOST_COLUMNS`], one for each column. `fields` says how many each has that
    /// count lanes alone, or 0 if it is weighted.
    Thirds { registers: Vec<Register>, fields: Vec<u32>, planes: Planes },
    /// Their visits were nested: the wave made as many as its busiest lane, and was full in as many
    /// as its idlest. If none has waves, their sums may all go to the first plane.
    Wide { registers: Vec<Register>, has_waves: bool, planes: Planes },
}

impl Batch {
    pub const MOST_COLUMNS: usize = 8;

    pub fn registers(&self) -> &[Register] {
        match self {
            Self::Flags { register, .. } => std::slice::from_ref(register),
            Self::Thirds { registers, .. } | Self::Wide { registers, .. } => registers,
        }
    }

    pub fn planes(&self) -> Planes {
        let (Self::Flags { planes, .. } | Self::Thirds { planes, .. } | Self::Wide { planes, .. }) =
            self;
        *planes
    }
}

impl Hardware {
    /// One `redux` sums the flags of four neighbouring columns, each in a byte.
    pub fn bit_of_column(self, column: u32) -> u32 {
        if self.has_redux() { column / 4 + 8 * (column % 4) } else { column }
    }

    pub fn column_of_bit(self, bit: u32) -> u32 {
        if self.has_redux() { bit / 8 + 4 * (bit % 8) } else { bit }
    }
}

pub struct Plan {
    pub registers: IndexVec<Register, Format>,
    /// For each register, a node in no loop that comes before all its uses.
    pub births: IndexVec<Register, Node>,
    /// Those of one place are in their order.
    pub steps: Vec<(Place, Step)>,
    pub bank: BankPlace,
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (register, format) in self.registers.iter_enumerated() {
            writeln!(out, "{register}: {format:?}")?;
        }
        self.steps.iter().try_for_each(|(place, step)| match place {
            Place::Start(node) => writeln!(out, "{node}: {step:?}"),
            Place::Marker(marker) => writeln!(out, "{marker}: {step:?}"),
            Place::Departure(index) => writeln!(out, "departure{index}: {step:?}"),
        })
    }
}
