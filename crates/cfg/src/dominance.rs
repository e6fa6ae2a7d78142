//! Which nodes every path from the entry must pass to reach another.

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::Graph;

/// For each node, its span in a walk of the dominator tree. Empty if it cannot be reached.
pub struct Dominance(Vec<Range<usize>>);

impl Dominance {
    pub fn of(graph: &Graph) -> Self {
        let edges = graph.edges().iter().map(|edge| (edge.from as u32, edge.to as u32));
        let dominators = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0));
        let order = graph.reverse_postorder();
        let parent = |node: usize| dominators.immediate_dominator(NodeIndex::new(node));

        let mut sizes = vec![1; graph.outside()];
        for &node in order.iter().rev() {
            if let Some(parent) = parent(node) {
                sizes[parent.index()] += sizes[node];
            }
        }
        let mut spans = vec![0..0; graph.outside()];
        let mut next_child = vec![0; graph.outside()];
        for node in order {
            let start = parent(node).map_or(0, |parent| {
                next_child[parent.index()] += sizes[node];
                next_child[parent.index()] - sizes[node]
            });
            spans[node] = start..start + sizes[node];
            next_child[node] = start + 1;
        }
        Self(spans)
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        !self.0[node].is_empty()
    }

    /// A node dominates itself, unless it cannot be reached.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        self.is_reachable(later) && self.0[earlier].contains(&self.0[later].start)
    }
}
