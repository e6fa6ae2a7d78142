//! A function's control flow, closed so that as many lanes leave each node as enter it.

use index_vec::{IndexVec, define_index_type, index_vec};

define_index_type! {
    /// A basic block, or a part of one.
    pub struct Node = u32;
    DISPLAY_FORMAT = "node{}";
}

define_index_type! {
    pub struct EdgeId = u32;
}

pub type ByNode<T> = IndexVec<Node, T>;

impl Node {
    pub const ENTRY: Self = Self::from_raw_unchecked(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
}

/// After the function's own nodes comes one more, [`Graph::outside`], which stands for the caller.
#[derive(Clone, Debug)]
pub struct Graph {
    edges: IndexVec<EdgeId, Edge>,
    /// Where each node's edges start in `edges`.
    first_edge: ByNode<usize>,
    incoming: ByNode<Vec<EdgeId>>,
}

impl Graph {
    /// `may_leave` names the nodes that have successors, but in which a thread can also end.
    pub fn new(successors: &[Vec<usize>], may_leave: impl Fn(Node) -> bool) -> Self {
        let leaves = |node: Node| successors[node.index()].is_empty() || may_leave(node);
        let graph = Self::closed(successors, leaves);
        // Lanes that enter an endless loop would break the balance, so it gets exits too.
        let can_finish = graph.reaches([graph.outside()]);
        Self::closed(successors, |node| leaves(node) || !can_finish[node])
    }

    fn closed(successors: &[Vec<usize>], leaves: impl Fn(Node) -> bool) -> Self {
        let outside = Node::new(successors.len());
        let mut edges = IndexVec::new();
        let mut first_edge = ByNode::with_capacity(successors.len() + 2);
        for targets in successors {
            let from = first_edge.push(edges.len());
            edges.extend(targets.iter().map(|&to| Edge { from, to: Node::new(to) }));
            edges.extend(leaves(from).then_some(Edge { from, to: outside }));
        }
        first_edge.extend([edges.len(), edges.len() + 1]);
        edges.push(Edge { from: outside, to: Node::ENTRY });

        let mut incoming = index_vec![Vec::new(); successors.len() + 1];
        for (id, edge) in edges.iter_enumerated() {
            incoming[edge.to].push(id);
        }
        Self { edges, first_edge, incoming }
    }

    /// The same nodes, with only the edges into those that `is_kept` names.
    pub fn towards(&self, is_kept: impl Fn(Node) -> bool) -> Self {
        let onward = |node| self.successors(node).filter(|&to| is_kept(to)).map(Node::index);
        Self::new(&self.nodes().map(|node| onward(node).collect()).collect::<Vec<_>>(), |_| false)
    }

    /// The function's own.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + use<> {
        (0..self.outside().index()).map(Node::new)
    }

    pub fn outside(&self) -> Node {
        self.incoming.last_idx()
    }

    /// With an entry for the caller's node too.
    pub fn by_node<T: Clone>(&self, value: T) -> ByNode<T> {
        index_vec![value; self.incoming.len()]
    }

    pub fn edges(&self) -> &IndexVec<EdgeId, Edge> {
        &self.edges
    }

    /// To the successors in the order given, then any exit.
    pub fn outgoing(&self, node: Node) -> impl ExactSizeIterator<Item = EdgeId> + Clone + use<> {
        (self.first_edge[node]..self.first_edge[node + 1]).map(EdgeId::new)
    }

    pub fn first_outgoing(&self, node: Node) -> EdgeId {
        EdgeId::new(self.first_edge[node])
    }

    pub fn incoming(&self, node: Node) -> &[EdgeId] {
        &self.incoming[node]
    }

    pub fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.incoming[node].iter().map(|&edge| self.edges[edge].from)
    }

    /// The successors within the function.
    pub fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.outgoing(node).map(|edge| self.edges[edge].to).filter(|&to| to != self.outside())
    }

    /// Whether a thread can get from a node to one of `goals`.
    pub fn reaches(&self, goals: impl IntoIterator<Item = Node>) -> ByNode<bool> {
        self.reaches_avoiding(goals, |_| false)
    }

    /// The same, by a path on which no node before the goal is avoided.
    pub fn reaches_avoiding(
        &self,
        goals: impl IntoIterator<Item = Node>,
        is_avoided: impl Fn(Node) -> bool,
    ) -> ByNode<bool> {
        let mut reaches = self.by_node(false);
        let mut pending: Vec<Node> = goals.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reaches[node], true) {
                let is_open = |&from: &Node| from != self.outside() && !is_avoided(from);
                pending.extend(self.predecessors(node).filter(is_open));
            }
        }
        reaches
    }

    /// The nodes that can be reached, each before its successors except around a loop.
    pub fn reverse_postorder(&self) -> Vec<Node> {
        let mut order = Vec::with_capacity(self.incoming.len());
        let mut seen = self.by_node(false);
        seen[Node::ENTRY] = true;
        let mut path = vec![(Node::ENTRY, self.successors(Node::ENTRY))];
        while let Some((node, successors)) = path.last_mut() {
            if let Some(next) = successors.find(|&next| !seen[next]) {
                seen[next] = true;
                path.push((next, self.successors(next)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
        order.reverse();
        order
    }

    /// Each node's place in reverse postorder. Those that cannot be reached come last.
    pub fn ranks(&self) -> ByNode<usize> {
        let mut ranks = self.by_node(usize::MAX);
        self.reverse_postorder().into_iter().enumerate().for_each(|(rank, it)| ranks[it] = rank);
        ranks
    }
}
