//! Chooses where a function is counted, marks those places, and describes it for reports.
//!
//! A function's sites are its blocks, under their own numbers, and then the edges that are counted.

mod lines;
pub(crate) mod locations;
mod sources;

use lanecount_cfg::{ByNode, Flow, Node};
use lanecount_counting::{Costs, Probes};
use lanecount_counting::{Expressions, MarkMap, map_blocks};
use lanecount_profile::device::{Count, Detail, FunctionMap, RecordLayout, Shape, Site, Term};

use crate::blocks::Blocks;
use crate::calls::Calls;
use crate::syntax::{Edits, Function, Kind, Marker, Operation, Statement, Wanted};
use crate::{Options, Result};
use lines::Lines;
pub use sources::Sources;

pub struct Mapper<'a> {
    pub options: &'a Options<'a>,
    pub function: &'a Function<'a>,
    pub blocks: &'a Blocks,
    pub first_site: u32,
    /// Whether every thread of a launch is certain to enter its kernel, and to be counted.
    pub whole_launches: bool,
}

pub struct Mapped {
    pub map: FunctionMap,
    pub record: RecordLayout,
    pub markers: Edits<'static>,
}

impl Mapper<'_> {
    /// `None` for a function that nobody asked to measure.
    pub fn map(&self, sources: &mut Sources) -> Option<Mapped> {
        let detail = self.options.detail;
        let (body, graph) = (&self.function.body, &self.blocks.graph);
        let lines = Lines::of(body, self.blocks, sources);
        if lines.uses.is_empty() && lines.any_ignored {
            return None;
        }

        let probes = self.probes();
        let mut flow = Flow::unknown(graph);
        for &node in &probes.nodes {
            flow.nodes[node] = Some(Term::Site(Site(node.raw())));
        }
        for (&edge, site) in probes.edges.iter().zip(graph.outside().raw()..) {
            flow.edges[edge] = Some(Term::Site(Site(site)));
        }
        let mut expressions = Expressions::default();
        if detail != Detail::Hits {
            flow.solve(graph, &mut expressions);
        }

        let mut has_waves = graph.by_node(false);
        if detail == Detail::Waves {
            let wanted = lines.uses.iter().filter(|it| (self.options.has_waves)(it.line));
            let reported = wanted.flat_map(|line| &line.blocks);
            reported.chain(&[0]).for_each(|&block| has_waves[Node::from_raw(block)] = true);
        }
        let count = |block: Node| Count {
            lanes: flow.nodes[block].expect("the probes determine every block"),
            waves: has_waves[block].then_some(Site(block.raw())),
        };
        let counts: Vec<Count> = graph.nodes().map(count).collect();

        let (name, hash) = (self.function.name, self.blocks.hash(body));
        let record = RecordLayout {
            name: name.into(),
            // Records add up by this hash, which they may only if the same places were counted.
            hash: hash ^ probes.hash(),
            detail,
            has_uniform: false,
            first_site: self.first_site,
            counters: (graph.nodes().len() + probes.edges.len()) as u32,
        };
        let blocks = map_blocks(graph, &counts, &flow.edges, &lines.of_branches);
        let map = FunctionMap {
            name: name.into(),
            hash,
            kernel: self.function.is_kernel,
            detail,
            first_site: self.first_site,
            expressions: expressions.0,
            entry: counts[0],
            shape: Shape::Blocks { blocks, lines: lines.uses },
        };
        Some(Mapped { map, record, markers: self.markers(&probes, &has_waves) })
    }

    /// A thread may crash in any call, so for these marks a block ends at each.
    pub fn mark_stretches(
        &self,
        mapped: &mut Mapped,
        marks: &mut MarkMap,
        sources: &mut Sources,
    ) -> Result<()> {
        let body = &self.function.body;
        let stretches = Blocks::of(body, &Calls::none_returning())?;
        let lines = Lines::of(body, &stretches, sources);
        let first = marks.add(&mapped.map, stretches.list.len() as u32, lines.uses);
        for (stretch, site) in stretches.list.iter().zip(first..) {
            let marker = Kind::Marker(Marker { site, wanted: Wanted::Reach });
            mapped.markers.insert(stretch.start, Statement::new(marker, ""));
        }
        Ok(())
    }

    fn probes(&self) -> Probes {
        let graph = &self.blocks.graph;
        if self.options.detail != Detail::Hits && !self.options.naive {
            return Probes::choose(graph, self);
        }
        Probes { nodes: graph.nodes().collect(), edges: Vec::new() }
    }

    fn markers(&self, probes: &Probes, has_waves: &ByNode<bool>) -> Edits<'static> {
        let Blocks { list, graph } = self.blocks;
        let mut edits = Edits::default();
        let mut mark = |index: usize, site: usize, wanted: Wanted, guard: String| {
            let marker = Marker { site: self.first_site + site as u32, wanted };
            edits.insert(index, Statement::new(Kind::Marker(marker), guard));
        };
        let first_counted = usize::from(self.entry_is_free());
        if self.entry_is_free() {
            mark(list[Node::ENTRY].start, 0, Wanted::Launch, String::new());
        }
        for &node in probes.nodes.iter().filter(|&&node| node >= first_counted) {
            mark(list[node].start, node.index(), Wanted::Lanes, String::new());
        }
        for node in graph.nodes().skip(first_counted).filter(|&node| has_waves[node]) {
            mark(list[node].start, node.index(), Wanted::Waves, String::new());
        }
        for (&edge, site) in probes.edges.iter().zip(list.len()..) {
            let from = graph.edges()[edge].from;
            let branch = list[from].end.expect("it has a branch");
            let taken = self.function.body[branch].guard().expect("its branch is conditional");
            let guard = if edge == graph.first_outgoing(from) { taken.opposite() } else { taken };
            mark(branch, site, Wanted::Lanes, guard.to_string());
        }
        edits
    }
}

impl Costs for Mapper<'_> {
    fn entry_is_free(&self) -> bool {
        let is_derived = self.options.detail != Detail::Hits && !self.options.naive;
        is_derived && self.function.is_kernel && self.whole_launches
    }

    fn can_count_edges(&self, node: Node) -> bool {
        let block = &self.blocks.list[node];
        let is_branch = |end: usize| self.function.body[end].operation() == Operation::Branch;
        block.falls_through && block.successors.len() == 2 && block.end.is_some_and(is_branch)
    }

    fn only_returns(&self, node: Node) -> bool {
        let block = &self.blocks.list[node];
        block.successors.is_empty() && block.end == Some(block.start)
    }
}
