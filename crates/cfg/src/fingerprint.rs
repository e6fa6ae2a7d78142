//! Tells which lane counts are equal on every run, without running anything.
//!
//! Every count is a sum, with signs, of the counts of the edges outside a spanning tree. Giving
//! those edges random 128-bit numbers makes two counts equal exactly when their sums are the same.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::Wrapping;

use petgraph::unionfind::UnionFind;

use crate::{Arithmetic, Flow, Graph};

/// Adds and subtracts as the count that it stands for does.
pub type Fingerprint = Wrapping<u128>;

#[derive(Clone, Debug)]
pub struct Fingerprints {
    pub nodes: Vec<Fingerprint>,
    pub edges: Vec<Fingerprint>,
}

impl Fingerprints {
    pub fn of(graph: &Graph) -> Self {
        let mut flow = Flow::unknown(graph);
        let mut tree = UnionFind::new(graph.outside() + 1);
        for (index, edge) in graph.edges().iter().enumerate() {
            if !tree.union(edge.from, edge.to) {
                flow.edges[index] = Some(Self::independent(("edge", index)));
            }
        }
        flow.solve(graph, &mut Modular);
        let solved = |counts: Vec<Option<Fingerprint>>| {
            counts.into_iter().collect::<Option<_>>().expect("a spanning tree's counts follow")
        };
        Self { nodes: solved(flow.nodes), edges: solved(flow.edges) }
    }

    /// The fingerprint of a count that no other determines. Equal names give equal results.
    pub fn independent(name: impl Hash) -> Fingerprint {
        let half = |which: u8| {
            let mut hasher = DefaultHasher::new();
            (which, &name).hash(&mut hasher);
            u128::from(hasher.finish())
        };
        Wrapping(half(0) << 64 | half(1))
    }
}

struct Modular;

impl Arithmetic for Modular {
    type Value = Fingerprint;

    fn zero(&mut self) -> Fingerprint {
        Wrapping(0)
    }

    fn add(&mut self, left: Fingerprint, right: Fingerprint) -> Fingerprint {
        left + right
    }

    fn subtract(&mut self, left: Fingerprint, right: Fingerprint) -> Fingerprint {
        left - right
    }
}
