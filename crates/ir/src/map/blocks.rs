//! The map of a function without coverage regions: its graph, and the lines of its blocks.

use std::collections::BTreeMap;

use lanecount_lowering::{Expressions, map_blocks, separate_copies};
use lanecount_plan::{Flow, Graph};
use lanecount_profile::device::{Count, Detail, LineUse, Shape, Term};

use super::{Mapped, Mapper, Sites};
use crate::increments::Increment;
use crate::syntax::{Callee, Function, Place, Statement};
use crate::{FileRole, Result};

impl Mapper<'_> {
    pub fn blocks(
        &mut self,
        name: &[u8],
        function: &Function,
        increments: &[Increment],
    ) -> Result<Mapped> {
        let Some((mut lines, mut branch_lines)) = self.lines(function, |place| place.block) else {
            return Ok(None);
        };
        let mut successors = function.targets()?;
        for targets in &mut successors {
            let mut seen = std::collections::HashSet::new();
            targets.retain(|&target| seen.insert(target));
        }
        let graph = Graph::new(&successors, |_| false);
        separate_copies(&graph, &mut lines, &mut branch_lines);
        let mut sites = Sites::new(function, increments);
        let mut expressions = Expressions::default();
        let flow = self.solve(&graph, &mut sites, &mut expressions);

        let mut is_reported = vec![false; successors.len()];
        is_reported[0] = true;
        lines
            .iter()
            .flat_map(|line| &line.blocks)
            .for_each(|&block| is_reported[block as usize] = true);
        let counts: Vec<Count> = (0..successors.len())
            .map(|block| {
                let lanes = flow.nodes[block].expect("every block was solved or probed");
                let has_counter = sites.own_counter.contains_key(&block);
                match self.detail {
                    Detail::Waves if is_reported[block] || has_counter => {
                        self.measured_at(sites.of_block(block), lanes)
                    }
                    _ => Count { lanes, waves: None },
                }
            })
            .collect();

        let blocks = map_blocks(&graph, &counts, &flow.edges, &branch_lines);
        let shape = Shape::Blocks { blocks, lines };
        Ok(sites.finish(self.function_map(name, expressions.0, counts[0], shape), increments))
    }

    /// Gives every block its lanes, by a probe where the counters do not determine them.
    fn solve(&self, graph: &Graph, sites: &mut Sites, expressions: &mut Expressions) -> Flow<Term> {
        let mut flow = Flow::unknown(graph);
        if self.detail != Detail::Hits {
            for (&block, &site) in &sites.own_counter {
                flow.nodes[block] = Some(Term::Site(site));
            }
            flow.solve(graph, expressions);
        }
        for block in 0..graph.outside() {
            flow.nodes[block].get_or_insert_with(|| Term::Site(sites.of_block(block)));
        }
        flow
    }

    /// The lines, and for each block the one that its terminator is on. `None` if every line of the
    /// function is in an ignored file. `part_of` says which block or stretch an instruction is in.
    pub(super) fn lines(
        &mut self,
        function: &Function,
        part_of: impl Fn(Place) -> usize,
    ) -> Option<(Vec<LineUse>, Vec<Option<u32>>)> {
        let mut lines: Vec<LineUse> = Vec::new();
        let mut index_of = BTreeMap::new();
        let mut branch_lines = vec![None; function.blocks.len()];
        let mut any_ignored = false;
        let work = function.places().filter(|(_, instruction)| does_work(instruction));
        let declaration = (Place { block: 0, index: 0 }, &function.header);
        for (place, instruction) in std::iter::once(declaration).chain(work) {
            let (part, is_last) = (part_of(place) as u32, instruction.is_terminator());
            for location in self.debug_info.locations(instruction) {
                let role = self.files.role(location.path);
                if role == FileRole::Ignored {
                    any_ignored = true;
                    continue;
                }
                let (file, line) = (self.files.index(location.path), location.position.line);
                let index =
                    *index_of.entry((file, line, location.inlined_at)).or_insert(lines.len());
                if index == lines.len() {
                    lines.push(LineUse { file, line, blocks: Vec::new() });
                }
                if lines[index].blocks.last() != Some(&part) {
                    lines[index].blocks.push(part);
                }
                if is_last && role == FileRole::Measured {
                    branch_lines[place.block].get_or_insert(index as u32);
                }
            }
        }
        (!lines.is_empty() || !any_ignored).then_some((lines, branch_lines))
    }
}

/// The optimiser shares jumps and bookkeeping between paths, so their lines say nothing.
fn does_work(instruction: &Statement) -> bool {
    const BOOKKEEPING: &[&str] =
        &["@llvm.instrprof.", "@llvm.lifetime.", "@llvm.dbg.", "@llvm.experimental.noalias"];
    match instruction.opcode() {
        "phi" | "alloca" | "unreachable" => false,
        "br" => instruction.condition().is_some(),
        "ret" => !instruction.has("void"),
        _ => !instruction.call().is_some_and(|call| {
            matches!(call.callee, Callee::Named(name) if BOOKKEEPING.iter().any(|start| name.starts_with(start)))
        }),
    }
}
