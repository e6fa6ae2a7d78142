//! A function's decisions, for MC/DC. They need no marks beyond those of their conditions.

use lanecount_profile::device::{Next, Paths, Position};
use serde::{Deserialize, Serialize};

use crate::Function;
use crate::outline::{Mark, PartKind};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub start: Position,
    pub end: Position,
    pub conditions: Vec<Condition>,
    /// Among its function's vectors, if its branches' counts do not tell them.
    pub first_vector: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Condition {
    /// The index of its branch among the function's parts.
    pub part: usize,
    pub next: [Next; 2],
    /// After preprocessing.
    pub text: String,
    /// It is not just a piece of some macro, so the user's own text can be shown.
    pub is_whole: bool,
}

/// The edges, each as a condition and its value, by which an operand ends false and ends true.
#[derive(Default)]
pub(crate) struct Exits(pub [Vec<(usize, usize)>; 2]);

impl Exits {
    pub fn of_condition(index: usize) -> Self {
        Self([vec![(index, 0)], vec![(index, 1)]])
    }

    pub fn lead(&mut self, value: bool, next: Next, conditions: &mut [Condition]) {
        for (condition, edge) in self.0[usize::from(value)].drain(..) {
            conditions[condition].next[edge] = next;
        }
    }

    pub fn append(&mut self, Self(mut other): Self, is_negated: bool) {
        other.rotate_left(usize::from(is_negated));
        self.0.iter_mut().zip(other).for_each(|(edges, more)| edges.extend(more));
    }
}

impl Decision {
    /// `None` if it has too many conditions.
    pub fn paths(&self) -> Option<Paths> {
        Paths::of(self.conditions.iter().map(|condition| condition.next).collect())
    }
}

/// What a condition's mark does to find the number of the vector that is being taken.
#[derive(Clone, Copy, Debug)]
pub struct PathStep {
    /// Of the decision, among its function's vectors.
    pub first_vector: u32,
    pub vectors: u32,
    pub is_first: bool,
    /// This and the next are for false, then for true.
    pub adds: [u32; 2],
    pub ends: [bool; 2],
}

impl Function {
    /// How many vectors of its decisions need a site each.
    pub fn vectors(&self) -> u32 {
        self.outline.vectors
    }

    /// For each mark, as the compiler knows it, that is on the way to those vectors.
    pub fn path_steps(&self) -> Vec<(Mark, PathStep)> {
        let mut all = Vec::new();
        for decision in &self.outline.decisions {
            let Some((first_vector, paths)) = decision.first_vector.zip(decision.paths()) else {
                continue;
            };
            for (index, condition) in decision.conditions.iter().enumerate() {
                let PartKind::Branch { condition: Some(mark), .. } =
                    self.outline.parts[condition.part].kind
                else {
                    continue;
                };
                let step = PathStep {
                    first_vector,
                    vectors: paths.vectors,
                    is_first: index == 0,
                    adds: paths.steps[index],
                    ends: condition.next.map(|next| matches!(next, Next::Outcome(_))),
                };
                all.push((Mark(self.first_site + mark.0), step));
            }
        }
        all
    }
}
