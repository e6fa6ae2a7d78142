//! Counts a function that is described by its control-flow graph.

use std::collections::HashMap;

use lanecount_profile::device::{Block, LineUse, Position};
use lanecount_profile::name_hash;

use super::divergence::{self, Node};
use super::{Body, Dangling, Evaluator, UnitCounter, look_up};
use crate::model::{
    Arm, Line, Place, Scope, Tally, consolidate_arms, consolidate_lines, symbol_of, wave_work,
};

pub(super) fn count(
    unit: &mut UnitCounter,
    values: &Evaluator,
    blocks: &[Block],
    uses: &[LineUse],
) -> Result<Option<Body>, Dangling> {
    // The first use is the line on which the function is declared.
    let Some(&LineUse { file, line: first_line, .. }) = uses.first() else { return Ok(None) };
    let mut nodes = Vec::with_capacity(blocks.len());
    for block in blocks {
        block.branch_line.map(|index| look_up(uses, index, "a line")).transpose()?;
        for edge in &block.successors {
            look_up(blocks, edge.to, "a block")?;
        }
        nodes.push(Node { parent: None, tally: values.tally(block.count)?, weight: 0 });
    }
    let mut busiest = Vec::with_capacity(uses.len());
    for line_use in uses {
        let block = busiest_block(line_use, &nodes)?;
        block.inspect(|&block| nodes[block].weight += 1);
        busiest.push(block);
    }

    // A mask's elements are the lanes of a block that is on no line, and lies outside the graph.
    let is_mask = |block: &usize| {
        let Block { count, successors, branch_line } = &blocks[*block];
        !unit.optimised && count.waves.is_some() && successors.is_empty() && branch_line.is_some()
    };
    let masks: Vec<usize> = (0..blocks.len()).filter(is_mask).collect();

    if values.has_waves() && !blocks.is_empty() {
        let mut branches = link_parents(blocks, &mut nodes);
        for &mask in &masks {
            (branches[mask], nodes[mask].weight) = (blocks[mask].branch_line, 1);
        }
        let entry = values.tally(values.function.entry)?;
        let blame = divergence::share_out(&mut nodes, entry, values.function.kernel);
        let branch_before = |block: usize| {
            let line_use = &uses[branches[block]? as usize];
            Some((line_use.file, line_use.line))
        };
        for (file, site) in blame.branch_sites(&nodes, branch_before) {
            unit.file(file)?.coverage.sites.push(site);
        }
        unit.file(file)?.coverage.sites.extend(blame.entry_site(first_line));
        for (line_use, &block) in uses.iter().zip(&busiest) {
            let Some(block) = block else { continue };
            let (tally, idle) =
                (nodes[block].tally, blame.idle(block, (file, first_line), branch_before));
            if line_use.file == file {
                let [start, end] =
                    [0, u32::MAX].map(|column| Position { line: line_use.line, column });
                let idle = idle.iter().filter(|it| it.0 == file).map(|it| it.1).collect();
                unit.file(file)?.coverage.scopes.push(Scope { start, end, tally, idle });
            }
            if let Some(weighing) = &mut unit.weighing {
                weighing.add((line_use.file, line_use.line), tally, idle);
            }
        }
    }

    let holder = name_hash(symbol_of(&values.function.name).as_bytes());
    let (mut lines, mut work) = (Vec::new(), Tally::NEVER_COMPILED);
    for mask in masks {
        let number = blocks[mask].branch_line.map_or(0, |index| uses[index as usize].line);
        let elements = Line { number, tally: nodes[mask].tally };
        unit.file(file)?.coverage.masks.push(elements);
        work += wave_work([&elements]);
    }
    for (line_use, block) in uses.iter().zip(busiest) {
        let Some(block) = block else { continue };
        let line = Line { number: line_use.line, tally: nodes[block].tally };
        let coverage = &mut unit.file(line_use.file)?.coverage;
        coverage.lines.push(line);
        coverage.holders.push((line.number, holder));
        work += wave_work([&line]);
        if line_use.file == file {
            lines.push(line);
        }
    }
    consolidate_lines(&mut lines);
    let arms = add_arms(unit, values, blocks, uses, file)?;
    let start = Position { line: first_line, column: 0 };
    let last_line = lines.last().map_or(first_line, |line| line.number);
    Ok(Some(Body { file, start, last_line, work, lines, arms }))
}

