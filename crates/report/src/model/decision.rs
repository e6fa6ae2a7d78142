//! MC/DC: which conditions of a decision have been shown to decide it.
//!
//! Two vectors are a condition's *independence pair* if they have different outcomes, and it is the
//! only one that both evaluate and that differs. This is llvm-cov's rule: unique cause, where a
//! short circuit's skipped conditions may have any value.

use std::collections::{BTreeMap, HashSet};

use lanecount_profile::device::{Next, Vector};

use super::{Place, Ratio, coalesce};

/// A missing vector is sought as the partner of so many that were taken.
const MOST_PARTNERS: usize = 1024;

#[derive(Clone, Debug)]
pub struct Decision {
    pub place: Place,
    pub conditions: Vec<Condition>,
    /// Those that some lane took. Sorted, once consolidated.
    pub vectors: Vec<Vector>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub text: String,
    /// This and the next are for false, then for true.
    pub next: [Next; 2],
    pub is_possible: [bool; 2],
    /// In every instance. It is then not there to be covered.
    pub is_constant: bool,
    /// Indices into the vectors: the one where it is false, then the one where it is true.
    pub pair: Option<[usize; 2]>,
}

/// What tests still have to produce for a condition.
#[derive(Debug, PartialEq)]
pub enum Need {
    /// A partner for the vector with this index.
    One(Vector, usize),
    Two([Vector; 2]),
    /// Constants keep the condition from deciding.
    Impossible,
}

pub fn consolidate_decisions(decisions: &mut Vec<Decision>) {
    // One place can hold different decisions on the two sides of an `#if` in a macro.
    let key = |it: &Decision| (it.place, Vec::from_iter(it.conditions.iter().map(|it| it.next)));
    coalesce(decisions, key, |sum, next| {
        sum.vectors.append(&mut next.vectors);
        for (ours, theirs) in sum.conditions.iter_mut().zip(&next.conditions) {
            ours.is_constant &= theirs.is_constant;
            ours.is_possible = [0, 1].map(|it| ours.is_possible[it] || theirs.is_possible[it]);
        }
    });
    for decision in decisions {
        decision.vectors.sort_by_key(|it| (it.values.reverse_bits(), it.evaluated));
        decision.vectors.dedup();
        for index in 0..decision.conditions.len() {
            decision.conditions[index].pair = decision.find_pair(index);
        }
    }
}

impl Decision {
    pub fn line(&self) -> u32 {
        self.place.start.line
    }

    pub fn ratio(&self) -> Ratio {
        let counted = self.conditions.iter().filter(|it| !it.is_constant);
        counted.map(|it| Ratio { covered: it.pair.is_some().into(), total: 1 }).sum()
    }

    /// The indices of the conditions that lack a pair.
    pub fn unshown(&self) -> impl Iterator<Item = usize> {
        let lacks_pair = |it: &Condition| !it.is_constant && it.pair.is_none();
        (0..self.conditions.len()).filter(move |&index| lacks_pair(&self.conditions[index]))
    }

    /// Two paths first part at a condition that both evaluate. So a pair agrees on all before it.
    fn find_pair(&self, condition: usize) -> Option<[usize; 2]> {
        if self.conditions[condition].is_constant {
            return None;
        }
        let mut by_start = BTreeMap::<u32, [[Vec<usize>; 2]; 2]>::new();
        for (index, vector) in self.vectors.iter().enumerate() {
            if let Some(value) = vector.value(condition) {
                let group = by_start.entry(vector.values & ((1 << condition) - 1)).or_default();
                group[usize::from(value)][usize::from(vector.outcome)].push(index);
            }
        }
        let differ_only_there = |left: usize, right: usize| {
            let (left, right) = (self.vectors[left], self.vectors[right]);
            (left.values ^ right.values) & left.evaluated & right.evaluated == 1 << condition
        };
        let mut rivals =
            by_start.values().flat_map(|[no, yes]| [(&no[0], &yes[1]), (&no[1], &yes[0])]);
        rivals.find_map(|(no, yes)| {
            no.iter()
                .find_map(|&no| Some([no, *yes.iter().find(|&&yes| differ_only_there(no, yes))?]))
        })
    }

    pub fn need(&self, condition: usize) -> Need {
        let taken = self.vectors.iter().enumerate();
        let taken = taken.filter_map(|(index, it)| Some((index, it, it.value(condition)?)));
        for (index, vector, value) in taken.take(MOST_PARTNERS) {
            let before = (1 << condition) - 1;
            let start = Vector {
                outcome: false,
                evaluated: vector.evaluated & before,
                values: vector.values & before,
            };
            if let Some([_, partner]) = self.part_at(condition, start, value, Some(vector)) {
                return Need::One(partner, index);
            }
        }
        let start = self.path_to(condition, Next::Condition(0), &mut HashSet::new());
        start
            .and_then(|start| self.part_at(condition, start, false, None))
            .map_or(Need::Impossible, Need::Two)
    }

