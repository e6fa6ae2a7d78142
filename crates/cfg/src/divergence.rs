//! What follows for a wave from its divergent branches.
//!
//! Assumes a reducible graph, and that lanes reconverge at a branch's immediate post-dominator. The
//! terms are those of Coutinho et al., "Divergence Analysis and Optimizations" (PACT 2011).

use index_vec::{IndexVec, index_vec};

use crate::{ByNode, Dominance, Graph, LoopId, Loops, Node, PostDominance};

/// Time and memory can grow with the square of this.
const MOST_NODES: usize = 4096;

pub struct Divergence<'a> {
    graph: &'a Graph,
    loops: Loops,
    post_dominance: PostDominance,
    ranks: ByNode<usize>,
    controllers: ByNode<Vec<Node>>,
    is_divergent: ByNode<bool>,
    /// Whether lanes can leave a loop in different iterations.
    is_uneven: IndexVec<LoopId, bool>,
}

impl<'a> Divergence<'a> {
    /// No branch is divergent yet. `None` for a graph that is irreducible or very large.
    pub fn of(graph: &'a Graph) -> Option<Self> {
        let loops = (graph.nodes().len() <= MOST_NODES).then(|| Loops::of(graph))?;
        loops.all.iter().all(|current| current.reducible).then(|| Self {
            graph,
            post_dominance: PostDominance::of(graph),
            ranks: graph.ranks(),
            controllers: graph.by_node(Vec::new()),
            is_divergent: graph.by_node(false),
            is_uneven: index_vec![false; loops.all.len()],
            loops,
        })
    }

    /// Notes that lanes can part at the end of `branch`. Returns its joins: the nodes at which they
    /// may then arrive together from different predecessors.
    pub fn diverge(&mut self, branch: Node) -> Vec<Node> {
        let is_reachable = self.ranks[branch] != usize::MAX;
        if std::mem::replace(&mut self.is_divergent[branch], true) || !is_reachable {
            return Vec::new();
        }
        let end = self.post_dominance.after(branch).next();
        let mut region = Vec::new();
        let mut pending: Vec<Node> = self.graph.successors(branch).collect();
        while let Some(node) = pending.pop() {
            if Some(node) != end && !self.is_controlled(node, branch) {
                self.controllers[node].push(branch);
                region.push(node);
                pending.extend(self.graph.successors(node));
            }
        }
        region.extend(end);
        region.sort_unstable_by_key(|&node| self.ranks[node]);

        let mut joins = self.joins_ahead(branch, &region);
        for id in self.loops.around(branch) {
            let header = self.loops.all[id].header;
            let goes_round = self.is_controlled(header, branch);
            if self.loops.all[id].latches.len() > 1 && (goes_round || Some(header) == end) {
                joins.push(header);
            }
            if goes_round {
                self.is_uneven[id] = true;
                joins.extend(region.iter().filter(|&&node| !self.loops.holds(id, node)));
            }
        }
        joins
    }

    /// Those of the sorted `region` that two of the branch's ways reach without closing a loop.
    fn joins_ahead(&self, branch: Node, region: &[Node]) -> Vec<Node> {
        let mut ways = self.graph.by_node(None);
        let mut joins = Vec::new();
        for &node in region.iter().filter(|&&node| self.ranks[node] > self.ranks[branch]) {
            let way_from = |from: Node| if from == branch { Some(node) } else { ways[from] };
            let mut arriving = self.graph.predecessors(node).filter_map(way_from);
            let first = arriving.next();
            let is_join = arriving.any(|way| Some(way) != first);
            ways[node] = if is_join { Some(node) } else { first };
            joins.extend(is_join.then_some(node));
        }
        joins
    }

    /// For the branch that [`Divergence::diverge`] noted last.
    fn is_controlled(&self, node: Node, branch: Node) -> bool {
        self.controllers[node].last() == Some(&branch)
    }

    pub fn is_divergent(&self, branch: Node) -> bool {
        self.is_divergent[branch]
    }

    /// The divergent branches whose other lanes may be elsewhere while some run `node`.
    pub fn controllers(&self, node: Node) -> &[Node] {
        &self.controllers[node]
    }

    /// Whether lanes in `used` may hold a value of `defined` from different iterations of a loop.
    pub fn mixes_iterations(&self, defined: Node, used: Node) -> bool {
        self.loops.around(defined).any(|it| self.is_uneven[it] && !self.loops.holds(it, used))
    }

    /// Finds the nodes in loops whose visits are *nested*: each has only lanes that the visit before
    /// had too. The visits of all nodes with one result are nested among each other.
    ///
    /// `source` gives the node that computes a branch's condition.
    pub fn nested_visits(
        &self,
        dominance: &Dominance,
        source: impl Fn(Node) -> Option<Node>,
    ) -> ByNode<Option<Node>> {
        let family = |node: Node| {
            let outermost = self.loops.around(node).last()?;
            let is_inside = |&it: &Node| self.loops.holds(outermost, it);
            let mut family = self.loops.all[outermost].header;
            for branch in self.controllers[node].iter().copied().filter(is_inside) {
                let staying = || self.graph.successors(branch).filter(is_inside);
                if staying().count() == 1 {
                    continue;
                }
                // Under a condition from before the loop, an arm always gets the same lanes.
                source(branch).filter(|source| !is_inside(source))?;
                let is_arm = |&arm: &Node| self.graph.incoming(arm).len() == 1;
                let arm = staying().filter(is_arm).find(|&arm| dominance.dominates(arm, node))?;
                family = std::cmp::max_by_key(family, arm, |&it| self.ranks[it]);
            }
            Some(family)
        };
        self.graph.nodes().map(family).collect()
    }

    /// For each node, its farthest dominator whose last visit had exactly the same lanes. That may
    /// be the node itself.
    pub fn same_lanes(&self, dominance: &Dominance) -> ByNode<Node> {
        let mut farthest: ByNode<Node> = self.graph.nodes().collect();
        for node in self.graph.reverse_postorder() {
            let is_around = |&above: &Node| {
                self.loops.innermost[above].is_none_or(|own| self.loops.holds(own, node))
            };
            let Some(above) = dominance.above(node).find(is_around) else { continue };
            let lies_between = |&branch: &Node| {
                let mut inner =
                    self.loops.around(node).take_while(|&it| !self.loops.holds(it, above));
                dominance.dominates(above, branch)
                    && (self.ranks[branch] < self.ranks[node]
                        || inner.any(|it| self.loops.holds(it, branch)))
            };
            let (own, others) = (&self.controllers[node], &self.controllers[above]);
            if own.len() >= others.len() && !own.iter().any(lies_between) {
                farthest[node] = farthest[above];
            }
        }
        farthest
    }
}
