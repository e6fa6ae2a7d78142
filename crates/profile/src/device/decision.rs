//! The decisions of a unit, for modified condition/decision coverage (MC/DC).
//!
//! A *decision* is an expression of `&&` and `||`, and its operands are *conditions*. With short
//! circuits it is a graph, and each path through that is one *vector* of the conditions' values.
//! Where no two edges meet, a path is known by its last edge, and the counts of the branches say
//! all. Otherwise the code adds up a number along the path, as in Ball and Larus's path profiling,
//! and each vector has a site.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{FunctionMap, Position, Term, Terms};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// An index into [`super::SourceMap::functions`].
    pub function: u32,
    /// Inside a macro, this is where the macro is used.
    pub span: Span,
    /// In the order of the source, so each leads only to later ones.
    pub conditions: Vec<Condition>,
    /// Among the unit's sites, that of vector 0. `None` if the conditions' arms tell the vectors.
    pub first_vector: Option<u32>,
    /// The bit of vector 0 in the bitmap of LLVM's record, if that has one.
    pub first_bit: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// An index into [`super::SourceMap::files`].
    pub file: u32,
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    pub text: String,
    /// This and the next are for false, then for true.
    pub next: [Next; 2],
    /// [`Term::Zero`] for a value that a constant never has.
    pub arms: [Term; 2],
    pub is_constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Next {
    Condition(u8),
    Outcome(bool),
}

impl Condition {
    /// As [`Condition::text`] holds it.
    pub fn on_one_line(text: &str) -> String {
        const LONGEST: usize = 200;
        let words: Vec<&str> = text.split_whitespace().filter(|&it| it != "\\").collect();
        let text = words.join(" ");
        text.char_indices()
            .nth(LONGEST)
            .map_or(text.clone(), |(cut, _)| text[..cut].to_owned() + "...")
    }
}

/// Bit `i` of each mask is for condition `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vector {
    pub outcome: bool,
    pub evaluated: u32,
    pub values: u32,
}

impl Vector {
    /// `None` if a short circuit passed the condition over.
    pub fn value(&self, condition: usize) -> Option<bool> {
        (self.evaluated >> condition & 1 == 1).then_some(self.values >> condition & 1 == 1)
    }

    pub fn set(&mut self, condition: usize, value: bool) {
        self.evaluated |= 1 << condition;
        self.values |= u32::from(value) << condition;
    }
}

/// Numbers a decision's vectors as LLVM does, so that its bitmaps hold the same ones.
pub struct Paths {
    graph: Vec<[Next; 2]>,
    /// How many paths lead to each condition.
    widths: Vec<u32>,
    /// What each edge adds to the vector's number.
    pub steps: Vec<[u32; 2]>,
    pub vectors: u32,
}

impl Paths {
    /// `None` if the graph is no decision's, or has too many conditions or vectors.
    pub fn of(graph: Vec<[Next; 2]>) -> Option<Self> {
        if !(1..=Decision::MOST_CONDITIONS).contains(&graph.len()) {
            return None;
        }
        let mut waiting = vec![0; graph.len()];
        for (from, edges) in graph.iter().enumerate() {
            for &next in edges {
                if let Next::Condition(to) = next {
                    *waiting.get_mut(usize::from(to)).filter(|_| usize::from(to) > from)? += 1;
                }
            }
        }
        let (mut widths, mut steps) = (vec![0_u32; graph.len()], vec![[0; 2]; graph.len()]);
        let (mut ready, mut ends) = (VecDeque::from([0]), Vec::new());
        widths[0] = 1;
        while let Some(from) = ready.pop_front() {
            for (value, &next) in graph[from].iter().enumerate() {
                let Next::Condition(to) = next else {
                    ends.push((from, value));
                    continue;
                };
                let to = usize::from(to);
                steps[from][value] = widths[to];
                widths[to] = widths[to].checked_add(widths[from])?;
                waiting[to] -= 1;
                ready.extend((waiting[to] == 0).then_some(to));
            }
        }
        ends.sort_by_key(|&(from, _)| std::cmp::Reverse(widths[from]));
        let mut vectors = 0_u32;
        for (from, value) in ends {
            steps[from][value] = vectors;
            vectors = vectors.checked_add(widths[from])?;
        }
        let is_whole = waiting.iter().all(|&it| it == 0) && !widths.contains(&0);
        (is_whole && vectors <= Decision::MOST_VECTORS).then_some(Self {
            graph,
            widths,
            steps,
            vectors,
        })
    }

