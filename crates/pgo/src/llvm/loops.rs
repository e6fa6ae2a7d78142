//! A function's loops, with the lanes on every edge.

use std::collections::HashSet;

use lanecount_cfg::{Arithmetic, EdgeId, Flow, Graph, IndexVec, LoopId, Loops, Node, index_vec};
use lanecount_llvm::Result;
use lanecount_llvm::syntax::{Function, Kind, Statement};

use super::convergence::Convergence;
use crate::BlockCounts;

/// A loop of no more trips, if their number is constant, is unrolled completely or not at all.
const FEW_TRIPS: u64 = 32;

pub struct Nest {
    pub graph: Graph,
    /// For each edge of the graph. 0 where the blocks' counts do not determine it.
    pub edge_lanes: IndexVec<EdgeId, u64>,
    loops: Loops,
    /// For each loop, whether it holds a convergent operation.
    is_convergent: IndexVec<LoopId, bool>,
}

struct Lanes;

impl Arithmetic for Lanes {
    type Value = u64;

    fn zero(&mut self) -> u64 {
        0
    }

    fn add(&mut self, left: u64, right: u64) -> u64 {
        left.saturating_add(right)
    }

    fn subtract(&mut self, left: u64, right: u64) -> u64 {
        left.saturating_sub(right)
    }
}

impl Nest {
    pub fn of(function: &Function, counts: &BlockCounts, calls: &Convergence) -> Result<Self> {
        let mut successors = function.targets()?;
        for targets in &mut successors {
            let mut seen = HashSet::new();
            targets.retain(|&target| seen.insert(target));
        }
        let graph = Graph::new(&successors, |_| false);
        let mut flow = Flow::unknown(&graph);
        flow.nodes.iter_mut().zip(&counts.lanes).for_each(|(node, &lanes)| *node = Some(lanes));
        flow.solve(&graph, &mut Lanes);
        let edge_lanes = flow.edges.into_iter().map(Option::unwrap_or_default).collect();

        let loops = Loops::of(&graph);
        let mut is_convergent = index_vec![false; loops.all.len()];
        for (place, _) in function.places().filter(|(_, call)| calls.holds_for(call)) {
            loops.around(Node::new(place.block)).for_each(|index| is_convergent[index] = true);
        }
        Ok(Self { graph, edge_lanes, loops, is_convergent })
    }

    fn leaves(&self, index: LoopId, block: Node) -> bool {
        self.graph.outgoing(block).any(|edge| !self.loops.holds(index, self.graph.edges()[edge].to))
    }

    /// Weights on such a branch would have the optimiser peel the loop, and so copy its barrier.
    pub fn leaves_convergent_loop(&self, block: Node) -> bool {
        self.loops.around(block).any(|index| self.is_convergent[index] && self.leaves(index, block))
    }

    /// The loops that are worth unrolling: the blocks that jump back in each, and how often.
    pub fn unrolls(&self, function: &Function, most: u8) -> Vec<(Vec<usize>, u64)> {
        let mut unrolls = Vec::new();
        // Whether the loop is still there after complete unrolling, ours or the optimiser's.
        let mut stays = index_vec![false; self.loops.all.len()];
        for (index, it) in self.loops.all.iter_enumerated().rev() {
            let (back, entering): (Vec<EdgeId>, _) = (self.graph.incoming(it.header).iter())
                .partition(|&&edge| self.loops.holds(index, self.graph.edges()[edge].from));
            let lanes = |edges: &[EdgeId]| {
                edges.iter().fold(0_u64, |sum, &edge| sum.saturating_add(self.edge_lanes[edge]))
            };
            let (repeats, entries) = (lanes(&back), lanes(&entering).max(1));
            let trips = repeats.div_ceil(entries);
            let is_fixed = repeats % entries == 0
                && trips <= FEW_TRIPS
                && self.ends_at_constant(function, index);
            let is_inner = it.children.iter().all(|&child| !stays[child]);
            stays[index] = !is_inner || !is_fixed;
            let pays = is_inner && trips > 1 && (!is_fixed || trips <= most.into());
            if pays && it.reducible && !self.is_convergent[index] {
                let latches = it.latches.iter().map(|latch| latch.index()).collect();
                unrolls.push((latches, trips.min(most.into())));
            }
        }
        unrolls
    }

    fn ends_at_constant(&self, function: &Function, index: LoopId) -> bool {
        let is_constant = |test: &Statement| {
            let mut operands = test.tokens().filter(|token| token.kind == Kind::Local).skip(1);
            test.opcode() == "icmp" && operands.nth(1).is_none()
        };
        let own = self.graph.nodes().filter(|&at| self.loops.innermost[at] == Some(index));
        own.filter(|&block| self.leaves(index, block)).any(|block| {
            let block = &function.blocks[block.index()];
            let condition = block.terminator().condition();
            let mut instructions = block.instructions.iter();
            instructions.find(|it| it.defined() == condition).is_some_and(is_constant)
        })
    }
}
