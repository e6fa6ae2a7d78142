//! `if`, and the conditions of statements.

use std::ops::Range;

use super::statements::KEYWORDS;
use super::{Result, UNKNOWN_SYNTAX, Walked, Walker};
use crate::Side;
use crate::outline::{Count, Form, Mark, Optional, Outcome, PartKind, Site};
use crate::spelling::{Code, Constancy};

/// In tokens, of an arm that the compiler may turn into a select.
const LONGEST_SELECT: usize = 48;

/// A condition whose statement counts its arms.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Literal(bool),
    /// With the mark before it, unless it declares a variable.
    Simple(Option<Mark>),
    /// Its operands count themselves. This is the first one's mark.
    Compound(Mark),
}

impl Walker<'_, '_> {
    pub(super) fn if_statement(&mut self, range: Range<usize>) -> Result<Walked> {
        let (tokens, keyword) = (self.tokens, range.start);
        let is_constexpr = tokens.at(keyword + 1) == "constexpr";
        let condition = self.header(keyword + 1 + usize::from(is_constexpr)..range.end)?;
        self.part(condition.clone(), PartKind::Statement(Count::Site(self.current)));
        let arms = condition.end + 1..range.end;
        if is_constexpr {
            self.find(|finder| finder.lambdas(condition));
            return self.constexpr_arms(arms);
        }
        if self.options.side == Side::Device
            && !self.assigns(condition.clone())
            && self.are_light(arms.clone())
        {
            let mark = self.choice(keyword, condition)?;
            let sites = [Outcome::True, Outcome::False].map(|outcome| (Site(mark, outcome), None));
            return Ok(self.arms(arms, sites)?.0);
        }

        let before = self.current;
        let kind = self.condition(condition.clone())?;
        let [then, otherwise] = [(); 2].map(|()| self.mark(false));
        let sites = [then, otherwise].map(|mark| (Site::reached(mark), Some(mark)));
        let (walked, has_else) = self.arms(arms, sites)?;
        if !has_else {
            self.put_after(walked.end - 1, Some(otherwise), Code::Text(" else"));
            self.count_after(walked.end - 1, otherwise);
        }
        let (arms, note) = match kind {
            Condition::Compound(_) => return Ok(walked),
            Condition::Literal(true) => ([then.into(), Count::None], None),
            Condition::Literal(false) => ([Count::None, Count::Site(before)], None),
            Condition::Simple(Some(note)) if self.options.subtracts && !has_else => (
                [then.into(), Count::Difference(Site::reached(note), Site::reached(then))],
                Some(note),
            ),
            Condition::Simple(note) => ([then.into(), otherwise.into()], note),
        };
        self.branch(keyword, condition, arms, note);
        Ok(walked)
    }

    /// Walks any initialiser in the parentheses that start `range`, and returns the rest of them.
    pub(super) fn header(&mut self, range: Range<usize>) -> Result<Range<usize>> {
        let mut inside = self.parentheses(range)?;
        if let Some(semicolon) = self.tokens.find(inside.clone(), ";") {
            self.initialiser(inside.start..semicolon)?;
            inside.start = semicolon + 1;
        }
        if inside.is_empty() { Err(UNKNOWN_SYNTAX) } else { Ok(inside) }
    }

    pub(super) fn initialiser(&mut self, range: Range<usize>) -> Result<()> {
        if matches!(self.tokens.at(range.start), "constexpr" | "using" | "typedef") {
            self.find(|finder| finder.lambdas(range));
            return Ok(());
        }
        self.expression(self.after_reference(range.clone())..range.end)
    }

    /// Whether the condition may declare a variable.
    fn assigns(&self, condition: Range<usize>) -> bool {
        self.tokens.before(condition.end) == "}" || self.tokens.find(condition, "=").is_some()
    }

