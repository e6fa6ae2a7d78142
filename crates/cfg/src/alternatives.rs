//! Tells the copies that an optimiser made of some code from the parts of one copy.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::{ByNode, Graph, Node};

/// A graph without the edges that close its loops.
pub struct Forward {
    /// For each node, its place in an order in which all these edges lead forward.
    place: ByNode<usize>,
    /// By place.
    successors: Vec<Vec<usize>>,
}

impl Forward {
    pub fn of(graph: &Graph) -> Self {
        let mut place = graph.by_node(0);
        let mut seen = graph.by_node(false);
        let mut unplaced = graph.nodes().len();
        for root in graph.nodes() {
            let mut path = Vec::new();
            let mut next = Some(root);
            while next.is_some() || !path.is_empty() {
                if let Some(node) = next.filter(|&node| !std::mem::replace(&mut seen[node], true)) {
                    path.push((node, graph.successors(node)));
                }
                next = path.last_mut().and_then(|(_, successors)| successors.next());
                if let Some((finished, _)) = path.pop_if(|_| next.is_none()) {
                    unplaced -= 1;
                    place[finished] = unplaced;
                }
            }
        }
        let mut successors = vec![Vec::new(); place.len()];
        for node in graph.nodes() {
            let from = place[node];
            successors[from]
                .extend(graph.successors(node).map(|to| place[to]).filter(|&to| to > from));
        }
        Self { place, successors }
    }

    /// Parts `nodes` into groups such that one pass through the code meets at most one group.
    pub fn alternatives(&self, nodes: &[Node]) -> Vec<Vec<Node>> {
        let places = || nodes.iter().map(|&node| self.place[node]);
        let Some((first, last)) = places().min().zip(places().max()) else { return Vec::new() };
        let onward = |from: usize| {
            self.successors[first + from].iter().filter(|&&to| to <= last).map(|to| to - first)
        };
        let mut leads_to_one = vec![false; last - first + 1];
        places().for_each(|place| leads_to_one[place - first] = true);
        let mut follows_one = leads_to_one.clone();
        for from in (0..leads_to_one.len()).rev() {
            leads_to_one[from] |= onward(from).any(|to| leads_to_one[to]);
        }
        let mut groups = UnionFind::new(leads_to_one.len());
        for from in 0..leads_to_one.len() {
            for to in onward(from).filter(|&to| leads_to_one[to]) {
                if follows_one[from] {
                    follows_one[to] = true;
                    groups.union(from, to);
                }
            }
        }
        let mut members = BTreeMap::<usize, Vec<Node>>::new();
        for (&node, place) in nodes.iter().zip(places()) {
            members.entry(groups.find(place - first)).or_default().push(node);
        }
        members.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arms_of_a_branch_in_a_loop_are_alternatives() {
        let successors = [vec![1], vec![2, 3], vec![4], vec![4], vec![1, 5], vec![]];
        let forward = Forward::of(&Graph::new(&successors, |_| false));
        assert_eq!(forward.alternatives(&[2, 3].map(Node::new)).len(), 2);
        assert_eq!(forward.alternatives(&[2, 3, 5].map(Node::new)), [[2, 3, 5]]);
        assert_eq!(forward.alternatives(&[0, 2, 3].map(Node::new)), [[0, 2, 3]]);
    }
}
