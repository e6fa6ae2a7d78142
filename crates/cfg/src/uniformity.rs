//! Finds the branches that all of a wave's lanes provably take the same way.

use std::collections::HashMap;

use crate::{Divergence, Graph};

/// What one instruction computes or decides.
pub struct Value {
    pub node: usize,
    /// Indices of other values.
    pub operands: Vec<usize>,
    pub role: Role,
    /// Whether it can differ between lanes even where its operands do not.
    pub varies: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is computed on every way to each of its uses.
    Plain,
    /// It depends on the way by which a lane entered its node.
    Phi,
    /// A lane that passes it by keeps an older value.
    Assignment,
    /// It chooses its node's successor.
    Branch,
}

pub struct Uniformity<'a> {
    pub divergence: Divergence<'a>,
    /// For each node that ends in a branch, the node that computes its condition.
    sources: HashMap<usize, usize>,
}

impl<'a> Uniformity<'a> {
    /// `values` is called only for a graph that [`Divergence::of`] takes.
    pub fn of(graph: &'a Graph, values: impl FnOnce() -> Vec<Value>) -> Option<Self> {
        let mut divergence = Divergence::of(graph)?;
        let mut values = values();
        let mut is_join = vec![false; graph.outside()];
        let mut parting: Vec<usize> = graph.predecessors(graph.outside()).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for join in parting.drain(..).flat_map(|branch| divergence.part(branch)) {
                is_join[join] = true;
            }
            for index in 0..values.len() {
                let Value { node, ref operands, role, varies } = values[index];
                let differs = |&it: &usize| {
                    values[it].varies || divergence.mixes_rounds(values[it].node, node)
                };
                let by_way = match role {
                    Role::Phi => is_join[node],
                    Role::Assignment => !divergence.controllers(node).is_empty(),
                    Role::Plain | Role::Branch => false,
                };
                let now_varies = varies || by_way || operands.iter().any(differs);
                if now_varies && role == Role::Branch && !divergence.has_parted(node) {
                    parting.push(node);
                }
                has_changed |= now_varies != varies || !parting.is_empty();
                values[index].varies = now_varies;
            }
        }
        let branches = values.iter().filter(|value| value.role == Role::Branch);
        let source = |branch: &Value| match branch.operands[..] {
            [it] if values[it].role != Role::Assignment => Some((branch.node, values[it].node)),
            _ => None,
        };
        Some(Self { divergence, sources: branches.filter_map(source).collect() })
    }
}

impl Graph {
    /// As [`Divergence::dwindling`], which also holds for a node in every round of an outermost loop.
    pub fn dwindling(&self, uniformity: Option<&Uniformity>) -> Vec<Option<usize>> {
        let proven = uniformity.map(|it| it.divergence.dwindling(|b| it.sources.get(&b).copied()));
        let in_every_round = self.in_every_round().into_iter().enumerate();
        in_every_round.map(|(node, header)| header.or_else(|| proven.as_ref()?[node])).collect()
    }
}
