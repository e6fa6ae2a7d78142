//! Joins the branches of a chain of tests, as `&&` and `||` leave them, into one.
//!
//! `ptxas` does that for the plain build, but not across a counter's add. This is if-conversion
//! (Allen, Kennedy, Porterfield and Warren, 1983) of blocks that only compute and count lanes.
//! Keeps the lanes of every marker, and the value of every register outside its own block.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use lanecount_cfg::Node;

use super::conditions::Conditions;
use crate::blocks::Blocks;
use crate::syntax::{Edits, Guard, Kind, Marker, Operation, Statement, Wanted, is_name};

/// In instructions, which a wave now runs even if all its lanes have failed an earlier test.
const LONGEST_TEST: usize = 8;
const SKIPS: &str = "%lanecount_skips";

/// A block that ends with a conditional branch.
struct Test<'a> {
    node: Node,
    branch: usize,
    /// Holds for the lanes that leave the chain here.
    leaves: Guard<'a>,
    /// Where they go.
    to: usize,
}

struct Joiner<'a> {
    body: &'a [Statement<'a>],
    blocks: &'a Blocks,
    conditions: Conditions<'a>,
    /// The first and the last statement with each name.
    mentions: HashMap<&'a str, RangeInclusive<usize>>,
    edits: Edits<'static>,
    predicates: usize,
}

pub fn join(body: &[Statement], blocks: &Blocks) -> Edits<'static> {
    let mut chains: Vec<Vec<Test>> = Vec::new();
    for test in blocks.list.indices().filter_map(|node| Test::of(body, blocks, node)) {
        let before = chains.last().map(|chain| &chain[chain.len() - 1]);
        let follows = before.filter(|it| it.node + 1 == test.node && is_light(body, blocks, &test));
        match follows.and_then(|before| test.leaving_to(before.to, body, blocks)) {
            Some(test) => chains.last_mut().expect("it follows one").push(test),
            None => chains.push(vec![test]),
        }
    }
    chains.retain(|chain| chain.len() > 1);
    if chains.is_empty() {
        return Edits::default();
    }
    let mut joiner = Joiner::of(body, blocks);
    chains.iter().for_each(|chain| joiner.join(chain));
    joiner
        .edits
        .insert(0, Statement::verbatim(format!(".reg .pred {SKIPS}<{}>;", joiner.predicates)));
    joiner.edits
}

impl<'a> Test<'a> {
    fn of(body: &'a [Statement], blocks: &Blocks, node: Node) -> Option<Self> {
        let block = &blocks.list[node];
        let branch = block.end.filter(|&end| body[end].operation() == Operation::Branch)?;
        let &[_, to] = &block.successors[..] else { return None };
        // A loop keeps its own test, by which `ptxas` unrolls it.
        (to > node.index()).then_some(Self { node, branch, leaves: body[branch].guard()?, to })
    }

    /// The last of a chain may branch to its arm, over a jump to the others' target.
    fn leaving_to(&self, to: usize, body: &[Statement], blocks: &Blocks) -> Option<Self> {
        let next = &blocks.list[self.node + 1];
        let is_jump = next.end == Some(next.start)
            && body[next.start].operation() == Operation::Branch
            && !next.falls_through
            && next.successors == [to];
        let leaves =
            if self.to == to { self.leaves } else { is_jump.then(|| self.leaves.opposite())? };
        Some(Self { leaves, to, ..*self })
    }
}

/// Whether the block counts lanes, has only one way in, and does little else.
fn is_light(body: &[Statement], blocks: &Blocks, test: &Test) -> bool {
    let own = &body[blocks.list[test.node].statements.start..test.branch];
    let suits = |it: &Statement| match it.kind {
        Kind::Location | Kind::Marker(Marker { wanted: Wanted::Lanes, .. }) => true,
        Kind::Instruction => {
            let is_slow = ["div", "rem"].iter().any(|name| it.opcode().starts_with(name));
            it.operation().is_pure()
                && it.guard().is_none()
                && !is_slow
                && !it.has_modifier(&["cc"])
        }
        _ => false,
    };
    own.iter().all(suits)
        && own.iter().any(|it| matches!(it.kind, Kind::Marker(_)))
        && own.iter().filter(|it| it.kind == Kind::Instruction).count() <= LONGEST_TEST
        && blocks.graph.incoming(test.node).len() == 1
}

