//! Dominators and post-dominators, by the algorithm of Cooper, Harvey and Kennedy (2001).

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{ByNode, Edge, Graph, Node};

/// Which nodes every path from the entry must pass to reach another.
pub struct Dominance {
    parents: ByNode<Option<Node>>,
    /// In a walk of the dominator tree. Empty for a node that cannot be reached.
    spans: ByNode<Range<usize>>,
}

/// Which nodes every path from another must pass to leave the function.
pub struct PostDominance(ByNode<Option<Node>>);

fn immediate(graph: &Graph, root: Node, ends: impl Fn(&Edge) -> [Node; 2]) -> ByNode<Option<Node>> {
    let edges = graph.edges().iter().map(ends).map(|[from, to]| (from.raw(), to.raw()));
    let tree = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::from(root.raw()));
    let parent = |node: Node| tree.immediate_dominator(NodeIndex::from(node.raw()));
    let own =
        |parent: NodeIndex| Some(Node::new(parent.index())).filter(|&it| it != graph.outside());
    graph.nodes().map(|node| parent(node).and_then(own)).chain([None]).collect()
}

impl Dominance {
    pub fn of(graph: &Graph) -> Self {
        let parents = immediate(graph, Node::ENTRY, |edge| [edge.from, edge.to]);
        let order = graph.reverse_postorder();
        let mut sizes = graph.by_node(1);
        for &node in order.iter().rev() {
            if let Some(parent) = parents[node] {
                sizes[parent] += sizes[node];
            }
        }
        let mut spans = graph.by_node(0..0);
        let mut next_child = graph.by_node(0);
        for node in order {
            let start = parents[node].map_or(0, |parent| {
                next_child[parent] += sizes[node];
                next_child[parent] - sizes[node]
            });
            spans[node] = start..start + sizes[node];
            next_child[node] = start + 1;
        }
        Self { parents, spans }
    }

    pub fn is_reachable(&self, node: Node) -> bool {
        !self.spans[node].is_empty()
    }

    /// A node dominates itself, unless it cannot be reached.
    pub fn dominates(&self, earlier: Node, later: Node) -> bool {
        self.is_reachable(later) && self.spans[earlier].contains(&self.spans[later].start)
    }

    /// The node's other dominators, from the nearest.
    pub fn above(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(self.parents[node], |&it| self.parents[it])
    }
}

impl PostDominance {
    pub fn of(graph: &Graph) -> Self {
        Self(immediate(graph, graph.outside(), |edge| [edge.to, edge.from]))
    }

    /// The node's other post-dominators in the function, from the nearest.
    pub fn after(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(self.0[node], |&it| self.0[it])
    }
}
