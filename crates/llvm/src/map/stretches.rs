//! A function's stretches for `--survive-crash`: its blocks, cut after each call that may not return.

use lanecount_profile::device::LineUse;

use super::Mapper;
use super::expansions::Expansions;
use crate::syntax::{Callee, Function, Place, Statement};

impl Mapper<'_> {
    /// Where each stretch starts, and the lines of the stretches.
    pub fn stretches(&mut self, function: &Function) -> (Vec<Place>, Vec<LineUse>) {
        let mut starts = Vec::new();
        for (place, instruction) in function.places() {
            if place.index == 0 {
                starts.push(function.body_start(place.block));
            }
            if may_not_return(instruction) {
                starts.push(Place { index: place.index + 1, ..place });
            }
        }
        let stretch_of = |place| starts.partition_point(|&start| start <= place).saturating_sub(1);
        let lines = self
            .lines(function, &Expansions::default(), stretch_of)
            .map(|lines| lines.with_calls(|parts, _| parts.into()).0);
        (starts, lines.unwrap_or_default())
    }
}

fn may_not_return(instruction: &Statement) -> bool {
    let is_last = instruction.is_terminator() || instruction.has("musttail");
    instruction.call().filter(|_| !is_last).is_some_and(|call| match call.callee {
        Callee::Named(name) => !name.starts_with("@llvm.") || name.ends_with("trap"),
        Callee::Assembly(_) | Callee::Indirect => true,
    })
}
