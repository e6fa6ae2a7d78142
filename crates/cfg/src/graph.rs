//! A function's control flow, closed so that as many lanes leave each node as enter it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
}

/// Nodes are numbered from the entry, 0. One more node, [`Graph::outside`], stands for the caller.
#[derive(Clone, Debug)]
pub struct Graph {
    edges: Vec<Edge>,
    /// For each node, where its edges start in `edges`.
    first_edge: Vec<usize>,
    incoming: Vec<Vec<usize>>,
}

impl Graph {
    /// `may_leave` names the nodes that have successors, but in which a thread can also end.
    pub fn new(successors: &[Vec<usize>], may_leave: impl Fn(usize) -> bool) -> Self {
        let leaves = |node: usize| successors[node].is_empty() || may_leave(node);
        let graph = Self::closed(successors, leaves);
        // Lanes that enter an endless loop would break the balance, so it gets exits too.
        let can_finish = graph.reaches([graph.outside()]);
        Self::closed(successors, |node| leaves(node) || !can_finish[node])
    }

    fn closed(successors: &[Vec<usize>], leaves: impl Fn(usize) -> bool) -> Self {
        let outside = successors.len();
        let mut edges = Vec::new();
        let mut first_edge = Vec::with_capacity(outside + 2);
        for (from, targets) in successors.iter().enumerate() {
            first_edge.push(edges.len());
            edges.extend(targets.iter().map(|&to| Edge { from, to }));
            edges.extend(leaves(from).then_some(Edge { from, to: outside }));
        }
        first_edge.extend([edges.len(), edges.len() + 1]);
        edges.push(Edge { from: outside, to: 0 });

        let mut incoming = vec![Vec::new(); outside + 1];
        for (index, edge) in edges.iter().enumerate() {
            incoming[edge.to].push(index);
        }
        Self { edges, first_edge, incoming }
    }

    /// For each node, whether a thread can get from it to one of `goals`.
    pub fn reaches(&self, goals: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reaches = vec![false; self.outside() + 1];
        let mut pending: Vec<usize> = goals.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reaches[node], true) {
                pending.extend(self.predecessors(node).filter(|&from| from != self.outside()));
            }
        }
        reaches
    }

    /// The caller's node, whose number is also the count of the function's own.
    pub fn outside(&self) -> usize {
        self.incoming.len() - 1
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// Indices into [`Graph::edges`]: the successors in the order given, then any exit.
    pub fn outgoing(&self, node: usize) -> Range<usize> {
        self.first_edge[node]..self.first_edge[node + 1]
    }

    pub fn incoming(&self, node: usize) -> &[usize] {
        &self.incoming[node]
    }

    pub fn predecessors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.incoming[node].iter().map(|&edge| self.edges[edge].from)
    }

    /// The nodes that can be reached, each before its successors except around a loop.
    pub fn reverse_postorder(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.outside());
        let mut seen = vec![false; self.outside()];
        seen[0] = true;
        let mut path = vec![(0, self.successors(0))];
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

    /// The successors within the function.
    pub fn successors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.edges[self.outgoing(node)]
            .iter()
            .map(|edge| edge.to)
            .filter(|&to| to != self.outside())
    }
}