fn busiest_block(line_use: &LineUse, nodes: &[Node]) -> Result<Option<usize>, Dangling> {
    let mut busiest = None;
    for &block in &line_use.blocks {
        let tally = look_up(nodes, block, "a block")?.tally;
        let rank = (tally.hits(), tally.waves().map(|waves| waves.visits));
        busiest = busiest.max(Some((rank, block as usize)));
    }
    Ok(busiest.map(|(_, block)| block))
}

/// Adds every branch whose arms are all known, and returns those in `own_file`.
fn add_arms(
    unit: &mut UnitCounter,
    values: &Evaluator,
    blocks: &[Block],
    uses: &[LineUse],
    own_file: u32,
) -> Result<Vec<Arm>, Dangling> {
    let mut own = Vec::new();
    let mut seen_on_line: HashMap<u32, u32> = HashMap::new();
    for block in blocks.iter().filter(|block| block.successors.len() > 1) {
        let Some(use_index) = block.branch_line else { continue };
        let ordinal = *seen_on_line.entry(use_index).and_modify(|it| *it += 1).or_default();
        // The optimiser may swap a branch's arms, so its copies cannot be summed arm by arm.
        let copy = if unit.optimised { [values.function.hash as u32, use_index] } else { [0, 0] };
        let LineUse { file, line, .. } = uses[use_index as usize];
        let place = Place::on_line(line, [copy[0], copy[1], ordinal]);

        let counts: Option<Vec<_>> = block.successors.iter().map(|edge| edge.count).collect();
        for (index, count) in (0..).zip(counts.unwrap_or_default()) {
            let arm = Arm { place, index, tally: values.tally(count)? };
            unit.file(file)?.coverage.arms.push(arm);
            if file == own_file {
                own.push(arm);
            }
        }
    }
    consolidate_arms(&mut own);
    Ok(own)
}

/// Makes each block's parent the fullest of the blocks that lead to it without looping back.
///
/// Returns for each block the line of the branch that thins it out: for the head of a loop the
/// loop's test, and otherwise the nearest branch above it.
fn link_parents(blocks: &[Block], nodes: &mut [Node]) -> Vec<Option<u32>> {
    let order = reverse_postorder(blocks);
    let mut rank = vec![0; blocks.len()];
    order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
    let fullness = |node: &Node| node.tally.occupancy().map_or(0.0, |it| it.share());
    let test_of =
        |block: usize| blocks[block].branch_line.filter(|_| blocks[block].successors.len() > 1);

    let mut branches = vec![None; blocks.len()];
    for &from in &order {
        for to in blocks[from].successors.iter().map(|edge| edge.to as usize) {
            if rank[to] <= rank[from] {
                branches[to] = test_of(from).or(test_of(to)).or(branches[from]);
            } else if nodes[to]
                .parent
                .is_none_or(|it| fullness(&nodes[it]) < fullness(&nodes[from]))
            {
                nodes[to].parent = Some(from);
                branches[to] = test_of(from).or(branches[from]);
            }
        }
    }
    branches
}

/// The blocks that can be reached, each before its successors except around a loop.
fn reverse_postorder(blocks: &[Block]) -> Vec<usize> {
    let mut order = Vec::with_capacity(blocks.len());
    let mut seen = vec![false; blocks.len()];
    seen[0] = true;
    let mut path = vec![(0, blocks[0].successors.iter())];
    while let Some((block, edges)) = path.last_mut() {
        match edges.map(|edge| edge.to as usize).find(|&to| !seen[to]) {
            Some(to) => {
                seen[to] = true;
                path.push((to, blocks[to].successors.iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
