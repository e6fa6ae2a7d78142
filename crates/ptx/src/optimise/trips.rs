//! Finds the loops whose counter takes a few constant values.

use std::collections::HashMap;

use super::access::Value;
use super::constants::Formula;
use crate::syntax::{Kind, Statement, is_name};

const MOST_TRIPS: usize = 64;
/// A value that takes more steps to work out is taken as unknown.
const LONGEST_CHAIN: u32 = 12;

/// All its numbers but `values` are indices into the body.
pub struct Counted<'a> {
    pub header: usize,
    /// The branch that ends its first block. It leaves the loop, unless it is the latch.
    pub test: usize,
    /// The only branch back, which is the loop's last statement.
    pub latch: usize,
    pub counter: &'a str,
    /// What the counter holds each time that the header runs.
    pub values: Vec<i64>,
}

/// Where a function's names are used. nvcc writes each register once, unless paths join in it.
pub struct Uses<'a> {
    pub body: &'a [Statement<'a>],
    pub mentions: HashMap<&'a str, Vec<usize>>,
    pub writes: HashMap<&'a str, Vec<usize>>,
    targets: HashMap<usize, Vec<usize>>,
    /// From each label to its branches, in order.
    pub sources: HashMap<usize, Vec<usize>>,
}

impl<'a> Uses<'a> {
    pub fn of(body: &'a [Statement], targets: HashMap<usize, Vec<usize>>) -> Self {
        let (mentions, writes, sources) = Default::default();
        let mut uses = Self { body, mentions, writes, targets, sources };
        for (index, statement) in body.iter().enumerate() {
            if matches!(statement.kind, Kind::Instruction | Kind::Marker(_)) {
                for name in statement.tokens().filter(|it| is_name(it) && *it != statement.opcode())
                {
                    uses.mentions.entry(name).or_default().push(index);
                }
                statement
                    .written()
                    .for_each(|name| uses.writes.entry(name).or_default().push(index));
            }
            for &label in uses.targets.get(&index).into_iter().flatten() {
                uses.sources.entry(label).or_default().push(index);
            }
        }
        uses
    }

    pub fn counted(&self, header: usize, latch: usize) -> Option<Counted<'a>> {
        let inside = header..=latch;
        let test = (header + 1..=latch).find(|&index| self.is_boundary(index))?;
        let guard = self.body[test].guard().filter(|_| self.body[test].operation() == "bra")?;
        let counter = self.joined_source(guard.predicate, LONGEST_CHAIN)?;
        let [first, next] = self.writes[counter][..] else { return None };
        let (_, entries) = self.sources[&header].split_last()?;

        let is_read_at_top = |&index: &usize| {
            index == first
                || index == next
                || ((header..test.min(next)).contains(&index)
                    && self.body[index].operation() == "mov")
        };
        let is_entered_at_top = (header + 1..latch)
            .filter_map(|label| self.sources.get(&label))
            .flatten()
            .all(|from| inside.contains(from));
        let mut depth = 0;
        let stays_in_scope = self.body[inside.clone()].iter().all(|statement| {
            depth += statement.nesting();
            depth >= 0
        });
        let is_tested_at_top = !inside.contains(&self.targets[&test][0])
            && self.body[latch].guard().is_none()
            && self.body[latch].operation() == "bra";
        let is_simple = first < header
            && (header..latch).contains(&next)
            && (test == latch || is_tested_at_top)
            && entries.iter().all(|entry| (first..header).contains(entry))
            && (first..header).all(|index| !self.sources.contains_key(&index))
            && (next..latch).all(|index| !self.is_boundary(index))
            && self.mentions[counter].iter().all(is_read_at_top)
            && is_entered_at_top
            && stays_in_scope
            && depth == 0;

        let mut values = vec![self.result(first, None, LONGEST_CHAIN).filter(|_| is_simple)?];
        while values.len() <= MOST_TRIPS + 1 {
            let known = Some((counter, values[values.len() - 1]));
            let predicate = Value { is_negative: false, text: guard.predicate };
            let is_taken = (self.value(predicate, known, LONGEST_CHAIN)? != 0) != guard.negated;
            if is_taken != (test == latch) {
                return Some(Counted { header, test, latch, counter, values });
            }
            values.push(self.result(next, known, LONGEST_CHAIN)?);
        }
        None
    }

    fn is_boundary(&self, index: usize) -> bool {
        self.targets.contains_key(&index)
            || self.sources.contains_key(&index)
            || self.body[index].nesting() != 0
    }

    /// A register with several writes from which `register` is computed.
    fn joined_source(&self, register: &'a str, steps: u32) -> Option<&'a str> {
        let [write] = self.writes.get(register)?[..] else { return Some(register) };
        let steps = steps.checked_sub(1)?;
        Formula::read(&self.body[write])?
            .operands
            .iter()
            .find_map(|it| self.joined_source(it.text, steps))
    }

    fn value(&self, value: Value, known: Option<(&str, i64)>, steps: u32) -> Option<i64> {
        match (self.writes.get(value.text).map(Vec::as_slice), known) {
            (_, Some((counter, number))) if counter == value.text => Some(number),
            (Some(&[write]), _) => self.result(write, known, steps.checked_sub(1)?),
            _ => value.number(),
        }
    }

    fn result(&self, index: usize, known: Option<(&str, i64)>, steps: u32) -> Option<i64> {
        Formula::read(&self.body[index])?.fold(|operand| self.value(operand, known, steps))
    }
}
