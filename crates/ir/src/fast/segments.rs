//! An optimised function as a graph, with its blocks cut wherever a thread can end.

use std::collections::HashSet;

use lanecount_plan::Graph;

use super::markers::{self, Marker};
use crate::Result;
use crate::syntax::{Callee, Function, Module, Place, Statement};

/// What calls in a module can do.
pub struct Calls {
    /// A function that we do not see into may end its thread.
    callees_may_exit: bool,
    convergent_intrinsics: HashSet<String>,
}

impl Calls {
    pub fn of(module: &Module, relocatable: bool) -> Self {
        let mut calls =
            module.functions().flat_map(Function::instructions).filter_map(Statement::call);
        let callees_may_exit = relocatable || calls.any(|call| is_exit(call.callee));
        let groups = module.statements().filter(|group| group.has("convergent"));
        let groups: HashSet<&str> = groups.filter_map(|group| group.after("attributes")).collect();
        let convergent = module
            .declarations()
            .filter(|(_, d)| d.tokens().any(|token| groups.contains(token.text)));
        Self {
            callees_may_exit,
            convergent_intrinsics: convergent.map(|(name, _)| name.into()).collect(),
        }
    }

    fn may_exit(&self, instruction: &Statement) -> bool {
        instruction.call().is_some_and(|call| {
            // Nothing may stand between such a call and its `ret`.
            instruction.has("musttail")
                || is_exit(call.callee)
                || (self.callees_may_exit && is_function(call.callee))
        })
    }

    /// Whether lanes may wait for each other here, and so arrive and leave in different groups.
    pub fn may_synchronise(&self, instruction: &Statement) -> bool {
        instruction.call().is_some_and(|call| match call.callee {
            Callee::Named(name) if name.starts_with("@llvm.") => {
                self.convergent_intrinsics.contains(name)
            }
            Callee::Named(name) => !markers::is_marker(name),
            Callee::Assembly(_) | Callee::Indirect => true,
        })
    }
}

fn is_exit(callee: Callee) -> bool {
    match callee {
        Callee::Named(name) => matches!(name, "@llvm.nvvm.exit" | "@llvm.amdgcn.endpgm"),
        Callee::Assembly(text) => text.contains("exit") || text.contains("s_endpgm"),
        Callee::Indirect => false,
    }
}

fn is_function(callee: Callee) -> bool {
    match callee {
        Callee::Named(name) => !name.starts_with("@llvm.") && !markers::is_marker(name),
        Callee::Assembly(_) => false,
        Callee::Indirect => true,
    }
}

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
}

impl Segments {
    pub fn of(function: &Function, calls: &Calls) -> Result<Self> {
        let mut successors = function.targets()?;
        let mut starts: Vec<Place> =
            (0..successors.len()).map(|block| function.body_start(block)).collect();
        let (mut markers, mut departures) = (Vec::new(), Vec::new());
        let (mut node, mut stretch) = (0, 0);
        let mut after_musttail = false;
        for (place, instruction) in function.places() {
            if place.index == 0 {
                (node, stretch, after_musttail) = (place.block, stretch + 1, false);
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
            } else if calls.may_synchronise(instruction) {
                stretch += 1;
            }
        }
        let leaving: HashSet<usize> = departures.iter().map(|&(_, node)| node).collect();
        let graph = Graph::new(&successors, |node| leaving.contains(&node));
        Ok(Self { graph, markers, departures, starts })
    }
}
