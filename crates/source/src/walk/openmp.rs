//! Statements under OpenMP's pragmas, which run on many threads and have rules for their form.

use std::ops::Range;

use super::{Result, UNKNOWN_SYNTAX, Walked, Walker};
use crate::Side;
use crate::outline::{Count, Form, PartKind, Site};
use crate::spelling::Code;

const OVER_LOOPS: &[&str] = &["for", "simd", "taskloop", "distribute", "loop", "tile", "unroll"];
const OVER_BLOCKS: &[&str] =
    &["parallel", "single", "master", "masked", "task", "critical", "ordered", "section", "teams"];

impl Walker<'_, '_> {
    /// `pragma` starts with `omp` or `acc`.
    pub(super) fn under_pragma(&mut self, pragma: &[&str], range: Range<usize>) -> Result<Walked> {
        let construct: Vec<&str> = pragma.iter().copied().take_while(|&word| word != "(").collect();
        let is = |words: &[&str]| construct.iter().any(|word| words.contains(word));
        let only_moves_data = is(&["data", "update"]);
        if self.options.side == Side::Host && (is(&["acc"]) || is(&["target"])) && !only_moves_data
        {
            return Err("OpenMP or OpenACC may run a part of it on another device");
        }
        if is(OVER_LOOPS) && self.tokens.at(range.start) == "for" {
            let clause = pragma
                .windows(3)
                .find(|it| matches!(it[0], "collapse" | "ordered" | "sizes") && it[1] == "(");
            let nest = clause
                .map_or(1, |it| it[2].parse().ok().filter(|_| it[0] != "sizes").unwrap_or(64));
            // Each thread that meets the loop leaves it, but the body's count is of them all.
            return self.loop_statement(range.start, range, Some(nest));
        }
        if is(&["atomic"]) {
            let semicolon = || self.tokens.find(range.clone(), ";");
            let block =
                self.tokens.closer(range.start).filter(|_| self.tokens.at(range.start) == "{");
            return block.or_else(semicolon).map(|last| Walked::to(last + 1)).ok_or(UNKNOWN_SYNTAX);
        }
        if is(&["sections"]) {
            let close = self
                .tokens
                .closer(range.start)
                .filter(|&it| it < range.end)
                .ok_or(UNKNOWN_SYNTAX)?;
            let mut at = range.start + 1;
            while at < close {
                at = self.structured_block(at..close)?.end;
            }
            return Ok(Walked::to(close + 1));
        }
        if is(OVER_BLOCKS) && !is(&["cancel", "cancellation"]) {
            return self.structured_block(range);
        }
        self.plain_statement(range)
    }

    /// Counts a statement on the threads that run it.
    fn structured_block(&mut self, range: Range<usize>) -> Result<Walked> {
        let (first, mark) = (range.start, self.mark(false));
        self.put_before(first, Some(mark), Code::Text("{"));
        self.put_before(first, Some(mark), Code::Count(Form::Varies));
        self.put_before(first, Some(mark), Code::Text("; "));
        self.gap(first - 1, first, mark.into());
        let part = self.open_part(first, PartKind::Statement(Count::from(mark)));
        let outer = std::mem::replace(&mut self.current, Site::reached(mark));
        let inner = self.drafts.len();
        let walked = self.deeper(|walker| walker.plain_statement(range))?;
        // A loop opens braces after the token before it, which is on the pragma's other side.
        let start = self.tokens.list[first].bytes.start;
        self.drafts[inner..].iter_mut().take(1).for_each(|draft| draft.at = draft.at.max(start));
        self.current = outer;
        self.close_part(part, first..walked.end);
        self.put_after(walked.end - 1, Some(mark), Code::Text(" }"));
        Ok(Walked::to(walked.end))
    }
}
