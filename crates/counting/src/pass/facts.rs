//! What is known of the lanes at each group.

use lanecount_cfg::{ByNode, Dominance, LoopId, Loops, Node, PostDominance, Uniformity, ValueId};

use super::groups::{Group, Groups};
use crate::{Amount, Code, Hardware, Need, Summary};

pub struct Facts<'a> {
    pub summary: &'a Summary,
    pub hardware: Hardware,
    pub loops: Loops,
    pub dominance: Dominance,
    /// The departure at which the whole wave flushes.
    pub end: Option<usize>,
    post_dominance: PostDominance,
    /// Whether all lanes in a node flush there first.
    ends_together: ByNode<bool>,
    uniformity: Option<Uniformity<'a>>,
    anchors: ByNode<Node>,
    nested: Option<ByNode<Option<Node>>>,
}

/// Visits of groups with one family are nested among each other, so they can share a wide counter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Waves are not wanted.
    Lanes,
    /// All have the lanes of this node, which is in no loop.
    Fixed(Node),
    /// They lose lanes as a loop goes on.
    Shrinking(Node),
    /// It runs once, and its operand counts a loop's iterations.
    Alone(crate::MarkerId),
}

impl<'a> Facts<'a> {
    pub fn of(
        code: &'a impl Code,
        groups: &Groups,
        end: Option<usize>,
        hardware: Hardware,
    ) -> Self {
        let summary @ Summary { graph, departures, .. } = code.summary();
        let (loops, dominance) = (Loops::of(graph), Dominance::of(graph));
        let others = departures.iter().enumerate().filter(|&(index, _)| Some(index) != end);
        let leaves_apart = graph.reaches(others.map(|(_, departure)| departure.node));
        let ends_together: ByNode<bool> =
            leaves_apart.iter().map(|&it| end.is_some() && !it).collect();

        let may_vote = |Group { marker, .. }: &Group| match (marker.need, marker.amount) {
            (Need::Lanes, _) => false,
            (Need::FullLanes, _) | (_, Amount::Trips(_)) => true,
            _ => loops.innermost[marker.node].is_some() || !ends_together[marker.node],
        };
        let is_needed = groups.all.iter().any(may_vote);
        let uniformity = is_needed.then(|| Uniformity::of(graph, || code.values())).flatten();
        Self {
            summary,
            hardware,
            end,
            post_dominance: PostDominance::of(graph),
            ends_together,
            anchors: uniformity
                .as_ref()
                .map_or_else(|| graph.nodes().collect(), |it| it.divergence.same_lanes(&dominance)),
            nested: uniformity.as_ref().map(|it| it.nested_visits(&dominance)),
            uniformity,
            loops,
            dominance,
        }
    }

    pub fn loop_of(&self, group: &Group) -> Option<LoopId> {
        self.loops.innermost[group.bound]
    }

    pub fn ends_together(&self, group: &Group) -> bool {
        self.ends_together[group.marker.node]
    }

    /// Whether it is in an arm of a loop with a barrier. Whole waves mostly skip such an arm, as in a
    /// sum by halves, and the others then wait for whatever those still do.
    pub fn is_skipped(&self, group: &Group) -> bool {
        let node = group.marker.node;
        let has_wait = |own| self.summary.waits.iter().any(|&it| self.loops.innermost[it] == own);
        group.bound == node
            && self.loops.innermost[node].is_some()
            && !self.loops.is_in_every_iteration(node, &self.dominance)
            && has_wait(self.loops.innermost[node])
    }

    /// The node whose vote serves the group too. `None` if only a vote on its operand will do.
    pub fn anchor(&self, group: &Group) -> Option<Node> {
        let is_enough = group.marker.need == Need::FullLanes || self.is_uniform(group);
        is_enough.then(|| self.anchors[group.marker.node])
    }

    fn is_uniform(&self, group: &Group) -> bool {
        let amount = ValueId::new(group.id.index());
        matches!(group.marker.amount, Amount::Constant(_))
            || self.uniformity.as_ref().is_some_and(|it| it.is_uniform(amount))
    }

    /// `None` if the lanes' own counts do not tell the wave's.
    pub fn family(&self, group: &Group) -> Option<Family> {
        let node = group.marker.node;
        match (group.marker.need, self.anchor(group)) {
            (Need::Lanes, _) => Some(Family::Lanes),
            (Need::FullLanes, _) => None,
            _ if !self.ends_together(group) => None,
            (_, Some(anchor)) if self.loops.innermost[anchor].is_none() => {
                Some(Family::Fixed(anchor))
            }
            (_, Some(_)) => self.shrinking(node).map(Family::Shrinking),
            (_, None) => self.loops.innermost[node].is_none().then_some(Family::Alone(group.id)),
        }
    }

    fn shrinking(&self, node: Node) -> Option<Node> {
        let own = &self.loops.all[self.loops.innermost[node]?];
        if own.parent.is_none() && self.loops.is_in_every_iteration(node, &self.dominance) {
            return Some(own.header);
        }
        self.nested.as_ref()?[node]
    }

    /// As [`Loops::end`].
    pub fn end_of(&self, id: LoopId) -> Option<Node> {
        self.loops.end(id, &self.summary.graph, &self.post_dominance, |_| true)
    }

    /// The nodes that all lanes in `node` come to, together, before any runs it again. From the
    /// nearest, and all in the same loop.
    pub fn collectors(&self, node: Node) -> impl Iterator<Item = Node> {
        let own = self.loops.innermost[node];
        std::iter::once(node)
            .chain(self.post_dominance.after(node))
            .take_while(move |&later| {
                let has_gone_round = later != node && self.dominance.dominates(later, node);
                own.is_none_or(|own| self.loops.holds(own, later) && !has_gone_round)
            })
            .filter(move |&later| self.loops.innermost[later] == own)
            .filter(move |&it| {
                own.is_none() || self.loops.is_in_every_iteration(it, &self.dominance)
            })
    }
}
