//! The fingerprints of an unoptimised function's blocks and branches.
//!
//! To leave a scope, clang stores a number for the destination, runs the scope's shared clean-up
//! block, and switches on that number. In the plain graph any way in could take any way out, and
//! no count after a `break` would follow from clang's. So such blocks get a node for each number.

use std::collections::{BTreeMap, HashMap};

use lanecount_cfg::{ByNode, Fingerprint, Fingerprints, Graph, Node};

use crate::Result;
use crate::syntax::{Block, Function, Kind, Statement};

pub struct Prints {
    pub blocks: Vec<Fingerprint>,
    /// For each block that ends with a two-way branch: how often its condition held.
    pub taken: Vec<Fingerprint>,
}

/// What a block does with the destination's variable.
#[derive(Clone, Copy, Default)]
struct Effect<'a> {
    stores: Option<&'a str>,
    /// It ends with a switch on the variable.
    dispatches: bool,
}

/// The blocks that can be reached, some of them several times.
pub struct Unfolded {
    pub graph: Graph,
    pub blocks: ByNode<usize>,
}

pub fn fingerprints(function: &Function) -> Result<Prints> {
    let Unfolded { graph, blocks } = Unfolded::of(function)?;
    let of_graph = Fingerprints::of(&graph);
    let zeros = vec![Fingerprint::default(); function.blocks.len()];
    let mut prints = Prints { blocks: zeros.clone(), taken: zeros };
    for (node, &block) in blocks.iter_enumerated() {
        prints.blocks[block] += of_graph.nodes[node];
        prints.taken[block] += of_graph.edges[graph.first_outgoing(node)];
    }
    Ok(prints)
}

impl Unfolded {
    pub fn of(function: &Function) -> Result<Self> {
        let targets = function.targets()?;
        let variable = destination_variable(function);
        let effect_of =
            |block| variable.map_or_else(Effect::default, |variable| effect(block, variable));
        let effects: Vec<Effect> = function.blocks.iter().map(effect_of).collect();
        let live = live_on_entry(&targets, &effects);

        let mut nodes: Vec<(usize, Option<&str>)> = vec![(0, None)];
        let mut node_of = HashMap::from([(nodes[0], 0)]);
        let mut successors: Vec<Vec<usize>> = Vec::new();
        while let Some(&(block, number)) = nodes.get(successors.len()) {
            let number = effects[block].stores.or(number);
            let possible = match number {
                Some(number) if effects[block].dispatches => {
                    // A switch names its default first, then each case after its number.
                    let mut cases = function.blocks[block].terminator().each_after("i32").skip(1);
                    let chosen = cases.position(|case| case == number).map_or(0, |case| case + 1);
                    &targets[block][chosen..=chosen]
                }
                _ => &targets[block][..],
            };
            let node = |&target: &usize| {
                let key = (target, number.filter(|_| live[target]));
                *node_of.entry(key).or_insert_with(|| {
                    nodes.push(key);
                    nodes.len() - 1
                })
            };
            successors.push(possible.iter().map(node).collect());
        }

        let blocks = nodes.into_iter().map(|(block, _)| block).collect();
        Ok(Self { graph: Graph::new(&successors, |_| false), blocks })
    }
}

/// The variable that is switched on most, among those that are only loaded and set to constants.
fn destination_variable(function: &Function) -> Option<&str> {
    let is_integer = |alloca: &&Statement| alloca.after("alloca") == Some("i32");
    let allocas = function.blocks[0].instructions.iter().filter(is_integer);
    let mut candidates: BTreeMap<&str, usize> =
        allocas.filter_map(Statement::defined).map(|name| (name, 0)).collect();
    for instruction in function.instructions() {
        let is_plain_use = match instruction.opcode() {
            "alloca" | "load" => true,
            "store" => stored_constant(instruction).is_some(),
            _ => false,
        };
        if !is_plain_use {
            for token in instruction.tokens() {
                candidates.remove(token.text);
            }
        }
    }
    for (variable, switches) in &mut candidates {
        *switches = function.blocks.iter().filter(|block| dispatches(block, variable)).count();
    }
    let used = candidates.into_iter().filter(|&(_, switches)| switches > 0);
    used.max_by_key(|&(_, switches)| switches).map(|(variable, _)| variable)
}

fn stored_constant(instruction: &Statement) -> Option<&str> {
    let mut tokens = instruction.tokens();
    let (opcode, stored_type, value) = (tokens.next()?, tokens.next()?, tokens.next()?);
    let is_constant = value.kind == Kind::Word && value.text.parse::<i64>().is_ok();
    (opcode.text == "store" && stored_type.text == "i32" && is_constant).then_some(value.text)
}

fn dispatches(block: &Block, variable: &str) -> bool {
    let [.., load, switch] = &block.instructions[..] else { return false };
    switch.opcode() == "switch"
        && load.opcode() == "load"
        && load.has(variable)
        && load.defined() == switch.after("i32")
}

fn effect<'a>(block: &'a Block, variable: &str) -> Effect<'a> {
    let uses = block.instructions.iter().rev().filter(|instruction| instruction.has(variable));
    Effect {
        stores: uses.filter_map(stored_constant).next(),
        dispatches: dispatches(block, variable),
    }
}

/// Whether the number that a block is entered with can still reach a switch.
fn live_on_entry(targets: &[Vec<usize>], effects: &[Effect]) -> Vec<bool> {
    let graph = Graph::new(targets, |_| false);
    let mut live = vec![false; targets.len()];
    let mut pending: Vec<Node> =
        graph.nodes().filter(|it| effects[it.index()].dispatches).collect();
    while let Some(block) = pending.pop() {
        if effects[block.index()].stores.is_none()
            && !std::mem::replace(&mut live[block.index()], true)
        {
            pending.extend(graph.predecessors(block).filter(|&from| from != graph.outside()));
        }
    }
    live
}
