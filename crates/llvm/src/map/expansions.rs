//! Source operations that became a loop, all of which has the operation's own location: AMD's
//! `printf`, a macro, or an inlined function without debug information.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_cfg::{Graph, Loops, Node};

use crate::debug_info::{DebugInfo, Location};
use crate::syntax::Function;

#[derive(Default)]
pub struct Expansions<'a>(BTreeMap<Location<'a>, String>);

impl<'a> Expansions<'a> {
    pub fn of(function: &Function, graph: &Graph, debug_info: &'a DebugInfo) -> Self {
        let loops = Loops::of(graph);
        let mut of_loops = vec![BTreeSet::new(); loops.all.len()];
        for (place, instruction) in function.places() {
            for id in loops.around(Node::new(place.block)) {
                // Two tell that the loop is written out in the source.
                if of_loops[id.index()].len() < 2 {
                    of_loops[id.index()].extend(debug_info.locations(instruction).next());
                }
            }
        }
        let only = of_loops.into_iter().filter(|all| all.len() == 1).flatten();
        let with_columns = only.filter(|it| it.position.column > 0);
        Self(
            with_columns.zip(0..).map(|(it, number)| (it, format!("expansion {number}"))).collect(),
        )
    }

    /// What stands for the operation as a location stands for an inlined call.
    pub fn call_at(&self, location: &Location<'a>) -> Option<&str> {
        self.0.get(location).map(String::as_str)
    }
}
