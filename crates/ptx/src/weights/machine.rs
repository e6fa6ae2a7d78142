//! Gives each block of PTX the machine instructions that run when it does.
//!
//! `ptxas` predicates short arms, moves code out of loops and unrolls them further. So an
//! instruction is not counted in the block that it came from, but in the one that governs its block
//! of machine code, and only once for all of that block's copies.

use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use lanecount_cfg::{ByNode, Dominance, Graph, LoopId, Loops, Node};
use lanecount_counting::weights::{Code, Line};

use super::{Weighed, costs};
use crate::syntax::{Item, Kind, Module};

/// In instructions. A longer block before a loop holds some of its rounds.
const LONGEST_TEST: usize = 10;
/// A guess of the share of an arm's waves whose other lanes have gone another way.
const SPLIT_WAVES: f64 = 0.5;

/// The machine code of one function.
pub type Routine = Vec<Instruction>;

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Its line in the cubin's table. 0 is none.
    pub line: u32,
    pub opcode: u16,
    pub is_predicated: bool,
    pub flow: Flow,
}

/// Where a wave usually goes next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Onward,
    /// To an instruction of the routine, or out of it.
    Branch {
        to: Option<usize>,
        is_conditional: bool,
    },
    /// On, once all the wave's lanes have come. Each group of them runs this by itself.
    Join,
    /// By a table, to code that nothing else leads to.
    Table,
    /// Through a routine of the assembler's own, of so many instructions.
    Helper(u32),
    /// Through one that only special values need.
    SlowPath,
}

/// The module without markers. Its lines number the statements of `functions` from 1.
pub(super) fn numbered(module: &Module, functions: &[Weighed]) -> String {
    let (mut text, mut first, mut rest) = (String::new(), 1, functions.iter().peekable());
    for item in &module.items {
        match item {
            Item::Directive(it) if matches!(it.first_word(), ".file" | ".section") => {}
            Item::Directive(it) => text += &it.text,
            Item::Function(function) => {
                let is_weighed = rest.next_if(|it| std::ptr::eq(it.function, function)).is_some();
                text += function.header;
                for (statement, line) in function.body.iter().zip(first..) {
                    if is_weighed && statement.kind == Kind::Instruction {
                        let _ = write!(text, "\n.loc 1 {line} 0\n");
                    }
                    if !matches!(statement.kind, Kind::Location | Kind::Marker(_)) {
                        text += &statement.text;
                    }
                }
                text += function.footer;
                first += if is_weighed { function.body.len() } else { 0 };
            }
        }
    }
    text + "\n.file 1 \"statements\"\n"
}

/// A function that has no routine keeps its guessed costs.
pub(super) fn replace_costs(functions: &[Weighed], routines: &[Routine], codes: &mut [Code]) {
    let mut firsts = vec![1];
    functions.iter().for_each(|it| firsts.push(firsts[firsts.len() - 1] + it.lines.len() as u32));
    let mut is_done = vec![false; functions.len()];
    for routine in routines {
        let owner = |it: &Instruction| firsts.partition_point(|&first| first <= it.line);
        let Some(index) = most_common(routine.iter().map(|it| (owner(it), 1))) else { continue };
        // Each kernel has its own copy of what it calls.
        let Some(index) = index.checked_sub(1).filter(|&it| is_done.get(it) == Some(&false)) else {
            continue;
        };
        is_done[index] = true;
        let costs = Translation::new(&functions[index], firsts[index], routine).costs();
        codes[index].blocks.iter_mut().zip(costs).for_each(|(block, costs)| block.costs = costs);
    }
}

/// Of those with equal votes, the least.
fn most_common<T: Ord>(votes: impl Iterator<Item = (T, usize)>) -> Option<T> {
    let mut sums = BTreeMap::new();
    votes.for_each(|(choice, votes)| *sums.entry(choice).or_insert(0) += votes);
    sums.into_iter().rev().max_by_key(|it| it.1).map(|it| it.0)
}

