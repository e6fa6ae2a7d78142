//! `for`, `while` and `do`.

use std::ops::Range;

use super::conditions::Condition;
use super::{Jumps, Result, UNKNOWN_SYNTAX, Walked, Walker};
use crate::Side;
use crate::outline::{Count, Form, Mark, PartKind, Site};
use crate::spelling::Code;

/// What a loop has in its parentheses.
struct Header {
    /// For a loop over a range, the colon.
    test: Range<usize>,
    condition: Condition,
    step: Option<(Range<usize>, Mark)>,
}

impl Walker<'_, '_> {
    /// `first` is the statement's first token, and `range` starts at its keyword. Under OpenMP the
    /// headers of `nest` loops must keep their form, with nothing between them.
    pub(super) fn loop_statement(
        &mut self,
        first: usize,
        range: Range<usize>,
        nest: Option<usize>,
    ) -> Result<Walked> {
        let (keyword, before) = (range.start, self.current);
        let inside = self.parentheses(keyword + 1..range.end)?;
        let [body, exit] = [(); 2].map(|()| self.mark(false));
        let opening = self.drafts.len();
        self.put_after(first - 1, Some(exit), Code::Text(" {"));

        let (header, mut jumps) =
            self.apart(|walker| walker.loop_header(keyword, inside.clone(), nest.is_some()))?;
        let outer = self.break_target.replace(exit);
        let rest = inside.end + 1..range.end;
        let ((walked, is_nest), in_body) =
            self.apart(|walker| walker.loop_body(rest, body, nest.unwrap_or(1)))?;
        self.break_target = outer;
        jumps |= in_body.without(Jumps::CONTINUE);
        self.jumps |= jumps.without(Jumps::BREAK);

        let last = walked.end - 1;
        if jumps.without(Jumps::BREAK) != jumps {
            self.drafts[opening].code = Code::Text(" { int __lanecount_broke = 0;");
            self.put_after(last, Some(exit), Code::Text(" if (!__lanecount_broke)"));
        }
        self.count_after(last, exit);
        self.put_after(last, Some(exit), Code::Text(" }"));
        if !is_nest {
            let exit = if jumps == Jumps::NONE { before } else { Site::reached(exit) };
            self.header_parts(keyword, header, [Site::reached(body), exit], jumps);
        }
        Ok(Walked::to(walked.end))
    }

    fn loop_header(
        &mut self,
        keyword: usize,
        inside: Range<usize>,
        is_fixed: bool,
    ) -> Result<Header> {
        let tokens = self.tokens;
        let semicolons: Vec<usize> =
            tokens.outermost(inside.clone()).filter(|&at| tokens.at(at) == ";").collect();
        let (test, step) = match (tokens.at(keyword), &semicolons[..]) {
            ("while", []) => (inside.clone(), inside.end..inside.end),
            ("for", &[first, second]) => (first + 1..second, second + 1..inside.end),
            ("for", [] | [_]) => {
                let start = semicolons.first().map_or(inside.start, |at| at + 1);
                let colon = tokens.find(start..inside.end, ":").ok_or(UNKNOWN_SYNTAX)?;
                if !is_fixed {
                    self.initialiser(inside.start..start.max(inside.start + 1) - 1)?;
                    self.expression(colon + 1..inside.end)?;
                }
                return Ok(Header {
                    test: colon..colon + 1,
                    condition: Condition::Simple(None),
                    step: None,
                });
            }
            _ => return Err(UNKNOWN_SYNTAX),
        };
        if is_fixed {
            return Ok(Header { test, condition: Condition::Simple(None), step: None });
        }
        if let Some(&semicolon) = semicolons.first() {
            self.initialiser(inside.start..semicolon)?;
        }
        let condition =
            if test.is_empty() { Condition::Literal(true) } else { self.condition(test.clone())? };
        let step = (!step.is_empty()).then(|| (step, self.mark(false)));
        if let Some((step, mark)) = step.clone() {
            self.put_before(step.start, Some(mark), Code::Count(Form::Varies));
            self.put_before(step.start, Some(mark), Code::Text(", "));
            self.expression(step)?;
        }
        Ok(Header { test, condition, step })
    }

