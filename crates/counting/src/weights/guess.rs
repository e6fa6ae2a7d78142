//! How often blocks run where nothing counts them, as in a mathematical library's inlined code.
//! The heuristics are of the kind that Ball and Larus (1993) describe.

use lanecount_cfg::{ByNode, Loops, Node};

use super::Code;

const ROUNDS: f64 = 8.0;
const ROUNDS_OF_REMAINDER: f64 = 2.0;
/// Beside an ordinary edge's odds of 1.
const RARE: f64 = 0.002;
/// Of an arm beside the way around it. A wave runs the arm if any of its lanes does.
const ARM: f64 = 3.0;

#[derive(Clone, Copy)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    Greater,
    NotANumber,
}

pub struct Comparison {
    pub relation: Relation,
    pub is_float: bool,
    /// The right side, if it is a constant.
    pub constant: Option<f64>,
}

impl Comparison {
    /// Its outcome for a special value, if it tests for one.
    pub fn rare_outcome(&self) -> Option<bool> {
        // The sine's argument is reduced the slow way from about 10^5. An integer this large is
        // the exponent of an infinity.
        let is_huge = |it: f64| it >= if self.is_float { 1e5 } else { f64::from(0x7f00_0000) };
        let is_special = self.constant.is_some_and(is_huge);
        match self.relation {
            Relation::NotANumber => Some(true),
            Relation::Equal => (self.is_float || is_special).then_some(true),
            Relation::Unequal => (self.is_float || is_special).then_some(false),
            Relation::Greater => is_special.then_some(true),
            Relation::Less => is_special.then_some(false),
        }
    }
}

pub fn is_rarely_called(name: &str) -> bool {
    ["slowpath", "mediumpath", "_f64_full", "__assert"].iter().any(|it| name.contains(it))
}

/// For one call of the function.
pub fn frequencies(Code { graph, blocks }: &Code, loops: &Loops) -> ByNode<f64> {
    let mut runs = graph.by_node(0.0_f64);
    runs[Node::ENTRY] = 1.0;
    let ranks = graph.ranks();
    for node in graph.reverse_postorder() {
        let own_loop = loops.innermost[node].map(|id| &loops.all[id]);
        let is_remainder = own_loop.is_some_and(|it| {
            it.latches.iter().chain([&it.header]).any(|&end| blocks[end].is_remainder)
        });
        let rounds = if is_remainder { ROUNDS_OF_REMAINDER } else { ROUNDS };
        if own_loop.is_some_and(|it| it.header == node) {
            runs[node] = (runs[node] * rounds).min(f32::MAX.into());
        }
        let ends_loop = own_loop.is_some_and(|own| {
            graph.successors(node).any(|to| own.exits.binary_search(&to).is_ok())
        });
        let odds = |to: Node| match own_loop {
            _ if blocks[to].is_rare || blocks[node].unlikely == Some(to) => RARE,
            Some(own) if own.exits.binary_search(&to).is_ok() => 1.0 / (rounds - 1.0),
            _ if graph.incoming(to).len() == 1 && !ends_loop => ARM,
            _ => 1.0,
        };
        let share = runs[node] / graph.successors(node).map(odds).sum::<f64>();
        for to in graph.successors(node).filter(|&to| ranks[to] > ranks[node]) {
            runs[to] += share * odds(to);
        }
    }
    runs
}
