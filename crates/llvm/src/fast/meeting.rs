//! The end of a function, where a whole wave can flush together.
//!
//! An AMD wave is always together there. An NVIDIA warp has to be gathered, which would hang if
//! some of its lanes were at a barrier or a shuffle that waits for the others to exit.

use std::collections::HashSet;

use lanecount_cfg::{Divergence, Graph};

use super::calls::Calls;
use super::exits;
use super::segments::Segments;
use super::uniformity::uniformity;
use crate::Result;
use crate::syntax::{Function, Place};
use crate::target::Family;

pub struct Meeting {
    /// The function's own `ret`.
    pub place: Place,
    /// For each node, whether its lanes can flush before they get there.
    pub is_missed_from: Vec<bool>,
}

impl Meeting {
    /// Gives an exit of their own to lanes that others may be waiting for.
    pub fn arrange(
        function: &mut Function,
        family: Family,
        calls: &Calls,
    ) -> Result<(Segments, Option<Self>)> {
        let mut segments = Segments::of(function, calls)?;
        let is_nvptx = family == Family::Nvptx;
        if is_nvptx && !function.is_kernel() {
            return Ok((segments, None));
        }
        let end = own_end(function, &segments);
        let find = |function: &Function, segments: &Segments| {
            Self::at(end.as_deref()?, function, segments)
        };
        let mut meeting = find(function, &segments);
        if !is_nvptx || !segments.has_optional_waits() {
            return Ok((segments, meeting));
        }

        let mut bypasses = meeting.as_ref().and_then(|it| it.bypasses(function, &segments));
        if let Some(blocks) = bypasses.take_if(|blocks| !blocks.is_empty()) {
            exits::separate(function, |block| blocks.contains(&block))?;
            segments = Segments::of(function, calls)?;
            meeting = find(function, &segments);
            bypasses = meeting.as_ref().and_then(|it| it.bypasses(function, &segments));
        }
        if bypasses.is_some_and(|blocks| blocks.is_empty()) {
            return Ok((segments, meeting));
        }
        exits::separate(function, |_| true)?;
        Ok((Segments::of(function, calls)?, None))
    }

    fn at(end: &str, function: &Function, segments: &Segments) -> Option<Self> {
        let is_end = |(place, _): &&(Place, usize)| function.blocks[place.block].name == end;
        let &(place, _) = segments.departures.iter().find(is_end)?;
        let others = segments.departures.iter().filter(|it| !is_end(it)).map(|&(_, node)| node);
        Some(Self { place, is_missed_from: segments.graph.reaches(others) })
    }

    /// The blocks from which some of a wave's lanes can go past a wait of the others, and come
    /// here. `None` if there is no telling.
    fn bypasses(&self, function: &Function, segments: &Segments) -> Option<HashSet<usize>> {
        let divergence = uniformity(function, segments)?.divergence;
        let graph = &segments.graph;
        let leads_here = graph.reaches([segments.node_of(self.place)]);
        if !segments.waits.iter().all(|&node| leads_here[node]) {
            return None;
        }
        let onward = |node: usize| graph.successors(node).filter(|&to| leads_here[to]).collect();
        let ways_here =
            Graph::new(&(0..graph.outside()).map(onward).collect::<Vec<_>>(), |_| false);
        let mut on_the_way = Divergence::of(&ways_here)?;
        for branch in (0..graph.outside()).filter(|&node| divergence.has_parted(node)) {
            on_the_way.part(branch);
        }
        let branches = segments.waits.iter().flat_map(|&node| on_the_way.controllers(node));
        Some(branches.map(|&branch| segments.starts[branch].block).collect())
    }
}

/// The block of the `ret` by which every thread leaves.
fn own_end(function: &Function, segments: &Segments) -> Option<String> {
    let [(only, _)] = segments.departures[..] else { return None };
    let block = &function.blocks[only.block];
    (block.instructions[only.index].opcode() == "ret").then(|| block.name.clone())
}
