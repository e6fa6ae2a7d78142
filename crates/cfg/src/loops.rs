//! The nesting of a graph's cycles, irreducible ones included.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Dominance, Graph};

#[derive(Debug)]
pub struct Loop {
    pub header: usize,
    /// Entered only through its header. Then no node of its own runs twice without the header.
    pub reducible: bool,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The nodes outside the loop that an edge from inside reaches.
    pub exits: Vec<usize>,
}

#[derive(Debug)]
pub struct Loops {
    /// A loop comes before those inside it.
    pub all: Vec<Loop>,
    /// For each node, the innermost loop that holds it.
    pub innermost: Vec<Option<usize>>,
}

impl Graph {
    /// For each node, whether it can run more than once.
    pub fn in_loops(&self) -> Vec<bool> {
        let mut in_loops = vec![false; self.outside()];
        for node in cycles(self, &(0..self.outside()).collect::<Vec<_>>()).into_iter().flatten() {
            in_loops[node] = true;
        }
        in_loops
    }

    /// For each node that every finished round of an outermost loop passes once, that loop's header.
    pub(crate) fn in_every_round(&self) -> Vec<Option<usize>> {
        let (loops, dominance) = (Loops::of(self), Dominance::of(self));
        let header = |node: usize| {
            let Loop { header, reducible, parent, .. } = loops.all[loops.innermost[node]?];
            let mut latches = self
                .predecessors(header)
                .filter(|&from| from != self.outside() && dominance.dominates(header, from));
            let is_passed = latches.all(|latch| dominance.dominates(node, latch));
            (reducible && parent.is_none() && is_passed).then_some(header)
        };
        (0..self.outside()).map(header).collect()
    }
}

impl Loops {
    pub fn of(graph: &Graph) -> Self {
        let mut loops = Self { all: Vec::new(), innermost: vec![None; graph.outside() + 1] };
        let mut pending = vec![(None, (0..graph.outside()).collect::<Vec<_>>())];
        while let Some((parent, nodes)) = pending.pop() {
            for mut members in cycles(graph, &nodes) {
                let index = loops.add(graph, &members, parent);
                members.retain(|&node| node != loops.all[index].header);
                pending.push((Some(index), members));
            }
        }
        loops
    }

    /// The loops that hold a node, from the innermost outwards.
    pub fn around(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[node], |&inner| self.all[inner].parent)
    }

    fn add(&mut self, graph: &Graph, members: &[usize], parent: Option<usize>) -> usize {
        let index = self.all.len();
        for &node in members {
            self.innermost[node] = Some(index);
        }
        let is_outside = |node: &usize| self.innermost[*node] != Some(index);
        let mut entries =
            members.iter().filter(|&&node| graph.predecessors(node).any(|from| is_outside(&from)));
        let header = *entries.next().unwrap_or(&members[0]);
        let reducible = entries.next().is_none();
        let mut exits: Vec<usize> =
            members.iter().flat_map(|&node| graph.successors(node)).filter(is_outside).collect();
        exits.sort_unstable();
        exits.dedup();

        self.all.push(Loop { header, reducible, parent, children: Vec::new(), exits });
        if let Some(parent) = parent {
            self.all[parent].children.push(index);
        }
        index
    }
}

/// The strongly connected parts of `nodes` that hold a cycle, each sorted.
fn cycles(graph: &Graph, nodes: &[usize]) -> Vec<Vec<usize>> {
    let mut part = DiGraph::<usize, ()>::new();
    let index: HashMap<usize, NodeIndex> = nodes.iter().map(|&n| (n, part.add_node(n))).collect();
    for node in nodes {
        for &to in graph.successors(*node).filter_map(|to| index.get(&to)) {
            part.add_edge(index[node], to, ());
        }
    }
    let mut cycles: Vec<Vec<usize>> = kosaraju_scc(&part)
        .into_iter()
        .filter(|members| members.len() > 1 || part.contains_edge(members[0], members[0]))
        .map(|members| members.into_iter().map(|member| part[member]).collect())
        .collect();
    cycles.iter_mut().for_each(|members| members.sort_unstable());
    cycles.sort_unstable();
    cycles
}
