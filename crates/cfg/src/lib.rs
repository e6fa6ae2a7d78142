//! Control-flow graphs, and what can be known of them without knowing an instruction set.

mod alternatives;
mod divergence;
mod dominance;
mod fingerprint;
mod flow;
mod graph;
mod loops;
mod uniformity;

pub use alternatives::Forward;
pub use divergence::Divergence;
pub use dominance::Dominance;
pub use fingerprint::{Fingerprint, Fingerprints};
pub use flow::{Arithmetic, Flow};
pub use graph::{Edge, Graph};
pub use loops::{Loop, Loops};
pub use uniformity::{Role, Uniformity, Value};