/// `starts` has the first instruction of each block, and then the routine's end.
fn successors(routine: &Routine, starts: &[usize]) -> Vec<Vec<usize>> {
    let last_of = |block: usize| routine[starts[block + 1] - 1].flow;
    let of_block = |block: usize| {
        let next = starts[block + 1];
        let targets = match last_of(block) {
            Flow::Branch { to, is_conditional } => [is_conditional.then_some(next), to],
            _ => [Some(next), None],
        };
        let targets = targets.into_iter().flatten().filter(|&it| it < routine.len());
        targets.map(|it| starts.partition_point(|&start| start < it)).collect()
    };
    let mut all: Vec<Vec<usize>> = (0..starts.len() - 1).map(of_block).collect();
    let reached: HashSet<usize> = all.iter().flatten().copied().collect();
    let mut table = None;
    for block in 0..all.len() {
        if let Some(table) = table.filter(|_| !reached.contains(&block)) {
            let cases: &mut Vec<usize> = &mut all[table];
            cases.push(block);
        }
        table = (last_of(block) == Flow::Table).then_some(block).or(table);
    }
    all
}

struct Translation<'a> {
    ptx: &'a Weighed<'a>,
    first_line: u32,
    ptx_loops: Loops,
    ptx_dominance: Dominance,
    /// The blocks of machine code.
    blocks: ByNode<&'a [Instruction]>,
    graph: Graph,
    loops: Loops,
}

impl<'a> Translation<'a> {
    fn new(ptx: &'a Weighed<'a>, first_line: u32, routine: &'a Routine) -> Self {
        let mut starts = vec![0, routine.len()];
        for (index, instruction) in routine.iter().enumerate() {
            let to = match instruction.flow {
                Flow::Branch { to, .. } => to,
                Flow::Table => None,
                _ => continue,
            };
            starts.extend(to.into_iter().chain([index + 1]).filter(|&it| it < routine.len()));
        }
        starts.sort_unstable();
        starts.dedup();
        let graph = Graph::new(&successors(routine, &starts), |_| false);
        Self {
            ptx,
            first_line,
            ptx_loops: Loops::of(&ptx.blocks.graph),
            ptx_dominance: Dominance::of(&ptx.blocks.graph),
            blocks: starts.windows(2).map(|span| &routine[span[0]..span[1]]).collect(),
            loops: Loops::of(&graph),
            graph,
        }
    }

    /// The index of the statement that it was made of.
    fn origin(&self, instruction: &Instruction) -> Option<usize> {
        Some(instruction.line.checked_sub(self.first_line)? as usize)
            .filter(|&it| it < self.ptx.lines.len())
    }

    fn origin_block(&self, instruction: &Instruction) -> Option<Node> {
        let (origin, blocks) = (self.origin(instruction)?, &self.ptx.blocks.list.raw);
        Some(Node::new(blocks.partition_point(|it| it.statements.end <= origin)))
    }

    /// The block of PTX that the conditional branch at its end came from.
    fn branching(&self, node: Node) -> Option<Node> {
        let last = self.blocks[node].last()?;
        matches!(last.flow, Flow::Branch { is_conditional: true, .. })
            .then(|| self.origin_block(last))?
    }

    /// The block of PTX that runs as often as `node`. `branching` are those that kept their branch.
    fn governor(&self, node: Node, branching: &HashSet<Node>) -> Option<Node> {
        let depth = self.loops.around(node).count();
        let votes = || {
            self.blocks[node].iter().filter(|it| !it.is_predicated).filter_map(|it| {
                let statement = &self.ptx.function.body[self.origin(it)?];
                // These stay where they are, while arithmetic moves.
                let is_fixed =
                    !statement.operation().is_pure() && !statement.opcode().contains("param");
                Some((self.origin_block(it)?, if is_fixed { 16 } else { 1 }))
            })
        };
        // What is deeper in loops there than here was moved out of them, or they were unrolled.
        let is_as_deep = |block: &Node| self.ptx_loops.around(*block).count() == depth;
        let mut governor = (self.branching(node).filter(is_as_deep))
            .or_else(|| most_common(votes().filter(|it| is_as_deep(&it.0))))
            .or_else(|| self.branching(node))
            .or_else(|| most_common(votes()))?;

        // An arm whose branch is gone runs whenever its condition does.
        let present: HashSet<Node> = votes().map(|it| it.0).collect();
        let own_loop = self.ptx_loops.innermost[governor];
        for above in self
            .ptx_dominance
            .above(governor)
            .take_while(|it| !branching.contains(it) && self.ptx_loops.innermost[*it] == own_loop)
        {
            if present.contains(&above) {
                governor = above;
            }
        }
        Some(governor)
    }

