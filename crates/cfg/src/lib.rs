//! Control-flow graphs, and what can be known of them without knowing an instruction set.

mod alternatives;
mod divergence;
mod dominance;
mod fingerprint;
mod flow;
mod graph;
mod loops;
mod ssa;
mod uniformity;

pub use alternatives::Forward;
pub use divergence::Divergence;
pub use dominance::{Dominance, PostDominance};
pub use fingerprint::{Fingerprint, Fingerprints};
pub use flow::{Arithmetic, Flow};
pub use graph::{ByNode, Edge, EdgeId, Graph, Node};
pub use index_vec::{IndexVec, define_index_type, index_vec};
pub use loops::{Loop, LoopId, Loops};
pub use ssa::{Ssa, Variable};
pub use uniformity::{Role, Uniformity, Value, ValueId};
