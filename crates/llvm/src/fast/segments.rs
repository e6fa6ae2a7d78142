//! An optimised function as a graph, with its blocks cut wherever a thread can end.

use std::collections::{BTreeMap, HashSet};

use lanecount_cfg::{Fingerprints, Graph};

use super::calls::Calls;
use super::markers::Marker;
use crate::Result;
use crate::syntax::{Function, Place};

pub struct FoundMarker {
    pub marker: Marker,
    pub place: Place,
    pub node: usize,
    /// Markers with one number see the same wave: nothing between them can regroup its lanes.
    pub stretch: usize,
}

/// A block's first segment is the node of the block's own number.
pub struct Segments {
    pub graph: Graph,
    pub markers: Vec<FoundMarker>,
    /// Where a thread returns or may end, with the node that it leaves.
    pub departures: Vec<(Place, usize)>,
    /// For each node, where code can go at its start.
    pub starts: Vec<Place>,
    /// The nodes in which lanes may wait for each other.
    pub waits: Vec<usize>,
    /// The segments that do not start a block.
    cuts: BTreeMap<Place, usize>,
}

impl Segments {
    pub fn of(function: &Function, calls: &Calls) -> Result<Self> {
        let mut successors = function.targets()?;
        let mut starts: Vec<Place> =
            (0..successors.len()).map(|block| function.body_start(block)).collect();
        let (mut markers, mut departures, mut waits) = (Vec::new(), Vec::new(), Vec::new());
        let (mut node, mut stretch) = (0, 0);
        let mut after_musttail = false;
        for (place, instruction) in function.places() {
            if place.index == 0 {
                (node, stretch, after_musttail) = (place.block, stretch + 1, false);
            }
            if calls.may_synchronise(instruction) {
                waits.push(node);
                stretch += 1;
            }
            if let Some(marker) = Marker::read(instruction) {
                markers.push(FoundMarker { marker, place, node, stretch });
            } else if instruction.opcode() == "ret" && !after_musttail {
                departures.push((place, node));
            } else if calls.may_exit(instruction) {
                departures.push((place, node));
                after_musttail = instruction.has("musttail");
                if !instruction.is_terminator() {
                    let rest = successors.len();
                    let onward = std::mem::replace(&mut successors[node], vec![rest]);
                    successors.push(onward);
                    starts.push(Place { index: place.index + 1, ..place });
                    (node, stretch) = (rest, stretch + 1);
                }
            }
        }
        let leaving: HashSet<usize> = departures.iter().map(|&(_, node)| node).collect();
        let graph = Graph::new(&successors, |node| leaving.contains(&node));
        let cuts = starts.iter().copied().zip(0..).skip(function.blocks.len()).collect();
        Ok(Self { graph, markers, departures, starts, waits, cuts })
    }

    pub fn node_of(&self, place: Place) -> usize {
        let earlier = self.cuts.range(Place { index: 0, ..place }..=place).next_back();
        earlier.map_or(place.block, |(_, &node)| node)
    }

    /// Whether one thread can wait more or less often than another.
    pub fn has_optional_waits(&self) -> bool {
        let prints = Fingerprints::of(&self.graph).nodes;
        self.waits.iter().any(|&node| prints[node] != prints[0])
    }
}
