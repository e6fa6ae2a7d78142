//! A function as a graph. Its blocks are numbered in the order of the text, and also end at each
//! call in which a thread can end. Line information changes neither them nor their hash.

mod labels;

use std::ops::Range;

use lanecount_cfg::{ByNode, Graph};
use lanecount_profile::name_hash;

use crate::Result;
use crate::calls::Calls;
use crate::syntax::{Kind, Operation, Statement};
pub use labels::targets;

/// All its numbers but `successors` are indices into the function's body.
#[derive(Debug, Default)]
pub struct Block {
    pub statements: Range<usize>,
    /// Where code can go at its start: after its label and its directives.
    pub start: usize,
    /// The branch, return or call that ends it.
    pub end: Option<usize>,
    /// Where code must go to run before a thread returns or ends.
    pub departure: Option<usize>,
    pub falls_through: bool,
    /// Each once, and the next block first if it falls through.
    pub successors: Vec<usize>,
}

pub struct Blocks {
    pub list: ByNode<Block>,
    pub graph: Graph,
}

impl Blocks {
    pub fn of(body: &[Statement], calls: &Calls) -> Result<Self> {
        let targets = targets(body)?;
        let mut is_targeted = vec![false; body.len()];
        targets.values().flatten().for_each(|&label| is_targeted[label] = true);
        let mut list = cut(body, &is_targeted, calls);
        let starts: Vec<usize> = list.iter().map(|block| block.statements.start).collect();
        // The entry is empty if a branch leads to the first statement.
        let block_at = |label: &usize| starts.partition_point(|start| start <= label) - 1;
        let mut last_reached_from = vec![None; list.len()];
        let count = list.len();
        for (number, block) in list.iter_mut().enumerate() {
            let next = (block.falls_through && number + 1 < count).then_some(number + 1);
            let labels = block.end.and_then(|end| targets.get(&end)).into_iter().flatten();
            let all = next.into_iter().chain(labels.map(block_at));
            let is_new = |&to: &usize| last_reached_from[to].replace(number) != Some(number);
            block.successors = all.filter(is_new).collect();
            if block.falls_through && next.is_none() {
                block.departure = Some(body.len());
            }
        }
        let successors: Vec<_> = list.iter().map(|block| block.successors.clone()).collect();
        let graph = Graph::new(&successors, |node| list[node.index()].departure.is_some());
        Ok(Self { list: list.into(), graph })
    }

    /// Of the graph and the opcodes, so that counts are never applied to other code. Never 0.
    pub fn hash(&self, body: &[Statement]) -> u64 {
        let mut outline = Vec::new();
        for block in &self.list {
            let opcodes = body[block.statements.clone()].iter().map(Statement::opcode);
            opcodes.for_each(|opcode| outline.extend_from_slice(opcode.as_bytes()));
            outline.extend(block.successors.iter().flat_map(|&to| (to as u32).to_le_bytes()));
            outline.push(b'\n');
        }
        name_hash(&outline).max(1)
    }
}

/// Nothing branches to block 0, so it runs once a call.
fn cut(body: &[Statement], is_targeted: &[bool], calls: &Calls) -> Vec<Block> {
    let mut list = Vec::new();
    let mut first = 0;
    loop {
        let block = read_block(body, first, is_targeted, calls, list.is_empty());
        first = block.statements.end;
        let goes_on = block.falls_through && block.end.is_some();
        list.push(block);
        if first == body.len() && !goes_on {
            return list;
        }
    }
}

fn read_block(
    body: &[Statement],
    first: usize,
    is_targeted: &[bool],
    calls: &Calls,
    is_entry: bool,
) -> Block {
    let is_code =
        |index: usize| matches!(body[index].kind, Kind::Instruction | Kind::Open | Kind::Marker(_));
    let starts_another = |index: usize| is_targeted[index] && (is_entry || index > first);
    let find = |from: usize, is_it: &dyn Fn(usize) -> bool| {
        (from..body.len())
            .find(|&index| starts_another(index) || is_it(index))
            .unwrap_or(body.len())
    };
    let ends_block = |index: usize| {
        matches!(
            body[index].operation(),
            Operation::Branch
                | Operation::IndexedBranch
                | Operation::Return
                | Operation::Exit
                | Operation::Trap
        ) || calls.may_end(&body[index])
    };

    let start = find(first, &is_code);
    let last = find(start, &ends_block);
    let block = Block { statements: first..last, start, falls_through: true, ..Block::default() };
    let Some(end) = body.get(last).filter(|end| end.kind == Kind::Instruction) else {
        return block;
    };

    // Nothing may stand between a call and the passing of its arguments or of its result.
    let is_call = end.operation() == Operation::Call;
    let next = find(last + 1, &|index| {
        let is_result = is_call && body[index].opcode().starts_with("ld.param");
        is_code(index) && !is_result
    });
    let is_preparation = |statement: &&Statement| {
        matches!(statement.kind, Kind::Directive | Kind::Location | Kind::Label)
            || statement.opcode().starts_with("st.param")
    };
    let departure = match end.operation() {
        Operation::Branch | Operation::IndexedBranch => None,
        Operation::Call => {
            Some(last - body[start..last].iter().rev().take_while(is_preparation).count())
        }
        _ => Some(last),
    };
    let falls_through = is_call || end.guard().is_some();
    Block { statements: first..next, end: Some(last), departure, falls_through, ..block }
}