    fn values(&self, condition: usize) -> impl Iterator<Item = bool> {
        let is_possible = self.conditions[condition].is_possible;
        [false, true].into_iter().filter(move |&value| is_possible[usize::from(value)])
    }

    fn after(&self, condition: usize, value: bool) -> Next {
        self.conditions[condition].next[usize::from(value)]
    }

    fn path_to(&self, goal: usize, from: Next, tried: &mut HashSet<u8>) -> Option<Vector> {
        let Next::Condition(here) = from else { return None };
        if usize::from(here) == goal {
            return Some(Vector::default());
        }
        tried.insert(here).then_some(())?;
        self.values(here.into()).find_map(|value| {
            let mut vector = self.path_to(goal, self.after(here.into(), value), tried)?;
            vector.set(here.into(), value);
            Some(vector)
        })
    }

    /// A pair that starts as `start` does. Its first vector has `value`, and is `fixed` if given.
    fn part_at(
        &self,
        condition: usize,
        start: Vector,
        value: bool,
        fixed: Option<&Vector>,
    ) -> Option<[Vector; 2]> {
        let places = [value, !value].map(|value| self.after(condition, value));
        let mut pair = self.ends_apart(places, fixed, &mut HashSet::new())?;
        for (vector, value) in pair.iter_mut().zip([value, !value]) {
            vector.evaluated |= start.evaluated;
            vector.values |= start.values;
            vector.set(condition, value);
        }
        Some(pair)
    }

    /// Paths from two places to different outcomes. They must not meet, or they would end alike.
    fn ends_apart(
        &self,
        places: [Next; 2],
        fixed: Option<&Vector>,
        tried: &mut HashSet<[Next; 2]>,
    ) -> Option<[Vector; 2]> {
        (places[0] != places[1] && tried.insert(places)).then_some(())?;
        let behind = usize::from(places[1] < places[0]);
        let Next::Condition(here) = places[behind] else {
            return Some(
                places.map(|it| Vector { outcome: it == Next::Outcome(true), ..Vector::default() }),
            );
        };
        let here = usize::from(here);
        let fits =
            |value: &bool| behind == 1 || fixed.is_none_or(|it| it.value(here) == Some(*value));
        self.values(here).filter(fits).find_map(|value| {
            let mut later = places;
            later[behind] = self.after(here, value);
            let mut pair = self.ends_apart(later, fixed, tried)?;
            pair[behind].set(here, value);
            Some(pair)
        })
    }
}

#[cfg(test)]
mod tests {
    use lanecount_profile::device::Next::{Condition as To, Outcome};
    use lanecount_profile::device::Paths;

    use super::*;

    /// `(a || b) && !(c && d) || e`
    const GRAPH: [[Next; 2]; 5] = [
        [To(1), To(2)],
        [To(4), To(2)],
        [Outcome(true), To(3)],
        [Outcome(true), To(4)],
        [Outcome(false), Outcome(true)],
    ];

    fn with(vectors: Vec<Vector>) -> Decision {
        let condition = |next| Condition {
            text: String::new(),
            next,
            is_possible: [true; 2],
            is_constant: false,
            pair: None,
        };
        let place = Place::on_line(1, [0; 3]);
        let mut all = vec![Decision { place, conditions: GRAPH.map(condition).into(), vectors }];
        consolidate_decisions(&mut all);
        all.remove(0)
    }

    #[test]
    fn for_every_set_of_vectors_pairs_follow_the_definition_and_needs_give_one() {
        let paths = Paths::of(GRAPH.into()).unwrap();
        let all: Vec<Vector> = (0..paths.vectors).map(|it| paths.vector(it)).collect();
        let is_pair = |a: &Vector, b: &Vector, condition: usize| {
            let differs = |it| a.value(it).zip(b.value(it)).is_some_and(|(a, b)| a != b);
            a.outcome != b.outcome && (0..5).all(|it| differs(it) == (it == condition))
        };
        for set in 0..1_u32 << all.len() {
            let taken: Vec<Vector> =
                (0..all.len()).filter(|it| set >> it & 1 == 1).map(|it| all[it]).collect();
            let decision = with(taken.clone());
            for condition in 0..5 {
                let has_partner = |among: &[Vector]| {
                    taken.iter().any(|a| among.iter().any(|b| is_pair(a, b, condition)))
                };
                assert_eq!(decision.conditions[condition].pair.is_some(), has_partner(&taken));
                match decision.need(condition) {
                    Need::One(new, old) => {
                        assert!(
                            all.contains(&new) && is_pair(&new, &decision.vectors[old], condition)
                        );
                    }
                    Need::Two([a, b]) => {
                        assert!(all.contains(&a) && all.contains(&b) && is_pair(&a, &b, condition));
                        assert!(!has_partner(&all), "one vector would do");
                    }
                    Need::Impossible => panic!("no condition is constant"),
                }
            }
        }
    }
}