    /// How many copies of a block of PTX these blocks of machine code hold. They are so many whole
    /// times `larger` than its smallest version.
    fn copies(&self, block: Node, nodes: &[Node], larger: usize) -> usize {
        let mut repeats = HashMap::<(usize, u16), usize>::default();
        for instruction in nodes.iter().flat_map(|&it| self.blocks[it]) {
            let is_simple = |&it: &usize| costs::instructions(&self.ptx.function.body[it]) == 1.0;
            if let Some(origin) = self.origin(instruction).filter(is_simple)
                && self.origin_block(instruction) == Some(block)
            {
                *repeats.entry((origin, instruction.opcode)).or_default() += 1;
            }
        }
        let mut by_statement = BTreeMap::<usize, usize>::new();
        for ((origin, _), count) in repeats {
            let most = by_statement.entry(origin).or_default();
            *most = count.max(*most);
        }
        let mut counts = Vec::from_iter(by_statement.into_values());
        counts.sort_unstable();
        let Some(&most) = counts.last() else { return 1 };
        // Where the copies share their loads, most statements seem to have only one.
        let unrolled = if larger > 1 { (larger + 1).next_power_of_two().min(most) } else { 1 };
        counts[(counts.len() - 1) / 2].max(unrolled)
    }

    fn costs(&self) -> ByNode<Vec<(Line, f64)>> {
        let mut usual = self.graph.reverse_postorder();
        usual.retain(|&node| self.blocks[node].iter().all(|it| it.flow != Flow::SlowPath));
        let branching = usual.iter().filter_map(|&it| self.branching(it)).collect();
        let mut governed = BTreeMap::<Node, BTreeMap<Option<LoopId>, Vec<Node>>>::new();
        for node in usual {
            if let Some(governor) = self.governor(node, &branching) {
                let by_loop = governed.entry(governor).or_default();
                by_loop.entry(self.loops.innermost[node]).or_default().push(node);
            }
        }

        let mut costs = self.ptx.blocks.graph.by_node(Vec::new());
        for (block, by_loop) in governed {
            // An unrolled loop has lesser versions for its last rounds, which cost about the same.
            let rank = |nodes: &&Vec<Node>| {
                let size: usize = nodes.iter().map(|&it| self.blocks[it].len()).sum();
                (self.loops.around(nodes[0]).count(), size)
            };
            let Some(main) = by_loop.values().max_by_key(rank) else { continue };
            let size = |nodes: &Vec<Node>| rank(&nodes).1;
            let versions = by_loop.values().filter(|it| rank(it).0 == rank(&main).0);
            let smallest = versions.min_by_key(|it| size(it)).unwrap_or(main);
            let copies = self.copies(block, main, size(main) / size(smallest));
            let share = 1.0 / copies as f64;
            main.iter().for_each(|&node| self.add_costs(node, block, share, &mut costs));

            let own_loop = self.ptx_loops.innermost[block];
            let before = self
                .ptx_dominance
                .above(block)
                .find(|&it| own_loop.is_some_and(|id| !self.ptx_loops.holds(id, it)));
            let Some(before) = before else { continue };
            // The tests that choose among the versions run once before the loop.
            let depth = self.loops.around(main[0]).count();
            for &node in by_loop.values().flatten() {
                if self.blocks[node].len() <= LONGEST_TEST
                    && self.loops.around(node).count() < depth
                {
                    self.add_costs(node, before, 1.0, &mut costs);
                }
            }
            // So does a round of the smallest version, which costs more than its share of the largest.
            let dearer = (1.0 - share * size(main) as f64 / size(smallest) as f64).max(0.0);
            smallest.iter().for_each(|&node| self.add_costs(node, before, dearer, &mut costs));
        }
        costs
    }

    /// `share` is how often `node` runs for one run of `block`.
    fn add_costs(&self, node: Node, block: Node, share: f64, costs: &mut ByNode<Vec<(Line, f64)>>) {
        let first = self.ptx.blocks.list[block].statements.start;
        let line_of = |it| self.ptx.lines.get(self.origin(it).unwrap_or(first)).copied().flatten();
        for instruction in self.blocks[node] {
            let more = if let Flow::Helper(size) = instruction.flow { size } else { 0 };
            costs[block].push((line_of(instruction), share * f64::from(1 + more)));
        }
        if let [next] = Vec::from_iter(self.graph.successors(node))[..]
            && let [join @ Instruction { flow: Flow::Join, .. }, ..] = self.blocks[next]
            && self.graph.incoming(next).len() > 1
        {
            costs[block].push((line_of(join), share * SPLIT_WAVES));
        }
    }
}