    pub(super) fn condition(&mut self, range: Range<usize>) -> Result<Condition> {
        if let Some(value) = self.literal(range.clone()) {
            return Ok(Condition::Literal(value));
        }
        if self.assigns(range.clone()) {
            return self.initialiser(range).map(|()| Condition::Simple(None));
        }
        if let Some(decision) = self.decision_in(range.clone()) {
            return self.decision(decision).map(Condition::Compound);
        }
        let note = self.mark(false);
        self.put_before(range.start, Some(note), Code::Note(self.constancy(range.clone())));
        self.put_before(range.start, Some(note), Code::Text(", "));
        self.expression(range)?;
        Ok(Condition::Simple(Some(note)))
    }

    /// NVRTC cannot be asked, so there only literals and a template's parameters are constant.
    pub(super) fn constancy(&self, condition: Range<usize>) -> Constancy {
        let (tokens, Some(macros)) = (self.tokens, self.tokens.macros) else {
            return Constancy::Asked(condition);
        };
        let is_constant = |at: usize| {
            let word = tokens.at(at);
            !tokens.is_word(at)
                || matches!(word, "true" | "false" | "sizeof")
                || self.template_head.clone().take(256).any(|it| tokens.at(it) == word)
                || macros.get(word).is_some_and(|it| it.is_literal)
        };
        match condition.clone().all(is_constant) {
            true => Constancy::Evaluated(condition),
            false => Constancy::Known(Form::Varies),
        }
    }

    /// Each arm has its site, and the mark to start it with. Also says whether there is an `else`.
    fn arms(
        &mut self,
        range: Range<usize>,
        sites: [(Site, Option<Mark>); 2],
    ) -> Result<(Walked, bool)> {
        let then = self.gap_and_arm(range.start - 1, range.clone(), sites[0])?.end;
        if then >= range.end || self.tokens.at(then) != "else" {
            return Ok((Walked::to(then), false));
        }
        Ok((Walked::to(self.gap_and_arm(then - 1, then + 1..range.end, sites[1])?.end), true))
    }

    pub(super) fn gap_and_arm(
        &mut self,
        after: usize,
        range: Range<usize>,
        (site, mark): (Site, Option<Mark>),
    ) -> Result<Walked> {
        if range.is_empty() {
            return Err(UNKNOWN_SYNTAX);
        }
        self.gap(after, range.start, Count::Site(site));
        self.arm(range, site, mark)
    }

    fn constexpr_arms(&mut self, range: Range<usize>) -> Result<Walked> {
        let mut end = self.constexpr_arm(range.start - 1, range.clone())?;
        if end < range.end && self.tokens.at(end) == "else" {
            end = self.constexpr_arm(end - 1, end + 1..range.end)?;
        }
        Ok(Walked::to(end))
    }

    fn constexpr_arm(&mut self, after: usize, range: Range<usize>) -> Result<usize> {
        let (first_part, mark) = (self.parts.len(), self.mark(false));
        let end = self.gap_and_arm(after, range, (Site::reached(mark), Some(mark)))?.end;
        let parts = first_part..self.parts.len();
        self.optional.push(Optional { parts, mark, around: self.current.0, is_arm: true });
        Ok(end)
    }

    /// Whether the arms only compute with variables. A mark in them would then make a branch of
    /// what the plain build does without one. A wrong guess costs only time.
    fn are_light(&self, range: Range<usize>) -> bool {
        let tokens = self.tokens;
        let light_end = |first: usize| {
            let is_block = tokens.at(first) == "{";
            let is_heavy = |at: usize| {
                KEYWORDS.contains(&tokens.at(at))
                    || matches!(tokens.at(at), "[" | "{" | "->" | ":")
                    || (tokens.at(at) == "("
                        && (tokens.is_word(at - 1) || tokens.before(at) == ">"))
                    || tokens.pragmas.contains_key(&at)
            };
            let inside = (first + usize::from(is_block)..range.end).take(LONGEST_SELECT);
            let last = if is_block { "}" } else { ";" };
            inside
                .take_while(|&at| !is_heavy(at))
                .find(|&at| tokens.at(at) == last)
                .map(|at| at + 1)
        };
        light_end(range.start)
            .is_some_and(|end| tokens.at(end) != "else" || light_end(end + 1).is_some())
    }
}
