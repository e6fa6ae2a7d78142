//! Tells which write a variable's reader sees, for code that is not in SSA form.
//!
//! Phis go on the iterated dominance frontier of the writes (Cytron et al., 1991), and are made only
//! once something reads them.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;

use crate::{ByNode, Dominance, Graph, Node, Role, Value, ValueId};

pub struct Ssa<'a> {
    graph: &'a Graph,
    pub dominance: Dominance,
    frontiers: ByNode<Vec<Node>>,
}

/// One variable of a function.
pub struct Variable<'a> {
    ssa: &'a Ssa<'a>,
    last_writes: HashMap<Node, ValueId>,
    joins: HashSet<Node>,
    at_starts: HashMap<Node, Option<ValueId>>,
}

impl<'a> Ssa<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let dominance = Dominance::of(graph);
        let mut frontiers = graph.by_node(Vec::new());
        for join in graph.nodes().filter(|&node| graph.incoming(node).len() > 1) {
            let parent = dominance.above(join).next();
            for from in graph.predecessors(join).filter(|&it| dominance.is_reachable(it)) {
                let way_up = std::iter::once(from).chain(dominance.above(from));
                for node in way_up.take_while(|&it| Some(it) != parent) {
                    if frontiers[node].last() == Some(&join) {
                        break;
                    }
                    frontiers[node].push(join);
                }
            }
        }
        Self { graph, dominance, frontiers }
    }

    /// The `writes` of one node are in their order.
    pub fn variable(&self, writes: impl Iterator<Item = (Node, ValueId)>) -> Variable<'_> {
        let last_writes: HashMap<Node, ValueId> = writes.collect();
        let (mut joins, mut pending) =
            (HashSet::new(), Vec::from_iter(last_writes.keys().copied()));
        while let Some(node) = pending.pop() {
            pending.extend(self.frontiers[node].iter().filter(|&&join| joins.insert(join)));
        }
        Variable { ssa: self, last_writes, joins, at_starts: HashMap::new() }
    }
}

impl Variable<'_> {
    /// `None` if it has not been written yet. Any phis that it takes are added to `values`.
    pub fn at_start(
        &mut self,
        node: Node,
        values: &mut IndexVec<ValueId, Value>,
    ) -> Option<ValueId> {
        let mut incomplete = Vec::new();
        let found = self.find(node, values, &mut incomplete);
        while let Some(phi) = incomplete.pop() {
            for from in self.ssa.graph.predecessors(values[phi].node) {
                let written = self.last_writes.get(&from).copied();
                let operand = written.or_else(|| self.find(from, values, &mut incomplete));
                values[phi].operands.extend(operand);
            }
        }
        found
    }

    fn find(
        &mut self,
        node: Node,
        values: &mut IndexVec<ValueId, Value>,
        incomplete: &mut Vec<ValueId>,
    ) -> Option<ValueId> {
        for above in std::iter::once(node).chain(self.ssa.dominance.above(node)) {
            let found =
                if let Some(&written) = self.last_writes.get(&above).filter(|_| above != node) {
                    Some(written)
                } else if let Some(&known) = self.at_starts.get(&above) {
                    known
                } else if self.joins.contains(&above) {
                    let phi = values.push(Value {
                        node: above,
                        operands: Vec::new(),
                        role: Role::Phi,
                        varies: false,
                    });
                    incomplete.push(phi);
                    self.at_starts.insert(above, Some(phi));
                    Some(phi)
                } else {
                    continue;
                };
            self.at_starts.insert(node, found);
            return found;
        }
        None
    }
}
