//! Moves markers out of the way of an optimiser that has yet to run.
//!
//! A marker in an arm keeps the branch from becoming a select, and one in a loop keeps that from
//! being rotated and unrolled. The code would be slower, and would fuse other multiplications and
//! additions than the plain build. So such a site only changes a variable, which the optimiser
//! takes as any other, and its marker stands where all the lanes have reconverged.
//!
//! Assumes that a thread which ends in the function does so by a return, or by a fault.

use std::collections::{HashMap, HashSet};

use lanecount_cfg::{
    ByNode, Dominance, Fingerprint, Fingerprints, Graph, Loop, LoopId, Loops, Node, PostDominance,
};

/// In unoptimised instructions, of the arms that the optimiser may turn into selects.
const LARGEST_SELECT: usize = 64;

/// What becomes of a site in a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferral {
    None,
    /// It sets a flag, which a marker at the start of `to` takes and clears.
    Flag {
        to: Node,
    },
    /// The same, for a node by which lanes leave a loop.
    WayOut {
        to: Node,
    },
    /// It runs as often as `counted` does, which adds to a variable that a marker at the start of
    /// `to` takes and clears. It runs once more for each visit to `and_once`.
    Trips {
        counted: Node,
        to: Node,
        and_once: Option<Node>,
    },
    /// It is the way out of a loop between two such nodes, so it runs if their counts differ.
    Shortfall {
        counted: [Node; 2],
        to: Node,
    },
}

/// An unoptimised function.
pub struct Sketch {
    pub graph: Graph,
    pub returns: Vec<Node>,
    /// In instructions.
    pub sizes: ByNode<usize>,
    pub can_hold_code: ByNode<bool>,
}

/// The part of it from which a thread can return.
struct Shape<'a> {
    sketch: &'a Sketch,
    graph: &'a Graph,
    loops: Loops,
    post_dominance: PostDominance,
}

impl Sketch {
    pub fn deferrals(&self) -> ByNode<Deferral> {
        let can_return = self.graph.reaches(self.returns.iter().copied());
        let graph = &self.graph.towards(|node| can_return[node]);
        let shape = Shape {
            sketch: self,
            graph,
            loops: Loops::of(graph),
            post_dominance: PostDominance::of(graph),
        };
        let (dominance, prints) = (Dominance::of(graph), Fingerprints::of(graph).nodes);
        let order = graph.reverse_postorder();
        let mut deferrals = graph.by_node(Deferral::None);

        let is_counted = |&node: &Node| {
            self.can_hold_code[node] && shape.loops.is_in_every_iteration(node, &dominance)
        };
        let mut by_print = HashMap::<Fingerprint, Node>::new();
        let mut ends = HashMap::new();
        for node in order.iter().copied().filter(is_counted) {
            // The last lies past the blocks in which scopes end, which the optimiser has yet to take apart.
            by_print.insert(prints[node], node);
        }
        for node in order.iter().copied().filter(is_counted) {
            let Some(id) = shape.loops.innermost[node] else { continue };
            let Some(to) = *ends.entry(id).or_insert_with(|| {
                shape.loops.end(id, graph, &shape.post_dominance, |it| self.can_hold_code[it])
            }) else {
                continue;
            };
            // A loop's test runs once more than its body, so that one variable serves both.
            let body = shape.preheader(id).and_then(|before| {
                let body = *by_print.get(&(prints[node] - prints[before]))?;
                (prints[node] == prints[shape.loops.all[id].header]).then_some((body, Some(before)))
            });
            let (counted, and_once) = body.unwrap_or((by_print[&prints[node]], None));
            deferrals[node] = Deferral::Trips { counted, to, and_once };
        }

        for (id, current) in shape.loops.all.iter_enumerated() {
            let Some(&Some(to)) = ends.get(&id) else { continue };
            for &exit in current.exits.iter().filter(|&&it| it != to && self.can_hold_code[it]) {
                let before = dominance
                    .above(exit)
                    .next()
                    .filter(|&it| shape.loops.innermost[it] == Some(id));
                let both = before
                    .map(|it| [prints[it], prints[it] - prints[exit]].map(|it| by_print.get(&it)));
                if let Some([Some(&first), Some(&second)]) = both
                    && graph.incoming(exit).len() == 1
                    && shape.short_ways(vec![exit], to, current.parent).is_some()
                {
                    deferrals[exit] = Deferral::Shortfall { counted: [first, second], to };
                }
            }
        }

        let branches = order.iter().filter(|&&node| graph.successors(node).nth(1).is_some());
        let joins = branches.filter_map(|&branch| {
            let join = shape.post_dominance.after(branch).find(|&it| self.can_hold_code[it])?;
            Some((
                graph.successors(branch).collect(),
                join,
                shape.loops.innermost[branch],
                Deferral::Flag { to: join },
            ))
        });
        let ways_out = shape.loops.all.iter_enumerated().filter_map(|(id, current)| {
            let to = (*ends.get(&id)?)?;
            Some((current.exits.clone(), to, current.parent, Deferral::WayOut { to }))
        });
        for (firsts, to, around, deferral) in joins.chain(ways_out) {
            for arm in shape.short_ways(firsts, to, around).unwrap_or_default() {
                if self.can_hold_code[arm] && deferrals[arm] == Deferral::None {
                    deferrals[arm] = deferral;
                }
            }
        }
        deferrals
    }
}

impl Shape<'_> {
    fn preheader(&self, id: LoopId) -> Option<Node> {
        let Loop { header, latches, .. } = &self.loops.all[id];
        let mut before = self.graph.predecessors(*header).filter(|it| !latches.contains(it));
        let only =
            before.next().filter(|&it| it != self.graph.outside() && before.next().is_none())?;
        (self.graph.outgoing(only).len() == 1 && self.sketch.can_hold_code[only]).then_some(only)
    }

    /// Whether it is in this loop and no other inside it, and is not its header.
    fn is_in_body(&self, node: Node, around: Option<LoopId>) -> bool {
        let is_header = around.is_some_and(|id| self.loops.all[id].header == node);
        self.loops.innermost[node] == around && !is_header
    }

    /// The nodes from `firsts` up to their join, if they are few and hold no loop of their own.
    fn short_ways(
        &self,
        firsts: Vec<Node>,
        join: Node,
        around: Option<LoopId>,
    ) -> Option<HashSet<Node>> {
        let (mut ways, mut size, mut pending) = (HashSet::new(), 0, firsts);
        while let Some(node) = pending.pop() {
            if node != join && ways.insert(node) {
                size += self.sketch.sizes[node];
                if size > LARGEST_SELECT || !self.is_in_body(node, around) {
                    return None;
                }
                pending.extend(self.graph.successors(node));
            }
        }
        let is_once = around.is_none_or(|id| self.loops.all[id].reducible);
        (is_once && self.is_in_body(join, around)).then_some(ways)
    }
}
