//! The map of a function without coverage regions: its graph, and the lines of its blocks.

use lanecount_cfg::{Dominance, Flow, Graph, Node};
use lanecount_counting::{Expressions, entries_of_call, map_blocks, separate_copies};
use lanecount_profile::device::{Count, Detail, Shape, Term};

use super::expansions::Expansions;
use super::{Mapped, Mapper, Sites};
use crate::Result;
use crate::increments::Increment;
use crate::syntax::Function;

impl Mapper<'_> {
    pub fn blocks(
        &mut self,
        name: &[u8],
        function: &Function,
        increments: &[Increment],
    ) -> Result<Mapped> {
        let mut successors = function.targets()?;
        for targets in &mut successors {
            let mut seen = std::collections::HashSet::new();
            targets.retain(|&target| seen.insert(target));
        }
        let graph = Graph::new(&successors, |_| false);
        let expansions = Expansions::of(function, &graph, self.debug_info);
        let Some(found) = self.lines(function, &expansions, |place| place.block) else {
            return Ok(None);
        };
        let dominance = Dominance::of(&graph);
        let (mut lines, mut branch_lines) = found.with_calls(|blocks, ends_inside| {
            let nodes: Vec<Node> = blocks.iter().copied().map(Node::new).collect();
            let entries = entries_of_call(&graph, &dominance, &nodes, |it| ends_inside(it.index()));
            entries.into_iter().map(Node::index).collect()
        });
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
        for block in 0..graph.nodes().len() {
            flow.nodes[block].get_or_insert_with(|| Term::Site(sites.of_block(block)));
        }
        flow
    }
}
