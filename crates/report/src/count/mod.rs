//! From one unit's counters to counts on its source files.

mod blocks;
mod divergence;
mod evaluate;
mod line_rules;
mod regions;

use lanecount_profile::device::{Block, FunctionMap, Position, Shape, SourceFile};

pub use evaluate::Counters;
use evaluate::Evaluator;
use line_rules::Span;

use crate::model::{Arm, Coverage, Function, Instance, Line, Side, Tally, symbol_of};

/// A map refers to something that it does not hold.
#[derive(Debug, thiserror::Error)]
#[error("the map of {function} is damaged: it refers to {what} that does not exist")]
pub struct BadMap {
    function: String,
    what: &'static str,
}

/// The kind of thing that an index did not find.
struct Dangling(&'static str);

fn look_up<'a, T>(items: &'a [T], index: u32, what: &'static str) -> Result<&'a T, Dangling> {
    items.get(index as usize).ok_or(Dangling(what))
}

pub fn lanes_of(
    function: &FunctionMap,
    blocks: &[Block],
    counters: Counters,
) -> Result<Vec<u64>, BadMap> {
    let lanes = Evaluator::new(function, counters).and_then(|values| {
        blocks.iter().map(|block| Ok(values.tally(block.count)?.hits())).collect()
    });
    lanes.map_err(|Dangling(what)| BadMap { function: function.name.clone(), what })
}

/// What is known of one file before all units have been seen.
#[derive(Debug, Default)]
pub struct Facts {
    /// Clang's regions become lines only once those of all functions are together.
    spans: Vec<Span>,
    coverage: Coverage,
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.coverage.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.spans.append(&mut other.spans);
            self.coverage.append(other.coverage);
        }
    }

    pub fn finish(mut self) -> Coverage {
        let lines = line_rules::lines(self.spans);
        self.coverage.lines.extend(lines.into_iter().map(|(line, _)| line));
        self.coverage.consolidate();
        self.coverage
    }
}

impl From<Coverage> for Facts {
    fn from(coverage: Coverage) -> Self {
        Self { spans: Vec::new(), coverage }
    }
}

/// What one input says of one file.
pub struct Contribution {
    pub file: SourceFile,
    pub side: Side,
    pub facts: Facts,
}

/// Collects the functions of one translation unit.
pub struct UnitCounter<'a> {
    target: &'a str,
    /// Whether the code was counted after optimisation.
    optimised: bool,
    /// See [`crate::Options::flat`].
    flat: bool,
    /// One for each of the unit's files.
    facts: Vec<Facts>,
}

/// Where a function is, and what ran of it in that file.
struct Body {
    file: u32,
    start: Position,
    last_line: u32,
    work: Tally,
    lines: Vec<Line>,
    arms: Vec<Arm>,
}

impl<'a> UnitCounter<'a> {
    pub fn new(file_count: usize, target: &'a str, optimised: bool, flat: bool) -> Self {
        Self { target, optimised, flat, facts: (0..file_count).map(|_| Facts::default()).collect() }
    }

    pub fn add(&mut self, function: &FunctionMap, counters: Counters) -> Result<(), BadMap> {
        let describe = |Dangling(what)| BadMap { function: function.name.clone(), what };
        self.try_add(function, counters).map_err(describe)
    }

    pub fn finish(self, files: &[SourceFile], side: Side) -> Vec<Contribution> {
        let used = files.iter().zip(self.facts).filter(|(_, facts)| !facts.is_empty());
        used.map(|(file, facts)| Contribution { file: file.clone(), side, facts }).collect()
    }

    fn try_add(&mut self, function: &FunctionMap, counters: Counters) -> Result<(), Dangling> {
        let values = Evaluator::new(function, counters)?;
        let entry = values.tally(function.entry)?;
        let body = match &function.shape {
            Shape::Regions { files, regions } => regions::count(self, &values, files, regions)?,
            Shape::Blocks { blocks, lines } => blocks::count(self, &values, blocks, lines)?,
            Shape::NeverCompiled { file, lines } => self.add_never_compiled(*file, lines, entry)?,
        };
        let Some(Body { file, start, last_line, work, lines, arms }) = body else { return Ok(()) };
        let instance = Instance {
            symbol: symbol_of(&function.name).to_owned(),
            target: self.target.to_owned(),
            kernel: function.kernel,
            entry,
            work,
            lines,
            arms,
        };
        self.file(file)?.coverage.functions.push(Function::new(start, last_line, instance));
        Ok(())
    }

    fn add_never_compiled(
        &mut self,
        file: u32,
        numbers: &[u32],
        tally: Tally,
    ) -> Result<Option<Body>, Dangling> {
        let lines: Vec<_> = numbers.iter().map(|&number| Line { number, tally }).collect();
        self.file(file)?.coverage.lines.extend(&lines);
        let range = numbers.iter().min().zip(numbers.iter().max());
        Ok(range.map(|(&line, &last_line)| {
            let start = Position { line, column: 0 };
            Body { file, start, last_line, work: tally, lines, arms: Vec::new() }
        }))
    }

    fn file(&mut self, index: u32) -> Result<&mut Facts, Dangling> {
        self.facts.get_mut(index as usize).ok_or(Dangling("a file"))
    }
}
