//! The loop nesting forest, irreducible loops included, as Steensgaard (1993) builds it: the
//! strongly connected parts of the graph, and then those of each part without its header.

use std::collections::{HashMap, HashSet};

use index_vec::{IndexVec, define_index_type};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{ByNode, Dominance, Graph, Node, PostDominance};

define_index_type! {
    pub struct LoopId = u32;
}

#[derive(Debug)]
pub struct Loop {
    pub header: Node,
    /// Entered only through its header. Then no node of its own runs twice without the header.
    pub reducible: bool,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
    /// The nodes inside it that lead back to the header.
    pub latches: Vec<Node>,
    /// The nodes outside the loop that an edge from inside reaches.
    pub exits: Vec<Node>,
}

#[derive(Debug)]
pub struct Loops {
    /// A loop comes before those inside it.
    pub all: IndexVec<LoopId, Loop>,
    pub innermost: ByNode<Option<LoopId>>,
}

impl Graph {
    /// Whether a node can run more than once.
    pub fn in_loops(&self) -> ByNode<bool> {
        let mut in_loops = self.by_node(false);
        for node in cycles(self, &self.nodes().collect::<Vec<_>>()).into_iter().flatten() {
            in_loops[node] = true;
        }
        in_loops
    }
}

impl Loops {
    pub fn of(graph: &Graph) -> Self {
        let mut loops = Self { all: IndexVec::new(), innermost: graph.by_node(None) };
        let mut pending = vec![(None, graph.nodes().collect::<Vec<_>>())];
        while let Some((parent, nodes)) = pending.pop() {
            for mut members in cycles(graph, &nodes) {
                let id = loops.add(graph, &members, parent);
                members.retain(|&node| node != loops.all[id].header);
                pending.push((Some(id), members));
            }
        }
        loops
    }

    /// The loops that hold a node, from the innermost outwards.
    pub fn around(&self, node: Node) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[node], |&inner| self.all[inner].parent)
    }

    pub fn holds(&self, id: LoopId, node: Node) -> bool {
        self.around(node).any(|around| around == id)
    }

    /// Whether each finished iteration of the node's innermost loop passes it exactly once.
    pub fn is_in_every_iteration(&self, node: Node, dominance: &Dominance) -> bool {
        self.innermost[node].map(|id| &self.all[id]).is_some_and(|own| {
            own.reducible && own.latches.iter().all(|&latch| dominance.dominates(node, latch))
        })
    }

    /// The first node after a loop that all its lanes come to, before any can enter it again. It
    /// is in the same loops as the loop itself, and is no header.
    pub fn end(
        &self,
        id: LoopId,
        graph: &Graph,
        post_dominance: &PostDominance,
        is_allowed: impl Fn(Node) -> bool,
    ) -> Option<Node> {
        let Loop { header, parent, ref exits, .. } = self.all[id];
        let end = post_dominance
            .after(header)
            .find(|&it| self.innermost[it] == parent && is_allowed(it))?;
        let Some(outer) = parent.map(|parent| &self.all[parent]) else { return Some(end) };
        let (mut seen, mut pending) = (HashSet::from([end]), exits.clone());
        while let Some(node) = pending.pop() {
            if node == outer.header || !outer.reducible {
                return None;
            }
            if seen.insert(node) {
                pending.extend(graph.successors(node));
            }
        }
        Some(end)
    }

    fn add(&mut self, graph: &Graph, members: &[Node], parent: Option<LoopId>) -> LoopId {
        let id = self.all.next_idx();
        for &node in members {
            self.innermost[node] = Some(id);
        }
        let is_outside = |node: &Node| self.innermost[*node] != Some(id);
        let mut entries =
            members.iter().filter(|&&node| graph.predecessors(node).any(|from| is_outside(&from)));
        let header = *entries.next().unwrap_or(&members[0]);
        let reducible = entries.next().is_none();
        let latches = graph.predecessors(header).filter(|from| !is_outside(from)).collect();
        let mut exits: Vec<Node> =
            members.iter().flat_map(|&node| graph.successors(node)).filter(is_outside).collect();
        exits.sort_unstable();
        exits.dedup();

        self.all.push(Loop { header, reducible, parent, children: Vec::new(), latches, exits });
        if let Some(parent) = parent {
            self.all[parent].children.push(id);
        }
        id
    }
}

/// The strongly connected parts of `nodes` that hold a cycle, each sorted.
fn cycles(graph: &Graph, nodes: &[Node]) -> Vec<Vec<Node>> {
    let mut part = DiGraph::<Node, ()>::new();
    let index: HashMap<Node, NodeIndex> = nodes.iter().map(|&n| (n, part.add_node(n))).collect();
    for node in nodes {
        for &to in graph.successors(*node).filter_map(|to| index.get(&to)) {
            part.add_edge(index[node], to, ());
        }
    }
    let mut cycles: Vec<Vec<Node>> = kosaraju_scc(&part)
        .into_iter()
        .filter(|members| members.len() > 1 || part.contains_edge(members[0], members[0]))
        .map(|members| members.into_iter().map(|member| part[member]).collect())
        .collect();
    cycles.iter_mut().for_each(|members| members.sort_unstable());
    cycles.sort_unstable();
    cycles
}
