//! A solved graph, as a source map stores it.

use lanecount_cfg::{Arithmetic, Dominance, Forward, Graph};
use lanecount_profile::device::{Block, Count, Edge, Expression, LineUse, Term};

/// `counts` and `branch_lines` have an entry for each block, `edge_lanes` one for each edge.
pub fn map_blocks(
    graph: &Graph,
    counts: &[Count],
    edge_lanes: &[Option<Term>],
    branch_lines: &[Option<u32>],
) -> Vec<Block> {
    let edge = |index: usize| {
        let lanecount_cfg::Edge { from, to } = graph.edges()[index];
        let count = if to == graph.outside() {
            return None;
        } else if graph.incoming(to).len() == 1 {
            Some(counts[to])
        } else if graph.outgoing(from).len() == 1 {
            Some(counts[from])
        } else {
            edge_lanes[index].map(|lanes| Count { lanes, waves: None })
        };
        Some(Edge { to: to as u32, count })
    };
    let block = |block: usize| {
        let successors: Vec<Edge> = graph.outgoing(block).filter_map(edge).collect();
        let branch_line = branch_lines[block].filter(|_| successors.len() > 1);
        Block { count: counts[block], successors, branch_line }
    };
    (0..graph.outside()).map(block).collect()
}

/// The optimiser may have copied a line into several arms of a branch, whose counts add up.
pub fn separate_copies(graph: &Graph, lines: &mut Vec<LineUse>, branch_lines: &mut [Option<u32>]) {
    let forward = Forward::of(graph);
    for index in 0..lines.len() {
        let blocks: Vec<usize> = lines[index].blocks.iter().map(|&block| block as usize).collect();
        for copy in forward.alternatives(&blocks).into_iter().skip(1) {
            for &block in &copy {
                if branch_lines[block] == Some(index as u32) {
                    branch_lines[block] = Some(lines.len() as u32);
                }
            }
            let is_moved = |block: &mut u32| copy.binary_search(&(*block as usize)).is_ok();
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
    blocks: &[usize],
    ends_inside: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let mut firsts: Vec<usize> = Vec::new();
    for &block in blocks {
        if !firsts.iter().any(|&first| dominance.dominates(first, block)) {
            firsts.retain(|&first| !dominance.dominates(block, first));
            firsts.push(block);
        }
    }
    // A callee may start with a loop, and then the blocks before that count its calls.
    let entries = |first: usize| {
        let ways_in = graph.predecessors(first).filter(|&from| from != graph.outside());
        let (latches, before): (Vec<_>, Vec<_>) =
            ways_in.partition(|&from| dominance.dominates(first, from));
        if latches.into_iter().any(&ends_inside) { before } else { vec![first] }
    };
    firsts.into_iter().flat_map(entries).collect()
}
