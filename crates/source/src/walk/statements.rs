//! Tells one statement by its first words.

use std::ops::Range;

use super::blocks::Run;
use super::{Jumps, Result, UNKNOWN_SYNTAX, Walked, Walker};
use crate::outline::{Count, PartKind};
use crate::spelling::Code;

pub(super) const KEYWORDS: &[&str] = &[
    "if",
    "else",
    "for",
    "while",
    "do",
    "switch",
    "case",
    "default",
    "try",
    "return",
    "co_return",
    "break",
    "continue",
    "goto",
    "throw",
    "asm",
    "__asm",
    "__asm__",
];
/// A declaration with one of these is worked out by the compiler, or only once.
const CONSTANT: &[&str] = &[
    "static_assert",
    "_Static_assert",
    "using",
    "typedef",
    "constexpr",
    "constinit",
    "static",
    "enum",
];

impl Walker<'_, '_> {
    /// The statement that starts `range`, which has no label and is not empty.
    pub(super) fn statement(&mut self, range: Range<usize>) -> Result<Walked> {
        match self.tokens.pragmas.get(&range.start) {
            Some(pragma) => self.under_pragma(pragma, range),
            None => self.plain_statement(range),
        }
    }

    pub(super) fn plain_statement(&mut self, range: Range<usize>) -> Result<Walked> {
        let (tokens, first) = (self.tokens, range.start);
        let mut at = self.skip_attributes(range.clone());
        if tokens.macros.is_some() && tokens.is_word(at) && !KEYWORDS.contains(&tokens.at(at)) {
            let next = if tokens.at(at + 1) == "(" { tokens.after(at + 1) } else { at + 1 };
            if let Some(walked) = self.macro_statement(at, next..range.end) {
                return walked;
            }
            // It stands for a pragma or an attribute.
            if next < range.end && KEYWORDS.contains(&tokens.at(next)) {
                at = next;
            }
        }
        let rest = at..range.end;
        match tokens.at(at) {
            _ if rest.is_empty() => Err(UNKNOWN_SYNTAX),
            "{" => self.block(rest),
            "if" => self.if_statement(rest),
            "for" | "while" => self.loop_statement(first, rest, None),
            "do" => self.do_statement(rest),
            "switch" => self.switch_statement(rest),
            "try" => {
                let body = self.arm(at + 1..range.end, self.current, None)?;
                self.handlers(body.end..range.end).map(Walked::to)
            }
            "else" | "catch" | "case" => Err(UNKNOWN_SYNTAX),
            "break" | "continue" | "return" | "co_return" | "goto" | "throw" => self.jump(rest),
            _ => self.simple_statement(rest),
        }
    }

    fn block(&mut self, range: Range<usize>) -> Result<Walked> {
        let open = range.start;
        let close =
            self.tokens.closer(open).filter(|&close| close < range.end).ok_or(UNKNOWN_SYNTAX)?;
        // In a macro's arguments, the region around it is hidden.
        if self.tokens.is_written(open)
            && self.tokens.list[open - 1].end > self.tokens.list[open].start
        {
            self.part(open..close + 1, PartKind::Statement(Count::Site(self.current)));
        }
        self.statements(open + 1..close, Run::Block)
    }

    /// Walks the `catch` clauses that start `range`, and returns where they end.
    pub(super) fn handlers(&mut self, mut range: Range<usize>) -> Result<usize> {
        while !range.is_empty() && self.tokens.at(range.start) == "catch" {
            let body = self.parentheses(range.start + 1..range.end)?.end + 1;
            let mark = self.mark(false);
            range.start = self.marked_arm(body..range.end, mark)?.end;
            self.jumps |= Jumps::FAR;
        }
        Ok(range.start)
    }

