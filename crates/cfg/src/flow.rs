//! Solves lane counts from those that are known: what enters a node leaves it.
//!
//! The edges outside a spanning tree are enough for that (Knuth and Stevenson, 1973).

use index_vec::{IndexVec, index_vec};

use crate::{ByNode, EdgeId, Graph, Node};

/// What counts are made of: numbers, or expressions to be evaluated after the run.
pub trait Arithmetic {
    type Value: Copy;

    fn zero(&mut self) -> Self::Value;
    fn add(&mut self, left: Self::Value, right: Self::Value) -> Self::Value;
    fn subtract(&mut self, left: Self::Value, right: Self::Value) -> Self::Value;
}

/// The counts of a graph's nodes and edges, as far as they are known.
#[derive(Clone, Debug)]
pub struct Flow<V> {
    pub nodes: ByNode<Option<V>>,
    pub edges: IndexVec<EdgeId, Option<V>>,
}

impl<V: Copy> Flow<V> {
    pub fn unknown(graph: &Graph) -> Self {
        Self { nodes: graph.by_node(None), edges: index_vec![None; graph.edges().len()] }
    }

    /// Fills in every count that follows, node by node, from the known ones.
    pub fn solve(&mut self, graph: &Graph, arithmetic: &mut impl Arithmetic<Value = V>) {
        // Counting each side's unknown edges keeps a huge switch linear.
        let mut unknown_in = graph.by_node(0_usize);
        let mut unknown_out = unknown_in.clone();
        for (edge, _) in graph.edges().iter().zip(&self.edges).filter(|(_, count)| count.is_none())
        {
            unknown_out[edge.from] += 1;
            unknown_in[edge.to] += 1;
        }

        let mut pending: Vec<Node> = self.nodes.indices().rev().collect();
        while let Some(node) = pending.pop() {
            let incoming = || graph.incoming(node).iter().copied();
            if self.nodes[node].is_none() && unknown_in[node] == 0 {
                self.nodes[node] = Some(self.sum(incoming(), arithmetic));
            } else if self.nodes[node].is_none() && unknown_out[node] == 0 {
                self.nodes[node] = Some(self.sum(graph.outgoing(node), arithmetic));
            }
            let Some(total) = self.nodes[node] else { continue };
            let solved = if unknown_in[node] == 1 {
                self.solve_last(incoming(), total, arithmetic)
            } else if unknown_out[node] == 1 {
                self.solve_last(graph.outgoing(node), total, arithmetic)
            } else {
                continue;
            };
            let edge = graph.edges()[solved];
            unknown_out[edge.from] -= 1;
            unknown_in[edge.to] -= 1;
            pending.extend([edge.from, edge.to]);
        }
    }

    fn sum(
        &self,
        edges: impl Iterator<Item = EdgeId>,
        arithmetic: &mut impl Arithmetic<Value = V>,
    ) -> V {
        let zero = arithmetic.zero();
        edges
            .filter_map(|edge| self.edges[edge])
            .fold(zero, |sum, count| arithmetic.add(sum, count))
    }

    /// Gives the one unknown edge of a side what the others leave of `total`, and returns it.
    fn solve_last(
        &mut self,
        mut side: impl Iterator<Item = EdgeId> + Clone,
        total: V,
        arithmetic: &mut impl Arithmetic<Value = V>,
    ) -> EdgeId {
        let known = self.sum(side.clone(), arithmetic);
        let last = side.find(|&edge| self.edges[edge].is_none()).expect("one edge is unknown");
        self.edges[last] = Some(arithmetic.subtract(total, known));
        last
    }
}
