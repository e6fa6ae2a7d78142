//! Keeps the waves of a loop's iterations apart where the optimiser moves a marker out of the loop.
//!
//! It does so once it can prove that no lane goes round again from there. The lanes of all
//! iterations then arrive as one wave. So each marker is given a number for its iteration, and one
//! that has been moved runs once for each number among its lanes.

use std::collections::HashMap;

use lanecount_cfg::{Graph, LoopId, Loops, Node};
use lanecount_counting::fill;

use super::markers::Marker;
use crate::Result;
use crate::syntax::{Block, Edits, Function, Kind, Place, Statement};

/// Odd, and large enough to keep an outer loop's number apart from an inner one's.
const SPREAD: i32 = 0x2545_f491;
/// Bounds the search for where a number comes from.
const MOST_STEPS: usize = 16;

/// Numbers the iterations of each reducible loop. Returns the `i32` for each block.
pub fn number(function: &Function, edits: &mut Edits) -> Result<Vec<String>> {
    let graph = Graph::new(&function.targets()?, |_| false);
    let loops = Loops::of(&graph);
    let ranks = graph.ranks();
    let is_numbered =
        |&it: &LoopId| loops.all[it].reducible && ranks[loops.all[it].header] != usize::MAX;
    let name = |kind: &str, current: Option<LoopId>| {
        current.map_or("0".into(), |current| format!("%lanecount.{kind}.{}", current.raw()))
    };

    for current in loops.all.indices().filter(is_numbered) {
        let header = loops.all[current].header;
        let outer = loops.around(header).skip(1).find(is_numbered);
        let [last, this, base] = ["last", "iteration", "base"].map(|it| name(it, Some(current)));
        let incoming = |from: Node| {
            let goes_round = loops.holds(current, from);
            let value = if goes_round { this.clone() } else { name("base", outer) };
            format!("[ {value}, {} ]", function.blocks[from.index()].name)
        };
        let incoming: Vec<String> = graph.predecessors(header).map(incoming).collect();
        edits.insert_phi(header.index(), format!("{last} = phi i32 {}", incoming.join(", ")));
        edits.insert(function.body_start(header.index()), format!("{this} = add i32 {last}, 1"));
        edits.insert(
            function.body_start(header.index()),
            format!("{base} = mul i32 {this}, {SPREAD}"),
        );
    }
    Ok(graph.nodes().map(|it| name("iteration", loops.around(it).find(is_numbered))).collect())
}

/// Puts a loop around each marker of an optimised function that has been moved out of its own.
pub fn separate(function: &mut Function) -> Result<()> {
    let loops = Loops::of(&Graph::new(&function.targets()?, |_| false));
    let definitions: HashMap<&str, (usize, &Statement)> = function
        .places()
        .filter_map(|(place, it)| Some((it.defined()?, (place.block, it))))
        .collect();
    let is_moved = |block: usize, marker: &Marker| {
        let (mut pending, mut has_phi) = (vec![marker.iteration.as_str()], false);
        for _ in 0..MOST_STEPS {
            let Some(name) = pending.pop() else { break };
            let Some(&(source, definition)) = definitions.get(name) else { continue };
            if definition.opcode() != "phi" {
                let operands = definition.tokens().skip(1).filter(|it| it.kind == Kind::Local);
                pending.extend(operands.map(|it| it.text));
            } else if loops.around(Node::new(block)).any(|it| loops.all[it].header == source) {
                return false;
            } else {
                has_phi = true;
            }
        }
        has_phi
    };
    let markers = function.places().filter_map(|(place, it)| Some((place, Marker::read(it)?)));
    let moved: Vec<_> = markers.filter(|(place, marker)| is_moved(place.block, marker)).collect();
    // From the end, so that the places of the others stay.
    for (number, (place, marker)) in moved.iter().enumerate().rev() {
        repeat(function, *place, marker, number);
    }
    Ok(())
}

fn repeat(function: &mut Function, place: Place, marker: &Marker, number: usize) {
    let (again, after) = (format!("lanecount.again.{number}"), format!("lanecount.after.{number}"));
    let block = &mut function.blocks[place.block];
    let (old, rest) = (block.name.clone(), block.instructions.split_off(place.index + 1));
    block.instructions[place.index] = Statement::instruction(format!("br label %{again}"));
    let new = format!("%{after}");
    let instructions = function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for phi in instructions.filter(|it| it.opcode() == "phi") {
        phi.rewrite(|_, token| (token == old).then_some(&new));
    }
    let operand = format!("%lanecount.counts.{number}");
    let once = Marker { operand, iteration: "0".into(), ..marker.clone() };
    let body = fill(
        include_str!("../../templates/iteration.ll"),
        &[
            ("number", &number),
            ("iteration", &marker.iteration),
            ("type", &marker.operand_type()),
            ("operand", &marker.operand),
            ("marker", &once.call()),
        ],
    );
    let body = Block::new(&again, body.lines().map(Statement::instruction).collect());
    // Unnamed values must stay in their order.
    function.blocks.splice(place.block + 1..place.block + 1, [body, Block::new(&after, rest)]);
}