impl<'a> Joiner<'a> {
    fn of(body: &'a [Statement], blocks: &'a Blocks) -> Self {
        let mut mentions = HashMap::<_, RangeInclusive<usize>>::default();
        for (index, statement) in body.iter().enumerate() {
            for name in registers(statement) {
                let first = mentions.get(name).map_or(index, |it| *it.start());
                mentions.insert(name, first..=index);
            }
        }
        let conditions = Conditions::of(body);
        Self { body, blocks, conditions, mentions, edits: Edits::default(), predicates: 0 }
    }

    fn join(&mut self, chain: &[Test]) {
        let mut has_left: Option<String> = None;
        for test in chain {
            has_left = Some(self.convert(test, has_left.as_deref()));
            self.edits.remove(test.branch);
        }
        let last = &chain[chain.len() - 1];
        let branch = &self.body[last.branch];
        let negated = branch.guard() != Some(last.leaves);
        let guard = Guard { predicate: &has_left.expect("it has tests"), negated };
        let label = branch.operands().next().expect("a branch has a target");
        self.put(last.branch, format!("{guard} bra {label};"));
    }

    /// Takes the predicate of the lanes that have left the chain before, and returns the next.
    fn convert(&mut self, test: &Test, has_left: Option<&str>) -> String {
        let (body, start) = (self.body, self.blocks.list[test.node].statements.start);
        let after = self.either(test.branch, has_left, test.leaves);
        let stays_if_taken = body[test.branch].guard() != Some(test.leaves);
        for index in start..test.branch {
            let statement = &body[index];
            let is_for_those_that_stay = || {
                // A site's lanes and its waves are told as one by standing together.
                !matches!(body[index + 1].kind, Kind::Marker(Marker { wanted: Wanted::Waves, .. }))
                    && self.conditions.agree(start, [index, test.branch]) == Some(stays_if_taken)
            };
            match (statement.kind, has_left) {
                (Kind::Marker(Marker { wanted: Wanted::Lanes, .. }), _)
                    if is_for_those_that_stay() =>
                {
                    self.edits
                        .insert(test.branch, Statement::new(statement.kind, format!("@!{after}")));
                }
                (Kind::Marker(_), Some(has_left)) => {
                    let skips = match statement.guard() {
                        Some(guard) => self.either(index, Some(has_left), guard.opposite()),
                        None => has_left.into(),
                    };
                    self.edits.insert(index, Statement::new(statement.kind, format!("@!{skips}")));
                }
                (Kind::Instruction, Some(has_left)) if !self.is_local(index, test.branch) => {
                    self.put(index, format!("@!{has_left}{}", statement.text));
                }
                _ => continue,
            }
            self.edits.remove(index);
        }
        after
    }

    /// Whether what it writes is read only in this run of its block.
    fn is_local(&self, index: usize, branch: usize) -> bool {
        let statement = &self.body[index];
        statement.written().all(|name| {
            self.mentions.get(name).is_some_and(|it| *it.start() == index && *it.end() <= branch)
                && registers(statement).filter(|&it| it == name).count() == 1
        })
    }

    /// Defines a predicate that holds where one of these does.
    fn either(&mut self, at: usize, first: Option<&str>, second: Guard) -> String {
        let name = format!("{SKIPS}{}", self.predicates);
        self.predicates += 1;
        let copy = if second.negated { "not" } else { "mov" };
        self.put(at, format!("{copy}.pred {name}, {};", second.predicate));
        if let Some(first) = first {
            self.put(at, format!("or.pred {name}, {name}, {first};"));
        }
        name
    }

    fn put(&mut self, at: usize, code: String) {
        self.edits.insert(at, Statement::new(Kind::Instruction, code));
    }
}

/// A name can go on to pick a part of its register.
fn registers<'a>(statement: &'a Statement) -> impl Iterator<Item = &'a str> {
    let is_code = matches!(statement.kind, Kind::Instruction | Kind::Marker(_));
    let names = statement.tokens().filter(move |it| is_code && is_name(it));
    names.filter_map(|name| name.split('.').next())
}