    /// Also says whether the body is that of an inner loop of the nest.
    fn loop_body(
        &mut self,
        range: Range<usize>,
        mark: Mark,
        nest: usize,
    ) -> Result<(Walked, bool)> {
        let tokens = self.tokens;
        let (mut body, mut end) = (range.start, None);
        for _ in 1..nest {
            let inner = body + usize::from(tokens.at(body) == "{");
            let Some(close) = tokens.closer(inner + 1).filter(|_| tokens.at(inner) == "for") else {
                break;
            };
            end = end.or(tokens.closer(body));
            body = close + 1;
        }
        if body > range.start {
            // How often the inner headers run is OpenMP's business.
            let skipped = self.gap(range.start - 1, body - 1, Count::None);
            self.parts[skipped].kind = PartKind::Skipped;
            self.parts[skipped].start.line += 1;
            self.parts[skipped].start.column = 1;
        }
        let walked =
            self.gap_and_arm(body - 1, body..range.end, (Site::reached(mark), Some(mark)))?;
        let end = end.map_or(walked.end, |close| close + 1);
        if end < walked.end || end > range.end || (walked.end..end).any(|at| tokens.at(at) != "}") {
            return Err("OpenMP collapses loops that have statements between them");
        }
        Ok((Walked::to(end), body > range.start))
    }

    /// `exit` counts the times that the condition ended the loop.
    fn header_parts(
        &mut self,
        keyword: usize,
        header: Header,
        [body, exit]: [Site; 2],
        jumps: Jumps,
    ) {
        let Header { test, condition, step } = header;
        if let Some((step, mark)) = step {
            let count = if jumps == Jumps::NONE { Count::Site(body) } else { mark.into() };
            self.part(step, PartKind::Expression(count));
        }
        if test.is_empty() {
            return;
        }
        let (rounds, exits) = (Count::Site(body), Count::Site(exit));
        let (tests, arms, note) = match condition {
            Condition::Literal(true) => (rounds, Some([rounds, Count::None]), None),
            Condition::Literal(false) => (exits, Some([Count::None, exits]), None),
            Condition::Compound(first) => (first.into(), None, None),
            Condition::Simple(Some(note)) if self.options.side == Side::Device => {
                let is_derived = self.options.subtracts && jumps != Jumps::NONE;
                let exits =
                    if is_derived { Count::Difference(Site::reached(note), body) } else { exits };
                (note.into(), Some([rounds, exits]), Some(note))
            }
            Condition::Simple(note) => (Count::Sum(body, exit), Some([rounds, exits]), note),
        };
        if self.tokens.at(test.start) != ":" {
            self.part(test.clone(), PartKind::Statement(tests));
        }
        if let Some(arms) = arms {
            self.branch(keyword, test, arms, note);
        }
    }

    pub(super) fn do_statement(&mut self, range: Range<usize>) -> Result<Walked> {
        let (keyword, body) = (range.start, self.mark(false));
        let outer = self.break_target.take();
        let (walked, jumps) =
            self.apart(|walker| walker.marked_arm(keyword + 1..range.end, body))?;
        self.break_target = outer;
        self.jumps |= jumps.without(Jumps::BREAK).without(Jumps::CONTINUE);
        let test = self.parentheses(walked.end + 1..range.end)?;
        if self.tokens.at(walked.end) != "while" || test.is_empty() {
            return Err(UNKNOWN_SYNTAX);
        }
        // `do … while (0)` in a macro only groups statements.
        let is_grouping = self.literal(test.clone()).is_some() && !self.tokens.is_written(keyword);
        if !is_grouping {
            let mark = self.choice(walked.end, test.clone())?;
            self.part(test.clone(), PartKind::Statement(mark.into()));
        }
        let has_semicolon = test.end + 1 < range.end && self.tokens.at(test.end + 1) == ";";
        Ok(Walked::to(test.end + 1 + usize::from(has_semicolon)))
    }
}
