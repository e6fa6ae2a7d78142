//! An optimised function as the counting pass sees it, with its blocks cut wherever a thread can end.

use std::collections::{BTreeMap, HashMap, HashSet};

use lanecount_cfg::{ByNode, Graph, IndexVec, Node, Value, ValueId};
use lanecount_counting::{
    self as counting, Amount, Code, Departure, Leaving, MarkerId, Operand, Summary,
};

use super::calls::Calls;
use super::markers::Marker;
use super::{exits, values};
use crate::syntax::{Function, Place};
use crate::{Error, Result};

pub struct Summed<'a> {
    pub function: &'a mut Function,
    calls: &'a Calls,
    pub places: Places,
    summary: Summary,
}

/// Where the summary's parts are. A block's first node has the block's own number.
#[derive(Default)]
pub struct Places {
    pub markers: IndexVec<MarkerId, (Place, Marker)>,
    pub departures: Vec<Place>,
    /// Where code can go at the start of a node.
    pub starts: ByNode<Place>,
    /// The nodes that do not start a block.
    cuts: BTreeMap<Place, Node>,
}

impl Places {
    pub fn node_of(&self, place: Place) -> Node {
        let earlier = self.cuts.range(Place { index: 0, ..place }..=place).next_back();
        earlier.map_or(Node::new(place.block), |(_, &node)| node)
    }
}

impl<'a> Summed<'a> {
    pub fn of(function: &'a mut Function, calls: &'a Calls) -> Result<Self> {
        let (summary, places) = summarise(function, calls)?;
        Ok(Self { function, calls, places, summary })
    }
}

fn summarise(function: &Function, calls: &Calls) -> Result<(Summary, Places)> {
    let mut successors = function.targets()?;
    let starts = (0..successors.len()).map(|block| function.body_start(block)).collect();
    let mut places = Places { starts, ..Places::default() };
    let (mut markers, mut departures, mut waits) = (IndexVec::new(), Vec::new(), Vec::new());
    let mut operands = HashMap::new();
    // Within one run of instructions, nothing regroups the lanes of a wave.
    let (mut node, mut run, mut after_musttail) = (Node::ENTRY, 0, false);
    for (place, instruction) in function.places() {
        if place.index == 0 {
            (node, run, after_musttail) = (Node::new(place.block), run + 1, false);
        }
        if calls.may_synchronise(instruction) {
            waits.push(node);
            run += 1;
        }
        if let Some(marker) = Marker::read(instruction) {
            let amount = marker.constant().map_or_else(
                || {
                    let next = Operand(operands.len());
                    let operand = *operands.entry((run, marker.operand.clone())).or_insert(next);
                    if marker.has_trips {
                        Amount::Trips(operand)
                    } else {
                        Amount::When(operand, true)
                    }
                },
                Amount::Constant,
            );
            let (site, need) = (marker.site, marker.need());
            markers.push(counting::Marker { node, site, need, amount, leads_to: None });
            places.markers.push((place, marker));
        } else if instruction.opcode() == "ret" && !after_musttail {
            let is_copy = exits::is_copy(&function.blocks[place.block]);
            departures.push(Departure {
                node,
                leaving: if is_copy { Leaving::Early } else { Leaving::Return },
            });
            places.departures.push(place);
        } else if calls.may_exit(instruction) {
            departures.push(Departure { node, leaving: Leaving::InCall });
            places.departures.push(place);
            after_musttail = instruction.has("musttail");
            if !instruction.is_terminator() {
                let start = Place { index: place.index + 1, ..place };
                let rest = places.starts.push(start);
                let onward = std::mem::replace(&mut successors[node.index()], vec![rest.index()]);
                successors.push(onward);
                places.cuts.insert(start, rest);
                (node, run) = (rest, run + 1);
            }
        }
    }
    let leaving: HashSet<Node> = departures.iter().map(|departure| departure.node).collect();
    let graph = Graph::new(&successors, |node| leaving.contains(&node));
    Ok((Summary { graph, is_kernel: function.is_kernel(), markers, waits, departures }, places))
}

impl Code for Summed<'_> {
    type Error = Error;

    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn values(&self) -> IndexVec<ValueId, Value> {
        values::of(self.function, &self.places)
    }

    fn separate_exits(&mut self, is_chosen: &dyn Fn(Node) -> bool) -> Result<()> {
        let chosen = self.places.starts.iter_enumerated().filter(|&(node, _)| is_chosen(node));
        let blocks: HashSet<usize> = chosen.map(|(_, start)| start.block).collect();
        exits::separate(self.function, |block| blocks.contains(&block))?;
        (self.summary, self.places) = summarise(self.function, self.calls)?;
        Ok(())
    }
}
