//! From a control-flow graph: which counts follow from others, which counters live in which
//! registers, and when those are added to memory. Nothing here knows an instruction set.

mod alternatives;
mod divergence;
mod dominance;
mod fingerprint;
mod flow;
mod graph;
mod loops;
mod placement;
mod spanning;
mod uniformity;

pub use alternatives::Forward;
pub use divergence::Divergence;
pub use dominance::Dominance;
pub use fingerprint::{Fingerprint, Fingerprints};
pub use flow::{Arithmetic, Flow};
pub use graph::{Edge, Graph};
pub use loops::Loops;
pub use placement::{
    Batch, Field, Flush, Guard, Packing, Placement, Register, Slot, Sum, Tally, WIDE_SUM_LIMIT,
};
pub use spanning::{Costs, Probes};
pub use uniformity::{Role, Uniformity, Value};
