//! The conditions inside expressions: the operands of `&&` and `||`, and the first of `?:`.
//!
//! Each is wrapped in a mark that takes its value. Nothing else is touched, so every expression
//! keeps its type and its value category.

use std::ops::Range;

use lanecount_profile::device::Next;

use super::blocks::Run;
use super::{Jumps, Result, Walker};
use crate::decisions::{Condition, Decision, Exits};
use crate::lex::Kind;
use crate::outline::{Count, Form, Mark, Optional, Outcome, PartKind, Site};
use crate::spelling::{Code, Constancy};
use crate::tokens::Origin;

/// These bind less tightly than `||`, and another operand follows.
const LOOSER: &[&str] = &[
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "throw", "co_yield",
    "return", "...", "<<<",
];
/// What stands in the parentheses after these is not run, or must keep its form.
const UNEVALUATED: &[&str] = &[
    "sizeof",
    "alignof",
    "_Alignof",
    "__alignof__",
    "alignas",
    "decltype",
    "__decltype",
    "typeof",
    "__typeof",
    "__typeof__",
    "typeid",
    "noexcept",
    "requires",
    "__attribute__",
    "_Generic",
    "__assume",
    "__builtin_assume",
    "__builtin_constant_p",
    "__builtin_choose_expr",
    "__builtin_object_size",
    "__builtin_offsetof",
    "__builtin_va_arg",
];

impl Walker<'_, '_> {
    /// Any tokens that are no statements: expressions, declarators and lists of those.
    pub(super) fn expression(&mut self, range: Range<usize>) -> Result<()> {
        let mut at = range.start;
        while at < range.end {
            at = self.deeper(|walker| walker.assignment(at..range.end))? + 1;
        }
        Ok(())
    }

    /// Returns the comma, colon or semicolon that ends it, or the end of `range`.
    fn assignment(&mut self, mut range: Range<usize>) -> Result<usize> {
        let tokens = self.tokens;
        loop {
            let ends_launch = |at: usize| (at..at + 3).all(|it| tokens.at(it) == ">");
            let is_stop = |&at: &usize| {
                matches!(tokens.at(at), "," | ";" | ":" | "?")
                    || LOOSER.contains(&tokens.at(at))
                    || ends_launch(at)
            };
            let stop = tokens.outermost(range.clone()).find(is_stop).unwrap_or(range.end);
            let operand = range.start..stop;
            let is_choice =
                stop < range.end && tokens.at(stop) == "?" && tokens.at(stop + 1) != ":";
            if is_choice && !operand.is_empty() && !self.has_loose_macro(operand.clone()) {
                return self.conditional(operand, range.end);
            }
            if tokens.at(stop) == "throw" {
                self.may_not_return();
            }
            match self.decision_in(operand.clone()) {
                Some(decision) => self.decision(decision).map(drop)?,
                None => self.groups(operand)?,
            }
            if stop == range.end || matches!(tokens.at(stop), "," | ";" | ":") {
                return Ok(stop);
            }
            range.start = (stop + if ends_launch(stop) { 3 } else { 1 }).min(range.end);
        }
    }

    /// `?:`, from its condition. Returns as [`Walker::assignment`] does.
    fn conditional(&mut self, condition: Range<usize>, limit: usize) -> Result<usize> {
        let (question, first_part, outer) = (condition.end, self.parts.len(), self.current);
        let mark = self.choice(question, condition.clone())?;
        self.part(condition, PartKind::Expression(mark.into()));

        let mut stop = question;
        for outcome in [Outcome::True, Outcome::False] {
            let first = stop + 1;
            if first >= limit {
                stop = limit;
                break;
            }
            self.current = Site(mark, outcome);
            if outcome == Outcome::True {
                self.gap(question, first, Count::Site(self.current));
            }
            loop {
                stop = self.deeper(|walker| walker.assignment(stop + 1..limit))?;
                if outcome == Outcome::False || stop + 1 >= limit || self.tokens.at(stop) != "," {
                    break;
                }
            }
            self.part(first..stop, PartKind::Expression(Count::Site(self.current)));
        }
        self.current = outer;
        self.unless_constant(first_part, mark);
        Ok(stop)
    }

    /// The compiler works out an array's bound or a constant's value without running any mark.
    fn unless_constant(&mut self, first_part: usize, mark: Mark) {
        let parts = first_part..self.parts.len();
        self.optional.push(Optional { parts, mark, around: self.current.0, is_arm: false });
    }

    /// Gives a whole condition a mark that takes its value. `keyword` is what tests it.
    pub(super) fn choice(&mut self, keyword: usize, range: Range<usize>) -> Result<Mark> {
        let Some(decision) = self.decision_in(range.clone()) else {
            return self.leaf(keyword, range, Code::Test);
        };
        let mark = self.mark(true);
        self.put_before(range.start, Some(mark), Code::Test(Constancy::Known(Form::Varies)));
        self.decision(decision)?;
        self.put_after(range.end - 1, Some(mark), Code::CloseCall);
        Ok(mark)
    }

