//! Finds the return at which a whole wave can flush together, and lets other lanes leave at once.
//!
//! An AMD wave is always together at a return. An NVIDIA warp has to reconverge there, and a barrier
//! or a shuffle waits for all threads that have not exited. Lanes that return early would wait for
//! the rest of their warp, while that waits for them. So they get an exit of their own.

use lanecount_cfg::{ByNode, Divergence, Fingerprints, Node, Uniformity};

use crate::{Code, Hardware, Leaving, Summary};

/// Returns the index of that return among the departures.
pub fn arrange<C: Code>(code: &mut C, hardware: Hardware) -> Result<Option<usize>, C::Error> {
    let is_nvidia = hardware != Hardware::Amd;
    if is_nvidia && !code.summary().is_kernel {
        return Ok(None);
    }
    if !is_nvidia || !has_optional_waits(code.summary()) {
        return Ok(only_return(code.summary()));
    }

    let is_safe =
        |found: &Option<ByNode<bool>>| found.as_ref().is_some_and(|it| !it.raw.contains(&true));
    let mut found = bypasses(code);
    if let Some(nodes) = found.as_ref().filter(|_| !is_safe(&found)) {
        code.separate_exits(&|node| nodes[node])?;
        found = bypasses(code);
    }
    if is_safe(&found) {
        return Ok(only_return(code.summary()));
    }
    code.separate_exits(&|_| true).map(|()| None)
}

fn only_return(summary: &Summary) -> Option<usize> {
    let mut returns =
        summary.departures.iter().enumerate().filter(|(_, it)| it.leaving == Leaving::Return);
    returns.next().filter(|_| returns.next().is_none()).map(|(index, _)| index)
}

/// Whether one thread can wait more or less often than another.
fn has_optional_waits(summary: &Summary) -> bool {
    !summary.waits.is_empty() && {
        let prints = Fingerprints::of(&summary.graph).nodes;
        summary.waits.iter().any(|&node| prints[node] != prints[Node::ENTRY])
    }
}

/// The nodes by which some of a wave's lanes can go past a wait of the others, to the only return.
/// `None` if there is no telling.
fn bypasses(code: &impl Code) -> Option<ByNode<bool>> {
    let summary @ Summary { graph, waits, .. } = code.summary();
    let returns = graph.reaches([summary.departures[only_return(summary)?].node]);
    if !waits.iter().all(|&node| returns[node]) {
        return None;
    }
    let everywhere = Uniformity::of(graph, || code.values())?.divergence;
    let ways_back = graph.towards(|node| returns[node]);
    let mut divergence = Divergence::of(&ways_back)?;
    for branch in graph.nodes().filter(|&node| everywhere.is_divergent(node)) {
        divergence.diverge(branch);
    }

    let mut parts_waiters = graph.by_node(false);
    let mut has_waited = graph.by_node(false);
    let mut pending = Vec::new();
    for &wait in waits {
        for &branch in divergence.controllers(wait) {
            parts_waiters[branch] = true;
        }
        pending.extend((!divergence.controllers(wait).is_empty()).then_some(wait));
    }
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut has_waited[node], true) {
            pending.extend(graph.successors(node));
        }
    }
    let is_beside = |node: Node| {
        !has_waited[node] && divergence.controllers(node).iter().any(|&it| parts_waiters[it])
    };
    Some(graph.nodes().map(|node| parts_waiters[node] || is_beside(node)).collect())
}
