//! From the lines of each instance of each function to the lines of their file.
//!
//! Instances differ in their regions, by `if constexpr` and by `#if`. So each gets its lines by
//! itself, and those are added up. llvm-cov adds the regions up first, which gives the code after a
//! discarded arm another instance's count.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lanecount_profile::device::Position;

use super::line_rules::{self, RuledLine, Span};
use crate::model::{Coverage, Line, coalesce};

pub struct BodyLines {
    pub start: Position,
    /// Tells the function. A constructor's start depends on whether it was compiled.
    pub end: Position,
    pub lines: Vec<RuledLine>,
}

/// What is known of one file before all units have been seen.
#[derive(Default)]
pub struct Facts {
    pub(super) compiled: Vec<BodyLines>,
    /// Each with what it adds to the report if no unit has compiled it.
    pub(super) unused: Vec<(BodyLines, Coverage)>,
    /// The regions in the text of macros, which all their uses share.
    pub(super) in_macros: Vec<Span>,
    pub(super) coverage: Coverage,
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.unused.is_empty() && self.in_macros.is_empty() && self.coverage.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        if self.is_empty() {
            other.coverage.append(std::mem::take(&mut self.coverage));
            *self = other;
        } else {
            self.compiled.append(&mut other.compiled);
            self.unused.append(&mut other.unused);
            self.in_macros.append(&mut other.in_macros);
            self.coverage.append(other.coverage);
        }
    }

    /// The functions that start at `compile_time` are not missed if they have no code.
    pub fn finish(mut self, compile_time: &BTreeSet<Position>) -> Coverage {
        let compiled: BTreeSet<Position> = self.compiled.iter().map(|body| body.end).collect();
        for (body, coverage) in self.unused {
            if !compiled.contains(&body.end) && !compile_time.contains(&body.start) {
                self.compiled.push(body);
                self.coverage.append(coverage);
            }
        }
        let mut lines = nest(sum_instances(self.compiled));
        let in_macros = line_rules::lines(self.in_macros);
        let inner: BTreeSet<u32> =
            in_macros.iter().filter(|it| !it.opens).map(|it| it.line.number).collect();
        lines.retain(|line| !inner.contains(&line.number));
        lines.extend(in_macros.iter().map(|it| it.line));
        coalesce(
            &mut lines,
            |line| line.number,
            |kept, other| {
                *kept = std::cmp::max_by_key(*kept, *other, |line| line_rules::rank(&line.tally));
            },
        );
        self.coverage.lines.extend(lines);
        self.coverage.consolidate();
        self.coverage
    }
}

impl From<Coverage> for Facts {
    fn from(coverage: Coverage) -> Self {
        Self { coverage, ..Self::default() }
    }
}

fn sum_instances(mut bodies: Vec<BodyLines>) -> Vec<BodyLines> {
    coalesce(
        &mut bodies,
        |body| body.end,
        |sum, next| {
            sum.start = sum.start.min(next.start);
            sum.lines.append(&mut next.lines);
        },
    );
    for body in
        bodies.iter_mut().filter(|it| !it.lines.is_sorted_by(|a, b| a.line.number < b.line.number))
    {
        coalesce(
            &mut body.lines,
            |it| it.line.number,
            |sum, next| {
                sum.line.tally += next.line.tally;
                sum.opens |= next.opens;
            },
        );
    }
    bodies
}

/// A lambda's lines after its first are its own, unless code of the function around it starts there.
fn nest(mut bodies: Vec<BodyLines>) -> Vec<Line> {
    bodies.sort_by_key(|body| (body.start, Reverse(body.end)));
    let mut inner_lines = vec![Vec::new(); bodies.len()];
    let mut around: Vec<usize> = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        while around.pop_if(|outer| bodies[*outer].end < body.end).is_some() {}
        if let Some(&outer) = around.last() {
            inner_lines[outer].push((body.start.line, body.end.line));
        }
        around.push(index);
    }
    let own_lines = |(body, inner): (BodyLines, Vec<(u32, u32)>)| {
        let is_own = move |it: &RuledLine| {
            let begun = inner.partition_point(|&(first, _)| first < it.line.number);
            it.opens || inner[..begun].last().is_none_or(|&(_, last)| last < it.line.number)
        };
        body.lines.into_iter().filter(is_own).map(|it| it.line)
    };
    bodies.into_iter().zip(inner_lines).flat_map(own_lines).collect()
}
