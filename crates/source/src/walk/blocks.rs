//! Runs of statements. One that follows a jump, or has a label, gets a mark of its own.

use std::ops::Range;

use super::{Jumps, Result, UNKNOWN_SYNTAX, Walked, Walker};
use crate::outline::{Mark, PartKind, Site};
use crate::spelling::Code;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Run {
    /// All up to a closing brace.
    Block,
    /// The same, which nothing enters at its start.
    Cases,
    /// One statement, with its labels.
    Single,
}

/// The regions that a run has begun and not yet ended.
#[derive(Default)]
pub(super) struct Open {
    /// Each with its first token.
    pub regions: Vec<(usize, usize)>,
    /// The gap that holds the lines after a call.
    after_call: Option<(usize, usize)>,
}

impl Walker<'_, '_> {
    /// The statement that starts `range`, under a branch or a loop. It runs as often as `site` says.
    pub(super) fn arm(
        &mut self,
        range: Range<usize>,
        site: Site,
        mark: Option<Mark>,
    ) -> Result<Walked> {
        if range.is_empty() {
            return Err(UNKNOWN_SYNTAX);
        }
        let part =
            self.open_part(range.start, PartKind::Statement(crate::outline::Count::Site(site)));
        let outer = std::mem::replace(&mut self.current, site);
        let walked = self.arm_without_part(range.clone(), mark)?;
        self.current = outer;
        self.close_part(part, range.start..walked.end);
        Ok(walked)
    }

    pub(super) fn marked_arm(&mut self, range: Range<usize>, mark: Mark) -> Result<Walked> {
        self.arm(range, Site::reached(mark), Some(mark))
    }

    pub(super) fn arm_without_part(
        &mut self,
        range: Range<usize>,
        mark: Option<Mark>,
    ) -> Result<Walked> {
        self.braced(range, Run::Block, |walker, brace| {
            mark.into_iter().for_each(|mark| walker.count_after(brace, mark));
        })
    }

    /// Walks the statement that starts `range`, and puts it in braces if it has none. `begin` gets
    /// the token after which code at its start goes.
    pub(super) fn braced(
        &mut self,
        range: Range<usize>,
        run: Run,
        begin: impl FnOnce(&mut Self, usize),
    ) -> Result<Walked> {
        let first = range.start;
        let is_block = self.tokens.at(first) == "{" && !self.tokens.pragmas.contains_key(&first);
        if let Some(close) =
            self.tokens.closer(first).filter(|&close| is_block && close < range.end)
        {
            begin(self, first);
            return self.statements(first + 1..close, run);
        }
        self.put_after(first - 1, None, Code::Text(" {"));
        begin(self, first - 1);
        let walked = self.statements(range, Run::Single)?;
        self.put_after(walked.end - 1, None, Code::Text(" }"));
        Ok(walked)
    }

    /// Unless `run` is single, `range` is the inside of braces, and the result ends after them.
    pub(super) fn statements(&mut self, range: Range<usize>, run: Run) -> Result<Walked> {
        let outer = self.current;
        let (mut open, mut pending) = (Open::default(), Jumps::NONE);
        let mut last = Walked { end: range.start, jumps_away: run == Run::Cases };
        let mut is_done = false;
        while last.end < range.end && !is_done {
            let at = last.end;
            if let Some(label) = self.label_at(at..range.end) {
                self.end_gap(&mut open, at);
                (last, pending) = (self.label(at, label, last.jumps_away, &mut open), Jumps::NONE);
                continue;
            }
            is_done = run == Run::Single;
            if let Some(end) = self.empty_statement(at..range.end) {
                last.end = end;
                continue;
            }
            if pending != Jumps::NONE {
                self.resume(at, pending, &mut open);
            }
            (last, pending) = self.apart(|walker| walker.statement(at..range.end))?;
            self.jumps |= pending;
            if last.jumps_away {
                self.end_gap(&mut open, last.end);
                if let Some((part, first)) = open.regions.pop() {
                    self.close_part(part, first..last.end);
                }
            }
        }
        if run == Run::Single && !is_done {
            return Err(UNKNOWN_SYNTAX);
        }
        self.end_gap(&mut open, last.end);
        let end = if run == Run::Single { last.end } else { range.end + 1 };
        for (part, first) in open.regions {
            self.close_part(part, first..if run == Run::Cases { last.end } else { end });
        }
        self.current = outer;
        Ok(Walked { end, jumps_away: last.jumps_away && run != Run::Cases })
    }

    /// Counts anew from the statement at `at`, since not all that began the last one get there.
    fn resume(&mut self, at: usize, cause: Jumps, open: &mut Open) {
        self.end_gap(open, at);
        let mark = self.mark(false);
        self.count_after(at - 1, mark);
        self.current = Site::reached(mark);
        let gap = self.gap(at - 1, at, mark.into());
        if cause == Jumps::CALL {
            open.after_call = Some((gap, at));
        } else {
            open.regions.push((self.open_part(at, PartKind::Statement(mark.into())), at));
        }
    }

    fn end_gap(&mut self, open: &mut Open, end: usize) {
        if let Some((gap, first)) = open.after_call.take() {
            self.close_part(gap, first..end);
        }
    }

    /// Where a statement of nothing but attributes ends.
    fn empty_statement(&self, range: Range<usize>) -> Option<usize> {
        let at = self.skip_attributes(range.clone());
        (at < range.end && self.tokens.at(at) == ";").then_some(at + 1)
    }

    pub(super) fn skip_attributes(&self, range: Range<usize>) -> usize {
        let (tokens, mut at) = (self.tokens, range.start);
        while at < range.end {
            at = match (tokens.at(at), tokens.at(at + 1)) {
                ("[", "[") => tokens.after(at),
                ("__attribute__" | "_Pragma", "(") => tokens.after(at + 1),
                ("__extension__", _) => at + 1,
                _ => break,
            };
        }
        at.min(range.end)
    }
}
