//! A solved graph, as a source map stores it.

use lanecount_cfg::{Arithmetic, Dominance, EdgeId, Forward, Graph, IndexVec, Node};
use lanecount_profile::device::{Block, Count, Edge, Expression, LineUse, Term};

/// `counts` and `branch_lines` have an entry for each block.
pub fn map_blocks(
    graph: &Graph,
    counts: &[Count],
    edge_lanes: &IndexVec<EdgeId, Option<Term>>,
    branch_lines: &[Option<u32>],
) -> Vec<Block> {
    let edge = |index: EdgeId| {
        let lanecount_cfg::Edge { from, to } = graph.edges()[index];
        let count = if to == graph.outside() {
            return None;
        } else if graph.incoming(to).len() == 1 {
            Some(counts[to.index()])
        } else if graph.outgoing(from).len() == 1 {
            Some(counts[from.index()])
        } else {
            edge_lanes[index].map(|lanes| Count { lanes, waves: None })
        };
        Some(Edge { to: to.raw(), count })
    };
    let block = |block: Node| {
        let successors: Vec<Edge> = graph.outgoing(block).filter_map(edge).collect();
        let branch_line = branch_lines[block.index()].filter(|_| successors.len() > 1);
        Block { count: counts[block.index()], successors, branch_line }
    };
    graph.nodes().map(block).collect()
}

/// The optimiser may have copied a line into several arms of a branch, whose counts add up.
pub fn separate_copies(graph: &Graph, lines: &mut Vec<LineUse>, branch_lines: &mut [Option<u32>]) {
    let forward = Forward::of(graph);
    for index in 0..lines.len() {
        let blocks: Vec<Node> = lines[index].blocks.iter().copied().map(Node::from_raw).collect();
        for copy in forward.alternatives(&blocks).into_iter().skip(1) {
            for &block in &copy {
                if branch_lines[block.index()] == Some(index as u32) {
                    branch_lines[block.index()] = Some(lines.len() as u32);
                }
            }
            let is_moved = |block: &mut u32| copy.binary_search(&Node::from_raw(*block)).is_ok();
            let blocks = lines[index].blocks.extract_if(.., is_moved).collect();
            lines.push(LineUse { blocks, ..lines[index] });
        }
    }
}

/// Derives counts as expressions that a report evaluates.
#[derive(Default)]
pub struct Expressions(pub Vec<Expression>);

impl Expressions {
    fn push(&mut self, expression: Expression) -> Term {
        self.0.push(expression);
        Term::Expression(self.0.len() as u32 - 1)
    }
}

impl Arithmetic for Expressions {
    type Value = Term;

    fn zero(&mut self) -> Term {
        Term::Zero
    }

    fn add(&mut self, left: Term, right: Term) -> Term {
        match (left, right) {
            (Term::Zero, only) | (only, Term::Zero) => only,
            _ => self.push(Expression::Add(left, right)),
        }
    }

    fn subtract(&mut self, left: Term, right: Term) -> Term {
        if right == Term::Zero { left } else { self.push(Expression::Subtract(left, right)) }
    }
}

/// Of the blocks of an inlined call, those that count how often it was made. `ends_inside` says
/// whether a block's branch is the callee's.
pub fn entries_of_call(
    graph: &Graph,
    dominance: &Dominance,
    blocks: &[Node],
    ends_inside: impl Fn(Node) -> bool,
) -> Vec<Node> {
    let mut firsts: Vec<Node> = Vec::new();
    for &block in blocks {
        if !firsts.iter().any(|&first| dominance.dominates(first, block)) {
            firsts.retain(|&first| !dominance.dominates(block, first));
            firsts.push(block);
        }
    }
    // A callee may start with a loop, and then the blocks before that count its calls.
    let entries = |first: Node| {
        let ways_in = graph.predecessors(first).filter(|&from| from != graph.outside());
        let (latches, before): (Vec<_>, Vec<_>) =
            ways_in.partition(|&from| dominance.dominates(first, from));
        if latches.into_iter().any(&ends_inside) { before } else { vec![first] }
    };
    firsts.into_iter().flat_map(entries).collect()
}
