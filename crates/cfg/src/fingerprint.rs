//! Tells which lane counts are equal on every run, without running anything.
//!
//! Every count is a sum, with signs, of the counts of the edges outside a spanning tree. Giving
//! those edges random 128-bit numbers makes two counts equal exactly when their sums are the same.
//! This is Pritchard and Thurimella's sampling of the cycle space (2011).

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::Wrapping;

use index_vec::IndexVec;
use petgraph::unionfind::UnionFind;

use crate::{Arithmetic, ByNode, EdgeId, Flow, Graph};

/// Adds and subtracts as the count that it stands for does.
pub type Fingerprint = Wrapping<u128>;

#[derive(Clone, Debug)]
pub struct Fingerprints {
    pub nodes: ByNode<Fingerprint>,
    pub edges: IndexVec<EdgeId, Fingerprint>,
}

impl Fingerprints {
    pub fn of(graph: &Graph) -> Self {
        let mut flow = Flow::unknown(graph);
        let mut tree = UnionFind::new(graph.nodes().len() + 1);
        for (index, edge) in graph.edges().iter_enumerated() {
            if !tree.union(edge.from.index(), edge.to.index()) {
                flow.edges[index] = Some(Self::independent(("edge", index)));
            }
        }
        flow.solve(graph, &mut Modular);
        let solved = |count: Option<Fingerprint>| count.expect("a spanning tree's counts follow");
        Self {
            nodes: flow.nodes.into_iter().map(solved).collect(),
            edges: flow.edges.into_iter().map(solved).collect(),
        }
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
