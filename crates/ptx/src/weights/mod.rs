//! Weighs the lines of a module that has its markers, and no counters yet.
//!
//! The anchors are the markers that count waves. The instructions are those that `ptxas` makes of
//! the module, where it is at hand, and otherwise a guess from the PTX.

mod costs;
mod machine;

use foldhash::{HashMap, HashSet};
use lanecount_cfg::Node;
use lanecount_counting::weights::{
    AnchorId, BlockCode, Code, Line, OwnFiles, is_rarely_called, weigh,
};
use lanecount_profile::device::{Detail, SourceMap, Weights};

use crate::Options;
use crate::blocks::{Block, Blocks};
use crate::calls::Calls;
use crate::count::markers;
use crate::map::locations::Locations;
use crate::syntax::{Function, Kind, Marker, Module, Statement, Wanted};
pub use machine::{Flow, Instruction, Routine};

/// In instructions. Assembling a larger module twice would add seconds to its build.
const MOST_ASSEMBLED: usize = 30_000;

/// A function whose control flow is understood.
struct Weighed<'a> {
    function: &'a Function<'a>,
    blocks: Blocks,
    /// For each statement.
    lines: Vec<Line>,
}

pub(crate) fn add(module: &Module, calls: &Calls, options: &Options, map: &mut SourceMap) {
    let Some(build) = map.build.as_mut().filter(|_| options.detail == Detail::Waves) else {
        return;
    };
    let mut own = OwnFiles::of(&map.files);
    let index = |(number, path): (u32, std::path::PathBuf)| {
        Some((number, own.index(&std::path::absolute(path).ok()?.to_string_lossy())?))
    };
    let files: HashMap<u32, u32> = module.files().into_iter().filter_map(index).collect();
    let mut functions = Vec::new();
    for function in module.functions() {
        let Ok(blocks) = Blocks::of(&function.body, calls) else { continue };
        functions.push(Weighed { function, blocks, lines: lines_of(&function.body, &files) });
    }

    // A site that counts only some of the lanes that pass says nothing about the code around it.
    let all_markers =
        || functions.iter().map(|it| &it.function.body).flat_map(|it| wave_markers(it));
    let guarded: HashSet<u32> = all_markers().filter(|it| it.1).map(|it| it.0).collect();
    if all_markers().next().is_none() {
        return;
    }
    let index_of: HashMap<&str, usize> =
        functions.iter().map(|it| it.function.name).zip(0..).collect();
    let mut codes: Vec<Code> = functions.iter().map(|it| it.code(&index_of, &guarded)).collect();
    let size: usize = codes.iter().flat_map(|it| &it.blocks).map(|it| it.costs.len()).sum();
    let assemble = || (options.assemble)(&machine::numbered(module, &functions));
    let routines = (size <= MOST_ASSEMBLED).then(assemble).flatten();
    routines.iter().for_each(|routines| machine::replace_costs(&functions, routines, &mut codes));
    let weights = weigh(&codes, |anchor| vec![anchor.index]);
    build.weights =
        Some(Weights { is_machine_code: routines.is_some(), has_exact_anchors: true, ..weights });
}

/// Each one's site, and whether it has a guard.
fn wave_markers<'a>(body: &'a [Statement]) -> impl Iterator<Item = (u32, bool)> + 'a {
    let counts_waves = |it: &(usize, Marker)| matches!(it.1.wanted, Wanted::Waves | Wanted::Launch);
    markers(body).filter(counts_waves).map(|(at, it)| (it.site, !body[at].text.trim().is_empty()))
}

/// The innermost line in one of `files`. Code that the compiler made up goes with that before it.
fn lines_of(body: &[Statement], files: &HashMap<u32, u32>) -> Vec<Line> {
    let (mut locations, mut line) = (Locations::default(), None);
    let mut lines = Vec::with_capacity(body.len());
    for statement in body {
        if statement.kind == Kind::Location {
            let innermost = locations.read(statement);
            let mut chain = locations.chain(innermost).map(|it| it.position);
            line = chain.find_map(|it| Some((*files.get(&it.file)?, it.line))).or(line);
        }
        lines.push(line);
    }
    lines
}

impl Weighed<'_> {
    fn code(&self, index_of: &HashMap<&str, usize>, guarded: &HashSet<u32>) -> Code {
        let blocks = self.blocks.list.iter().map(|it| self.block_code(it, index_of, guarded));
        Code { graph: self.blocks.graph.clone(), blocks: blocks.collect() }
    }

    fn block_code(
        &self,
        block: &Block,
        index_of: &HashMap<&str, usize>,
        guarded: &HashSet<u32>,
    ) -> BlockCode {
        let statements = &self.function.body[block.statements.clone()];
        let sites = wave_markers(statements).map(|it| it.0).filter(|it| !guarded.contains(it));
        let mut code = BlockCode {
            anchors: sites.map(|index| AnchorId { rank: 0, index }).collect(),
            ..BlockCode::default()
        };
        for (statement, &line) in statements.iter().zip(&self.lines[block.statements.clone()]) {
            if statement.kind == Kind::Directive {
                code.is_remainder |= statement.text.contains("\"nounroll\"");
            } else if statement.kind == Kind::Instruction {
                let callee = statement.callee();
                code.costs.push((line, costs::instructions(statement)));
                code.calls.extend(callee.and_then(|it| Some((line, *index_of.get(it)?))));
                code.is_rare |= callee.is_some_and(is_rarely_called) || costs::is_rare(statement);
            }
        }
        if let [onward, taken] = block.successors[..] {
            let is_taken = costs::is_rarely_taken(statements);
            code.unlikely = is_taken.map(|it| Node::new(if it { taken } else { onward }));
        }
        code
    }
}
