//! What the counting pass is told of an optimised function.

use lanecount_cfg::{Graph, IndexVec, Node, Value, ValueId, define_index_type};

define_index_type! {
    pub struct MarkerId = u32;
    DISPLAY_FORMAT = "marker{}";
}

/// A function in some instruction set.
pub trait Code {
    type Error;

    fn summary(&self) -> &Summary;

    /// Its data flow. The first values are the markers' amounts, in their order.
    fn values(&self) -> IndexVec<ValueId, Value>;

    /// Where a chosen node leads to code that only counts and returns, gives it a copy of that
    /// code, with a [`Leaving::Early`]. The summary is then of the new function.
    fn separate_exits(&mut self, is_chosen: &dyn Fn(Node) -> bool) -> Result<(), Self::Error>;
}

pub struct Summary {
    /// A node ends wherever a thread can.
    pub graph: Graph,
    pub is_kernel: bool,
    /// Those of a node are in their order.
    pub markers: IndexVec<MarkerId, Marker>,
    /// The nodes in which lanes may wait for each other.
    pub waits: Vec<Node>,
    pub departures: Vec<Departure>,
}

/// One copy of a site in the code.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub node: Node,
    /// Among all the unit's.
    pub site: u32,
    pub need: Need,
    pub amount: Amount,
    /// The lanes that count here are exactly those that go on to this successor of its node.
    pub leads_to: Option<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Need {
    Lanes,
    /// Also those that count while the wave is full, whichever others do. LLVM measures a select so.
    FullLanes,
    /// Also the waves and the full waves.
    Waves,
}

/// How many visits a lane makes by passing a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Amount {
    /// At most [`Amount::MOST_CONSTANT`].
    Constant(u32),
    /// One, if the operand has this truth value.
    When(Operand, bool),
    /// As many as the operand's 64 bits say, made in the iterations of a loop that has just ended.
    Trips(Operand),
}

impl Amount {
    pub const MOST_CONSTANT: u32 = u16::MAX as u32;
}

/// Markers have the same one only where the same wave has the same value at both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Departure {
    pub node: Node,
    pub leaving: Leaving,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    /// By a return that all lanes in the node take.
    Return,
    /// By any other instruction. Only the lanes that leave flush.
    Early,
    /// Perhaps, within a call. All lanes flush before it.
    InCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hardware {
    /// From sm_80 on, `redux` reduces over a wave in one instruction.
    Nvidia {
        has_redux: bool,
    },
    Amd,
}

impl Hardware {
    pub fn has_redux(self) -> bool {
        self == Self::Nvidia { has_redux: true }
    }
}