    fn leaf(
        &mut self,
        keyword: usize,
        range: Range<usize>,
        call: fn(Constancy) -> Code,
    ) -> Result<Mark> {
        let mark = self.mark(true);
        let mut arms =
            [Outcome::True, Outcome::False].map(|outcome| Count::Site(Site(mark, outcome)));
        if let Some(value) = self.literal(range.clone()) {
            // So even an unoptimised build drops the dead arm, whose calls may have no definition.
            self.put_before(range.start, Some(mark), Code::Text("("));
            self.put_before(range.start, Some(mark), Code::Count(Form::of_constant(value)));
            self.put_before(range.start, Some(mark), Code::Text(", "));
            self.put_after(range.end - 1, Some(mark), Code::Text(")"));
            arms[usize::from(value)] = Count::None;
        } else {
            self.put_before(range.start, Some(mark), call(self.constancy(range.clone())));
            let outer = std::mem::replace(&mut self.current, Site::reached(mark));
            self.expression(range.clone())?;
            self.current = outer;
            self.put_after(range.end - 1, Some(mark), Code::CloseCall);
        }
        self.branch(keyword, range, arms, Some(mark));
        Ok(mark)
    }

    /// The value of a condition such as `true`, `(0)` or `!"text"`.
    pub(super) fn literal(&self, range: Range<usize>) -> Option<bool> {
        let (inside, is_negated) = self.unwrapped(range);
        let text = (inside.len() == 1).then(|| self.tokens.at(inside.start))?;
        let value = match text.trim_end_matches(['u', 'U', 'l', 'L']) {
            "false" | "0" => false,
            "true" | "1" => true,
            _ => text.starts_with('"').then_some(true)?,
        };
        Some(value != is_negated)
    }

    /// Without the parentheses around it, and the `!` before those. Also says if that negates it.
    fn unwrapped(&self, mut range: Range<usize>) -> (Range<usize>, bool) {
        let mut is_negated = false;
        // No one writes more, and the limit keeps the walk linear.
        for _ in 0..16 {
            let nots = range
                .clone()
                .take(4)
                .take_while(|&at| matches!(self.tokens.at(at), "!" | "not"))
                .count();
            let first = range.start + nots;
            if first + 1 == range.end {
                return (first..range.end, is_negated ^ (nots % 2 == 1));
            }
            if self.tokens.at(first) != "(" || self.tokens.after(first) != range.end {
                break;
            }
            (range, is_negated) = (first + 1..range.end - 1, is_negated ^ (nots % 2 == 1));
        }
        (range, is_negated)
    }

