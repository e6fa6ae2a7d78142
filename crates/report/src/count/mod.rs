//! From one unit's counters to counts on its source files.

mod blocks;
mod bodies;
mod clang_faults;
mod decisions;
mod divergence;
mod evaluate;
mod executed;
mod line_rules;
mod regions;
mod tests;
mod weigh;

use lanecount_profile::device::{Build, FunctionMap, Mode, Position, Shape, SourceFile, SourceMap};

pub use bodies::Facts;
pub use evaluate::Counters;
use evaluate::Evaluator;
pub use tests::TestLines;

use crate::model::{Arm, Function, Instance, Line, Side, Tally, symbol_of};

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

/// Those of each block, or of each region.
pub fn lanes_of(function: &FunctionMap, counters: Counters) -> Result<Vec<u64>, BadMap> {
    let counts = match &function.shape {
        Shape::Blocks { blocks, .. } => blocks.iter().map(|block| block.count).collect(),
        Shape::Regions { regions, .. } => regions.iter().map(|region| region.count).collect(),
        Shape::NeverCompiled { .. } => Vec::new(),
    };
    let lanes = Evaluator::new(function, counters).and_then(|values| {
        counts.into_iter().map(|count| Ok(values.tally(count)?.hits())).collect()
    });
    lanes.map_err(|Dangling(what)| BadMap { function: function.name.clone(), what })
}

/// What one input says of one file.
pub struct Contribution {
    pub file: SourceFile,
    pub side: Side,
    pub facts: Facts,
    /// The build chose the file, so no guess at whether it is the system's is needed.
    pub is_chosen: bool,
    /// The starts of the functions whose calls the compiler works out.
    pub compile_time: Vec<Position>,
}

impl Contribution {
    pub fn new(file: SourceFile, side: Side, facts: Facts) -> Self {
        Self { file, side, facts, is_chosen: false, compile_time: Vec::new() }
    }
}

/// Collects the functions of one translation unit.
pub struct UnitCounter<'a> {
    target: &'a str,
    /// Whether the code was counted after optimisation.
    optimised: bool,
    /// See [`crate::Options::flat`].
    flat: bool,
    /// Whether its regions are clang's.
    is_clangs: bool,
    /// One for each of the unit's files.
    facts: Vec<Facts>,
    weighing: Option<weigh::Weighing>,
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
        let facts = (0..file_count).map(|_| Facts::default()).collect();
        Self { target, optimised, flat, is_clangs: true, facts, weighing: None }
    }

    pub fn of_map(map: &SourceMap, target: &'a str, flat: bool) -> Self {
        let is_clangs = !map.build.as_ref().is_some_and(|build| build.is_marked);
        Self { is_clangs, ..Self::new(map.files.len(), target, map.mode == Mode::Profile, flat) }
    }

    pub fn add(&mut self, function: &FunctionMap, counters: Counters) -> Result<(), BadMap> {
        let describe = |Dangling(what)| BadMap { function: function.name.clone(), what };
        self.try_add(function, counters).map_err(describe)
    }

    pub fn finish(
        mut self,
        files: &[SourceFile],
        side: Side,
        build: Option<&Build>,
    ) -> Vec<Contribution> {
        self.finish_weighing();
        let each = files.iter().zip(self.facts).map(|(file, facts)| Contribution {
            is_chosen: build.is_some() && !file.system,
            ..Contribution::new(file.clone(), side, facts)
        });
        let mut all: Vec<Contribution> = each.collect();
        for &(file, start) in build.iter().flat_map(|build| &build.compile_time) {
            all.get_mut(file as usize).into_iter().for_each(|it| it.compile_time.push(start));
        }
        all.retain(|it| !it.facts.is_empty() || !it.compile_time.is_empty());
        all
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
        let weighing = self.weighing.as_mut().filter(|_| function.kernel);
        let instance = Instance {
            instructions: weighing.map_or(0, |it| it.take_kernel(function)),
            launches: None,
            symbol: symbol_of(&function.name).to_owned(),
            target: self.target.to_owned(),
            kernel: function.kernel,
            entry,
            work,
            lines,
            arms,
        };
        let facts = self.file(file)?;
        let is_unused = !entry.is_compiled() && matches!(function.shape, Shape::Regions { .. });
        let coverage = facts
            .unused
            .last_mut()
            .filter(|_| is_unused)
            .map_or(&mut facts.coverage, |it| &mut it.1);
        coverage.functions.push(Function::new(start, last_line, instance));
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
