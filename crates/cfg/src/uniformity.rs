//! Finds the values that all of a wave's lanes provably share, and the branches that they take
//! the same way. It starts from "all are uniform", and spreads what varies to a fixed point.

use std::collections::HashMap;

use index_vec::{IndexVec, define_index_type};

use crate::{ByNode, Divergence, Dominance, Graph, Node};

define_index_type! {
    pub struct ValueId = u32;
}

/// What one instruction computes or decides.
pub struct Value {
    pub node: Node,
    pub operands: Vec<ValueId>,
    pub role: Role,
    /// Whether it can differ between lanes even where its operands do not.
    pub varies: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// It depends on the way by which a lane entered its node.
    Phi,
    /// It chooses its node's successor.
    Branch,
}

pub struct Uniformity<'a> {
    pub divergence: Divergence<'a>,
    values: IndexVec<ValueId, Value>,
}

impl<'a> Uniformity<'a> {
    /// `values` is called only for a graph that [`Divergence::of`] takes.
    pub fn of(graph: &'a Graph, values: impl FnOnce() -> IndexVec<ValueId, Value>) -> Option<Self> {
        let mut divergence = Divergence::of(graph)?;
        let mut values = values();
        let mut is_join = graph.by_node(false);
        let mut divergent: Vec<Node> = graph.predecessors(graph.outside()).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for join in divergent.drain(..).flat_map(|branch| divergence.diverge(branch)) {
                is_join[join] = true;
            }
            for id in values.indices() {
                let Value { node, ref operands, role, varies } = values[id];
                let differs = |&it: &ValueId| {
                    values[it].varies || divergence.mixes_iterations(values[it].node, node)
                };
                let by_way = role == Role::Phi && is_join[node];
                let now_varies = varies || by_way || operands.iter().any(differs);
                if now_varies && role == Role::Branch && !divergence.is_divergent(node) {
                    divergent.push(node);
                }
                has_changed |= now_varies != varies || !divergent.is_empty();
                values[id].varies = now_varies;
            }
        }
        Some(Self { divergence, values })
    }

    pub fn is_uniform(&self, value: ValueId) -> bool {
        !self.values[value].varies
    }

    /// As [`Divergence::nested_visits`].
    pub fn nested_visits(&self, dominance: &Dominance) -> ByNode<Option<Node>> {
        let source = |branch: &Value| match branch.operands[..] {
            [it] if branch.role == Role::Branch => Some((branch.node, self.values[it].node)),
            _ => None,
        };
        let sources: HashMap<Node, Node> = self.values.iter().filter_map(source).collect();
        self.divergence.nested_visits(dominance, |branch| sources.get(&branch).copied())
    }
}
