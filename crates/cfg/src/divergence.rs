//! What follows for a wave from the branches at which its lanes can part.
//!
//! Lanes count as together again at the first node that every way from their branch passes.

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Dominance, Graph, Loops};

/// Time and memory can grow with the square of this.
const MOST_NODES: usize = 2048;

pub struct Divergence<'a> {
    graph: &'a Graph,
    loops: Loops,
    post_dominators: Dominators<NodeIndex>,
    /// For each node, its place in reverse postorder.
    ranks: Vec<usize>,
    /// For each node, the parting branches whose lanes can still be apart there.
    controllers: Vec<Vec<usize>>,
    has_parted: Vec<bool>,
    /// For each loop, whether lanes can leave it in different rounds.
    is_uneven: Vec<bool>,
}

impl<'a> Divergence<'a> {
    /// No branch parts lanes yet. `None` for a graph that is irreducible or very large.
    pub fn of(graph: &'a Graph) -> Option<Self> {
        let outside = graph.outside();
        let loops = (outside <= MOST_NODES).then(|| Loops::of(graph))?;
        if loops.all.iter().any(|current| !current.reducible) {
            return None;
        }
        let backward = graph.edges().iter().map(|edge| (edge.to as u32, edge.from as u32));
        let backward = DiGraph::<(), ()>::from_edges(backward);
        let mut ranks = vec![usize::MAX; outside + 1];
        for (rank, node) in graph.reverse_postorder().into_iter().enumerate() {
            ranks[node] = rank;
        }
        Some(Self {
            graph,
            post_dominators: simple_fast(&backward, NodeIndex::new(outside)),
            ranks,
            controllers: vec![Vec::new(); outside],
            has_parted: vec![false; outside],
            is_uneven: vec![false; loops.all.len()],
            loops,
        })
    }

    /// Notes that lanes can part at the end of `branch`. Returns the nodes at which they may then
    /// arrive together from different predecessors.
    pub fn part(&mut self, branch: usize) -> Vec<usize> {
        let is_reachable = self.ranks[branch] != usize::MAX;
        if std::mem::replace(&mut self.has_parted[branch], true) || !is_reachable {
            return Vec::new();
        }
        let end = self.post_dominators.immediate_dominator(NodeIndex::new(branch));
        let end = end.map_or(self.graph.outside(), NodeIndex::index);
        let mut region = Vec::new();
        let mut pending: Vec<usize> = self.graph.successors(branch).collect();
        while let Some(node) = pending.pop() {
            if node != end && !self.is_controlled(node, branch) {
                self.controllers[node].push(branch);
                region.push(node);
                pending.extend(self.graph.successors(node));
            }
        }
        region.extend((end != self.graph.outside()).then_some(end));
        region.sort_unstable_by_key(|&node| self.ranks[node]);

        let mut joins = self.joins_ahead(branch, &region);
        for current in self.loops.around(branch).collect::<Vec<_>>() {
            let header = self.loops.all[current].header;
            let goes_round = self.is_controlled(header, branch);
            let latches = self.graph.predecessors(header).filter(|&it| self.holds(current, it));
            if latches.count() > 1 && (goes_round || header == end) {
                joins.push(header);
            }
            if goes_round {
                self.is_uneven[current] = true;
                let is_after = |node: &&usize| **node != header && !self.holds(current, **node);
                joins.extend(region.iter().filter(is_after));
            }
        }
        joins
    }

    /// Those of the sorted `region` that two of the branch's ways reach without closing a loop.
    fn joins_ahead(&self, branch: usize, region: &[usize]) -> Vec<usize> {
        let mut ways = vec![None; self.graph.outside() + 1];
        let mut joins = Vec::new();
        for &node in region.iter().filter(|&&node| self.ranks[node] > self.ranks[branch]) {
            let way_from = |from: usize| if from == branch { Some(node) } else { ways[from] };
            let mut arriving = self.graph.predecessors(node).filter_map(way_from);
            let first = arriving.next();
            let is_join = arriving.any(|way| Some(way) != first);
            ways[node] = if is_join { Some(node) } else { first };
            joins.extend(is_join.then_some(node));
        }
        joins
    }

    /// For the branch that [`Divergence::part`] noted last.
    fn is_controlled(&self, node: usize, branch: usize) -> bool {
        self.controllers[node].last() == Some(&branch)
    }

    fn holds(&self, current: usize, node: usize) -> bool {
        self.loops.around(node).any(|around| around == current)
    }

    pub fn loops(&self) -> &Loops {
        &self.loops
    }

    pub fn has_parted(&self, branch: usize) -> bool {
        self.has_parted[branch]
    }

    /// The branches whose other lanes may be elsewhere while some run `node`.
    pub fn controllers(&self, node: usize) -> &[usize] {
        &self.controllers[node]
    }

    /// Whether lanes in `used` may hold a value of `defined` from different rounds of a loop.
    pub fn mixes_rounds(&self, defined: usize, used: usize) -> bool {
        self.loops.around(defined).any(|it| self.is_uneven[it] && !self.holds(it, used))
    }

    /// Finds the nodes in loops whose every visit has only lanes that the visit before had too.
    /// Each gets a number, and the same holds for the visits of all nodes with one number.
    ///
    /// `source` gives the node that computes a branch's condition.
    pub fn dwindling(&self, source: impl Fn(usize) -> Option<usize>) -> Vec<Option<usize>> {
        let dominance = Dominance::of(self.graph);
        let number = |node: usize| {
            let outermost = self.loops.around(node).last()?;
            let mut number = self.loops.all[outermost].header;
            for &branch in self.controllers[node].iter().filter(|&&it| self.holds(outermost, it)) {
                let staying =
                    || self.graph.successors(branch).filter(|&it| self.holds(outermost, it));
                if staying().count() == 1 {
                    continue;
                }
                // Under a condition from before the loop, an arm always gets the same lanes.
                source(branch).filter(|&source| !self.holds(outermost, source))?;
                let is_arm = |&arm: &usize| self.graph.incoming(arm).len() == 1;
                let arm = staying().filter(is_arm).find(|&arm| dominance.dominates(arm, node))?;
                number = std::cmp::max_by_key(number, arm, |&it| self.ranks[it]);
            }
            Some(number)
        };
        (0..self.graph.outside()).map(number).collect()
    }

    /// A node outside the loop of `node`, at whose end the wave has the lanes that it has in `node`.
    /// `may_leave` says which loops the search may come out of.
    pub fn same_lanes_before_loop(
        &self,
        node: usize,
        may_leave: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let keeps_lanes = |&current: &usize| {
            may_leave(current) && !self.controllers[node].iter().any(|&it| self.holds(current, it))
        };
        let before = |current: usize| {
            let ways_in = self.graph.predecessors(self.loops.all[current].header);
            match ways_in.filter(|&from| !self.holds(current, from)).collect::<Vec<_>>()[..] {
                [only] if only != self.graph.outside() && !self.has_parted[only] => Some(only),
                _ => None,
            }
        };
        // Lanes leave an uneven loop in different rounds, and meet only after it.
        let is_even = |&before: &usize| !self.mixes_rounds(before, node);
        self.loops.around(node).take_while(keeps_lanes).filter_map(before).filter(is_even).last()
    }
}
