//! `switch`, and labels. Each case is a condition, which is true when the switch jumps to it.

use std::ops::Range;

use super::blocks::{Open, Run};
use super::{Jumps, Result, Walked, Walker};
use crate::outline::{Count, Mark, PartKind, Site};
use crate::spelling::Code;
use crate::tokens::Origin;

#[derive(Clone, Copy)]
pub(super) struct Switch {
    index: usize,
    keyword: usize,
    has_default: bool,
}

impl Walker<'_, '_> {
    pub(super) fn switch_statement(&mut self, range: Range<usize>) -> Result<Walked> {
        let value = self.header(range.start + 1..range.end)?;
        self.initialiser(value.clone())?;
        let switch =
            Switch { index: self.switches.len(), keyword: range.start, has_default: false };
        self.switches.push(Vec::new());
        let outer = (self.break_target.take(), self.switch.replace(switch));
        let unmatched = self.mark(false);
        // At the start, a label of ours passes no declaration.
        let add_default = |walker: &mut Self, brace: usize| {
            walker.put_after(brace, Some(unmatched), Code::Text(" default:"));
            walker.count_after(brace, unmatched);
            walker.put_after(brace, Some(unmatched), Code::Text(" break;"));
        };
        let (walked, jumps) =
            self.apart(|walker| walker.braced(value.end + 1..range.end, Run::Cases, add_default))?;
        self.jumps |= jumps.without(Jumps::BREAK).without(Jumps::CASE);
        if self.switch.is_some_and(|switch| !switch.has_default) {
            self.case(switch, value, unmatched);
        }
        (self.break_target, self.switch) = outer;
        Ok(Walked::to(walked.end))
    }

    /// The tokens of a label that starts `range`, up to its colon.
    pub(super) fn label_at(&self, range: Range<usize>) -> Option<Range<usize>> {
        let (tokens, first) = (self.tokens, self.skip_attributes(range.clone()));
        if tokens.at(first) != "case" {
            let is_label = first + 1 < range.end
                && tokens.is_word(first)
                && tokens.at(first + 1) == ":"
                && !matches!(tokens.at(first), "enum" | "struct" | "class");
            return is_label.then_some(first..first + 1);
        }
        let mut open_choices = 0_u32;
        for at in tokens.outermost(first..range.end) {
            match tokens.at(at) {
                "?" => open_choices += 1,
                ":" if open_choices == 0 => return Some(first..at),
                ":" => open_choices -= 1,
                ";" => break,
                _ => {}
            }
        }
        None
    }

    /// `first` is where the label's attributes start.
    pub(super) fn label(
        &mut self,
        first: usize,
        label: Range<usize>,
        only_jumps: bool,
        open: &mut Open,
    ) -> Walked {
        let (keyword, colon, arrivals) = (label.start, label.end, self.mark(false));
        if matches!(self.tokens.at(keyword), "case" | "default") {
            self.jumps |= Jumps::CASE;
            let jumps = if only_jumps { arrivals } else { self.count_jumps(first, colon) };
            if let Some(switch) = &mut self.switch {
                switch.has_default |= self.tokens.at(keyword) == "default";
            }
            self.switch.into_iter().for_each(|switch| self.case(switch, label.clone(), jumps));
        } else {
            self.jumps |= Jumps::FAR;
        }
        self.count_after(colon, arrivals);
        self.current = Site::reached(arrivals);

        self.gap(first - 1, first, arrivals.into());
        let token = &self.tokens.list[first];
        let kind = PartKind::Statement(arrivals.into());
        // The cases that one macro makes share its place, where reports add them up.
        let is_made = matches!(token.origin, Origin::Macro { .. }) && self.tokens.is_own(first);
        match open
            .regions
            .last()
            .filter(|&&(part, _)| is_made && self.parts[part].start == token.start)
        {
            Some(&(part, _)) => self.parts[part].kind = kind,
            None if is_made => open.regions.push((self.whole_part(first..first + 1, kind), first)),
            None => open.regions.push((self.open_part(first, kind), first)),
        }
        Walked::to(colon + 1)
    }

    fn case(&mut self, switch: Switch, label: Range<usize>, jumps: Mark) {
        if self.tokens.is_own(switch.keyword) {
            self.switches[switch.index].push(jumps);
            let others = Count::OtherCases(switch.index, Site::reached(jumps));
            self.branch(switch.keyword, label, [jumps.into(), others], None);
        }
    }

    /// Hides a label from the code that falls through to it.
    fn count_jumps(&mut self, first: usize, colon: usize) -> Mark {
        let (tokens, mark) = (self.tokens, self.mark(false));
        // `[[fallthrough]];` must stay right before the label.
        let is_attribute = |&at: &usize| self.skip_attributes(at..first) + 1 == first;
        let nearby = first.saturating_sub(8).max(1)..first - 1;
        let start = nearby.into_iter().find(is_attribute).filter(|_| tokens.before(first) == ";");
        self.put_after(start.unwrap_or(first) - 1, Some(mark), Code::Text(" if (0) {"));
        self.count_after(colon, mark);
        self.put_after(colon, Some(mark), Code::Text(" }"));
        mark
    }
}
