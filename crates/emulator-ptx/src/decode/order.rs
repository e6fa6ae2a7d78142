//! Orders a function's basic blocks so that running a warp's earliest lanes first rejoins them.
//!
//! Every edge goes forward, except from a loop's one *latch*, which is put after all its blocks. So
//! lanes meet at the first block that their paths share, and no lane starts an iteration before the
//! others have ended the last. These are the thread frontiers of Diamos et al., MICRO 2011.

use std::ops::Range;

use lanecount_cfg::{self as cfg, Graph, Loops};

use super::body::Body;

/// A basic block, or a latch.
pub struct Node {
    pub statements: Range<usize>,
    /// The nodes that its last statement may branch to.
    pub targets: Vec<usize>,
    /// Where lanes go that do not branch. Past the last statement is the function's end.
    pub next: Option<usize>,
}

/// The nodes, and the order of those that can be reached.
pub fn blocks(body: &Body) -> (Vec<Node>, Vec<usize>) {
    let mut nodes = split(body);
    let successors: Vec<Vec<usize>> =
        nodes.iter().map(|node| node.targets.iter().copied().chain(node.next).collect()).collect();
    let graph = Graph::new(&successors, |_| false);
    let loops = Loops::of(&graph);

    let mut keys = vec![Vec::new(); nodes.len() + loops.all.len()];
    let mut loop_ranks = vec![None; loops.all.len()];
    let mut order = Vec::from_iter(graph.reverse_postorder().into_iter().map(cfg::Node::index));
    for (rank, &node) in order.iter().enumerate() {
        keys[node] = loops
            .around(node.into())
            .map(|it| *loop_ranks[it.index()].get_or_insert(rank))
            .collect();
        keys[node].reverse();
        keys[node].push(rank);
    }

    let first_latch = nodes.len();
    for (from, node) in nodes.iter_mut().enumerate() {
        for to in node.targets.iter_mut().chain(&mut node.next) {
            let closed = loops.around(from.into()).find(|&it| loops.all[it].header == *to);
            *to = closed.map_or(*to, |closed| first_latch + closed.index());
        }
    }
    for header in loops.all.iter().map(|it| it.header.index()) {
        let mut key = keys[header].clone();
        if let Some(last) = key.last_mut() {
            *last = usize::MAX;
            order.push(nodes.len());
        }
        keys[nodes.len()] = key;
        nodes.push(Node { statements: 0..0, targets: Vec::new(), next: Some(header) });
    }
    order.sort_by_key(|&node| &keys[node]);
    (nodes, order)
}

/// The last block is empty, and stands for the function's end.
fn split(body: &Body) -> Vec<Node> {
    let statements = &body.statements;
    let leaves = |at: usize| {
        matches!(statements[at].instruction.operation(), "bra" | "brx" | "ret" | "exit")
    };
    let mut starts = vec![0, statements.len()];
    for at in (0..statements.len()).filter(|&at| leaves(at)) {
        starts.push(at + 1);
        starts.extend(body.targets(&statements[at]).unwrap_or_default());
    }
    starts.sort_unstable();
    starts.dedup();
    let node_at = |statement: usize| starts.partition_point(|&start| start < statement);
    let node = |pair: &[usize]| {
        let last = &statements[pair[1] - 1];
        let goes_on = !leaves(pair[1] - 1) || last.instruction.guard.is_some();
        Node {
            statements: pair[0]..pair[1],
            targets: body.targets(last).unwrap_or_default().into_iter().map(node_at).collect(),
            next: goes_on.then(|| node_at(pair[1])),
        }
    };
    let end = Node { statements: 0..0, targets: Vec::new(), next: None };
    starts.windows(2).map(node).chain([end]).collect()
}