    /// The `&&` or `||` that `range` is, in any parentheses, if its operands can take marks.
    pub(super) fn decision_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        let (tokens, range) = (self.tokens, self.unwrapped(range).0);
        let (mut is_decision, mut wants_operand) = (false, true);
        for at in tokens.outermost(range.clone()) {
            let is_operator = matches!(tokens.at(at), "&&" | "||" | "and" | "or");
            // A fold, a reference's type or a label's address lacks an operand.
            let is_other = matches!(tokens.at(at), "," | ";" | ":" | "?" | "requires" | "operator")
                || LOOSER.contains(&tokens.at(at))
                || (is_operator && (wants_operand || !tokens.is_own(at)))
                || (wants_operand && tokens.at(at) == "{");
            if is_other {
                return None;
            }
            (is_decision, wants_operand) = (is_decision || is_operator, is_operator);
        }
        (is_decision && !wants_operand && !self.has_loose_macro(range.clone())).then_some(range)
    }

    /// Parentheses around such a macro would change what the expression means.
    fn has_loose_macro(&self, range: Range<usize>) -> bool {
        let is_loose = |name: &str| {
            self.tokens.macros.and_then(|it| it.get(name)).is_some_and(|it| it.is_loose)
        };
        self.tokens.macros.is_some()
            && self.tokens.outermost(range).any(|at| is_loose(self.tokens.at(at)))
    }

    /// `range` is from [`Walker::decision_in`]. Returns the mark of its first operand.
    pub(super) fn decision(&mut self, range: Range<usize>) -> Result<Mark> {
        let (first_part, mut conditions) = (self.parts.len(), Vec::new());
        let (first, mut exits) = self.operands(range.clone(), &mut conditions)?;
        self.unless_constant(first_part, first);
        if self.options.mcdc {
            for value in [false, true] {
                exits.lead(value, Next::Outcome(value), &mut conditions);
            }
            let (start, end) =
                (self.tokens.list[range.start].start, self.tokens.list[range.end - 1].end);
            self.decisions.push(Decision { start, end, conditions, first_vector: None });
        }
        Ok(first)
    }

    /// The condition whose branch is the last part. It leads nowhere yet.
    fn last_condition(&self, range: Range<usize>) -> Condition {
        const MOST_TOKENS: usize = 100;
        let tokens = self.tokens;
        let spell = |at| [if tokens.has_space_before(at) { " " } else { "" }, tokens.at(at)];
        Condition {
            part: self.parts.len().saturating_sub(1),
            next: [Next::Outcome(false); 2],
            text: range
                .clone()
                .take(MOST_TOKENS)
                .filter(|_| self.options.mcdc)
                .flat_map(spell)
                .collect(),
            is_whole: !matches!(
                tokens.list[range.start].origin,
                Origin::Macro { is_first: false, .. }
            ) && !matches!(
                tokens.list[range.end - 1].origin,
                Origin::Macro { is_last: false, .. }
            ),
        }
    }

    fn operands(
        &mut self,
        range: Range<usize>,
        conditions: &mut Vec<Condition>,
    ) -> Result<(Mark, Exits)> {
        let tokens = self.tokens;
        let find = |spellings: [&str; 2]| -> Vec<usize> {
            tokens
                .outermost(range.clone())
                .filter(|&at| spellings.contains(&tokens.at(at)))
                .collect()
        };
        let mut operators = find(["||", "or"]);
        let goes_on_if = operators.is_empty();
        if goes_on_if {
            operators = find(["&&", "and"]);
        }
        let (mut marks, mut start, mut exits) = (Vec::new(), range.start, Exits::default());
        for &end in operators.iter().chain([&range.end]) {
            // Past 32 conditions, a decision is not measured.
            exits.lead(goes_on_if, Next::Condition(conditions.len() as u8), conditions);
            let mark = self.deeper(|walker| {
                if let Some(inner) = walker.decision_in(start..end) {
                    let (mark, of_inner) = walker.operands(inner, conditions)?;
                    exits.append(of_inner, walker.unwrapped(start..end).1);
                    return Ok(mark);
                }
                let mark = walker.leaf(operators[0], start..end, Code::Operand)?;
                exits.append(Exits::of_condition(conditions.len()), false);
                conditions.push(walker.last_condition(start..end));
                Ok(mark)
            })?;
            self.part(start..end, PartKind::Expression(mark.into()));
            if start > range.start {
                self.gap(start - 1, start, mark.into());
            }
            marks.push(mark);
            start = end + 1;
        }
        Ok((marks[0], exits))
    }

    /// Looks into the brackets of an expression that has no condition outside them.
    fn groups(&mut self, range: Range<usize>) -> Result<()> {
        let (tokens, mut at) = (self.tokens, range.start);
        let is_requirement = tokens.find(range.clone(), "requires").is_some();
        while at < range.end {
            if let Some(end) = self.find(|finder| finder.lambda(at..range.end)) {
                at = end;
                continue;
            }
            let (previous, end) = (tokens.before(at), tokens.after(at).min(range.end));
            let inside = at + 1..(end - 1).max(at + 1);
            match tokens.at(at) {
                _ if UNEVALUATED.contains(&previous) => {}
                "(" if self.is_macro_call(at) => self.macro_arguments(at - 1, inside),
                "{" if previous == "(" && self.holds_statements(inside.clone()) => {
                    self.statements(inside, Run::Block)?;
                }
                "{" if is_requirement => {}
                "{" if self.holds_statements(inside.clone()) => {
                    self.find(|finder| finder.add_lambda(at, at..end - 1));
                }
                "(" | "[" | "{" => {
                    let follows_name =
                        tokens.is_word(at - 1) || matches!(previous, ")" | "]" | ">");
                    if follows_name && tokens.at(at) != "[" {
                        self.may_not_return();
                    }
                    self.expression(inside)?;
                }
                "new" | "co_await" => self.may_not_return(),
                word => self.macro_may_jump(word),
            }
            at = end;
        }
        Ok(())
    }

    /// Whether the inside of braces is no initialiser.
    fn holds_statements(&self, inside: Range<usize>) -> bool {
        let is_telling = |at| matches!(self.tokens.at(at), ";" | "if" | "for" | "while" | "switch");
        self.tokens.at(inside.end) == "}" && self.tokens.outermost(inside).any(is_telling)
    }

    pub(super) fn may_not_return(&mut self) {
        if self.options.calls_may_not_return {
            self.jumps |= Jumps::CALL;
        }
    }

    /// A macro may make a string of its arguments, so they stay as they are.
    fn is_macro_call(&self, open: usize) -> bool {
        let (tokens, name) = (self.tokens, self.tokens.before(open));
        tokens.macros.is_some_and(|macros| {
            let is_capitals =
                tokens.list[open - 1].kind == Kind::Word && name.to_uppercase() == name;
            is_capitals || name == "assert" || macros.get(name).is_some()
        })
    }

    fn macro_arguments(&mut self, name: usize, arguments: Range<usize>) {
        self.may_not_return();
        if arguments.clone().any(|at| self.tokens.at(at) == ";") {
            // They hold statements, of which nothing is known.
            self.jumps |= Jumps::FAR;
            let part = self.part(arguments, PartKind::Skipped);
            self.parts[part].start.line = self.tokens.list[name].start.line + 1;
            self.parts[part].start.column = 1;
        }
    }

    fn macro_may_jump(&mut self, word: &str) {
        if self.tokens.macros.and_then(|macros| macros.get(word)).is_some_and(|it| it.controls) {
            self.jumps |= Jumps::FAR;
        }
    }
}