    fn jump(&mut self, range: Range<usize>) -> Result<Walked> {
        let (keyword, end) =
            (range.start, self.tokens.find(range.clone(), ";").ok_or(UNKNOWN_SYNTAX)?);
        self.jumps |= match self.tokens.at(keyword) {
            "break" => Jumps::BREAK,
            "continue" => Jumps::CONTINUE,
            _ => Jumps::FAR,
        };
        if let Some(exit) = self.break_target.filter(|_| self.tokens.at(keyword) == "break") {
            self.put_before(keyword, Some(exit), Code::Text("{ __lanecount_broke = 1; "));
            self.put_after(end, Some(exit), Code::Text(" }"));
        }
        self.expression(keyword + 1..end)?;
        Ok(Walked { end: end + 1, jumps_away: true })
    }

    /// A declaration or an expression.
    fn simple_statement(&mut self, range: Range<usize>) -> Result<Walked> {
        let tokens = self.tokens;
        let semicolon = tokens.find(range.clone(), ";");
        let text = range.start..semicolon.unwrap_or(range.end);
        let mut specifiers =
            text.clone().take_while(|&at| tokens.is_word(at)).map(|at| tokens.at(at));
        let has_body = || {
            let stop =
                tokens.outermost(text.clone()).find(|&at| matches!(tokens.at(at), "{" | "="));
            stop.is_some_and(|at| tokens.at(at) == "{")
        };
        if specifiers.clone().any(|word| matches!(word, "struct" | "class" | "union")) && has_body()
        {
            self.find(|finder| finder.declarations(text.clone()));
        } else if specifiers.any(|word| CONSTANT.contains(&word)) {
            self.find(|finder| finder.lambdas(text.clone()));
        } else if matches!(tokens.at(text.start), "asm" | "__asm" | "__asm__") {
            self.may_not_return();
            if tokens.find(text.clone(), "goto").is_some() {
                self.jumps |= Jumps::FAR;
            }
        } else {
            self.expression(self.after_reference(text.clone())..text.end)?;
        }
        Ok(Walked::to(semicolon.map_or(range.end, |at| at + 1)))
    }

    /// Passes the `T &&` of a declaration, which `ready && run();` looks like.
    pub(super) fn after_reference(&self, range: Range<usize>) -> usize {
        let tokens = self.tokens;
        let is_in_type = |&at: &usize| {
            tokens.is_word(at)
                || matches!(tokens.at(at), "::" | "*")
                || (tokens.at(at) == "<" && tokens.closer(at).is_some())
                || tokens.before(at) == "decltype"
        };
        let stop = tokens.outermost(range.clone()).find(|at| !is_in_type(at));
        let Some(at) = stop.filter(|&at| tokens.at(at) == "&&") else { return range.start };
        let is_declaration = matches!(tokens.at(tokens.after(at + 1)), "=" | "{")
            || matches!(tokens.at(range.start), "auto" | "const" | "typename" | "decltype")
            || (tokens.before(range.start) != "("
                && tokens.has_space_before(at) != tokens.has_space_before(at + 1));
        if is_declaration { at + 1 } else { range.start }
    }

    /// In text that keeps its macros, one that stands for a statement or for the head of one.
    fn macro_statement(&mut self, name: usize, rest: Range<usize>) -> Option<Result<Walked>> {
        let tokens = self.tokens;
        let known = tokens.macros?.get(tokens.at(name)).unwrap_or_default();
        if rest.is_empty() || tokens.at(rest.start) == ";" {
            return None;
        }
        if known.is_whole {
            self.jumps |= if known.controls { Jumps::FAR } else { Jumps::NONE };
            return Some(Ok(Walked::to(rest.start)));
        }
        let is_head = known.controls || (rest.start > name + 1 && tokens.at(rest.start) == "{");
        is_head.then(|| {
            let mark = self.mark(false);
            self.gap(rest.start - 1, rest.start, mark.into());
            let outer = self.break_target.take();
            let mut walked = self.marked_arm(rest.clone(), mark)?;
            if walked.end < rest.end && tokens.at(walked.end) == "else" {
                let mark = self.mark(false);
                walked = self.marked_arm(walked.end + 1..rest.end, mark)?;
            }
            self.break_target = outer;
            self.jumps |= Jumps::FAR;
            Ok(Walked::to(walked.end))
        })
    }
}