    pub fn is_tree(&self) -> bool {
        self.widths.iter().all(|&width| width == 1)
    }

    /// `number` is below [`Paths::vectors`].
    pub fn vector(&self, mut number: u32) -> Vector {
        let (mut vector, mut reached) = (Vector::default(), None);
        // Backwards: of the edges into a place, one has the number in its range.
        for (from, value) in self.edges().rev() {
            let (next, step) = (self.graph[from][value], self.steps[from][value]);
            let leads_here = match next {
                Next::Outcome(_) => reached.is_none(),
                Next::Condition(to) => reached == Some(usize::from(to)),
            };
            if leads_here && (step..step + self.widths[from]).contains(&number) {
                vector.outcome |= next == Next::Outcome(true);
                vector.set(from, value == 1);
                (number, reached) = (number - step, Some(from));
            }
        }
        vector
    }

    /// Each as its condition and its value.
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + use<> {
        (0..self.graph.len()).flat_map(|from| [(from, 0), (from, 1)])
    }
}

impl Decision {
    pub const MOST_CONDITIONS: usize = 32;
    pub const TOO_LARGE: &str = "the decision has more than 32 conditions";
    /// No decision of that many conditions has more than 5,702,887.
    const MOST_VECTORS: u32 = 1 << 23;

    pub fn paths(&self) -> Option<Paths> {
        Paths::of(self.conditions.iter().map(|condition| condition.next).collect())
    }

    /// The numbers of the vectors that some lane took. `lanes` are the unit's. `None` if the
    /// decision does not fit its function.
    pub fn taken(&self, paths: &Paths, terms: &Terms, lanes: &[u64]) -> Option<Vec<u32>> {
        if let Some(first) = self.first_vector {
            let counts = (0..paths.vectors).zip(lanes.iter().skip(first as usize));
            return Some(counts.filter(|(_, count)| **count > 0).map(|it| it.0).collect());
        }
        let mut numbers = Vec::new();
        for (from, value) in paths.edges() {
            let Condition { next, arms, .. } = &self.conditions[from];
            if matches!(next[value], Next::Outcome(_)) && terms.lanes(arms[value]).ok()? > 0 {
                numbers.push(paths.steps[from][value]);
            }
        }
        paths.is_tree().then_some(numbers)
    }

    /// Adds its vectors to the bitmap of its function's record.
    pub fn fill(&self, bitmap: &mut Vec<u8>, function: &FunctionMap, lanes: &[u64]) -> Option<()> {
        let (first, paths) = (self.first_bit?, self.paths()?);
        bitmap.resize(bitmap.len().max((first + paths.vectors).div_ceil(8) as usize), 0);
        for number in self.taken(&paths, &Terms::of(function, lanes).ok()?, lanes)? {
            bitmap[(first + number) as usize / 8] |= 1 << ((first + number) % 8);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::Next::{Condition, Outcome};
    use super::*;

    /// `(a && !(b || c)) || d`, with the steps that clang 22 emits for it.
    #[test]
    fn vectors_have_llvms_numbers() {
        let graph = vec![
            [Condition(3), Condition(1)],
            [Condition(2), Condition(3)],
            [Outcome(true), Condition(3)],
            [Outcome(false), Outcome(true)],
        ];
        let paths = Paths::of(graph).unwrap();
        assert_eq!((paths.vectors, &paths.steps[..]), (7, &[[0, 0], [0, 1], [6, 2], [0, 3]][..]));
        assert_eq!(paths.vector(6), Vector { outcome: true, evaluated: 0b0111, values: 0b0001 });
        assert_eq!(paths.vector(1), Vector { outcome: false, evaluated: 0b1011, values: 0b0011 });
    }

    #[test]
    fn a_graph_with_a_circle_or_an_unreached_condition_is_refused() {
        let end = [Outcome(false), Outcome(true)];
        assert!(Paths::of(vec![[Condition(0), Outcome(true)]]).is_none());
        assert!(Paths::of(vec![[Condition(2), Outcome(true)], end]).is_none());
        assert!(Paths::of(vec![end, end]).is_none());
    }
}
