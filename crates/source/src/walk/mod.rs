//! Walks one function's body, and decides where its marks go and which regions they count.
//!
//! Regions are nested as clang's are, so that both give a line the same count. Edits are made in
//! the order of the text. Each belongs to a mark, and is dropped if no region shows that mark.

mod blocks;
mod conditions;
mod expressions;
mod finish;
mod loops;
mod openmp;
mod statements;
mod switches;

use std::ops::{BitOrAssign, Range};

use lanecount_profile::device::Position;

use crate::Options;
use crate::decisions::Decision;
use crate::functions::{Definition, Finder};
use crate::outline::{Count, Form, Mark, Optional, Part, PartKind, Site};
use crate::spelling::Code;
use crate::tokens::{Origin, Tokens};

/// Of statements and brackets. A chain of `else if` is as deep as it is long.
pub const DEEPEST: u32 = 2000;

/// Why a function takes no marks.
pub type Result<T> = std::result::Result<T, &'static str>;

const UNKNOWN_SYNTAX: &str = "lanecount cannot follow its statements";

/// The ways in which some code can be left or entered, other than at its two ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Jumps(u8);

impl Jumps {
    const NONE: Self = Self(0);
    const BREAK: Self = Self(1);
    const CONTINUE: Self = Self(2);
    const CASE: Self = Self(4);
    /// `return`, `goto` or a label.
    const FAR: Self = Self(8);
    /// A call may not come back.
    const CALL: Self = Self(16);

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOrAssign for Jumps {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A statement that has been walked.
#[derive(Clone, Copy)]
struct Walked {
    /// The token after it.
    end: usize,
    /// It certainly ends in a jump.
    jumps_away: bool,
}

impl Walked {
    fn to(end: usize) -> Self {
        Self { end, jumps_away: false }
    }
}

struct Draft {
    at: usize,
    mark: Option<Mark>,
    code: Code,
}

pub struct Walker<'a, 'f> {
    tokens: &'a Tokens<'a>,
    options: Options,
    finder: &'f mut Finder<'a>,
    /// For each mark, whether it takes a value. Until the end, a mark's number is its index here.
    valued: Vec<bool>,
    drafts: Vec<Draft>,
    parts: Vec<Part>,
    optional: Vec<Optional>,
    switches: Vec<Vec<Mark>>,
    decisions: Vec<Decision>,
    /// How often the code that is being walked runs.
    current: Site,
    jumps: Jumps,
    /// The mark after the loop that a `break` would leave. `None` in a switch.
    break_target: Option<Mark>,
    switch: Option<switches::Switch>,
    /// The tokens between the angles after `template`.
    template_head: Range<usize>,
    depth: u32,
}

impl<'a, 'f> Walker<'a, 'f> {
    pub fn new(finder: &'f mut Finder<'a>, options: Options) -> Self {
        Self {
            tokens: finder.tokens,
            options,
            finder,
            valued: Vec::new(),
            drafts: Vec::new(),
            parts: Vec::new(),
            optional: Vec::new(),
            switches: Vec::new(),
            decisions: Vec::new(),
            current: Site::reached(Mark(0)),
            jumps: Jumps::NONE,
            break_target: None,
            switch: None,
            template_head: 0..0,
            depth: 0,
        }
    }

    pub fn function(
        &mut self,
        &Definition { head, open, last, ref initialisers, .. }: &Definition,
    ) -> Result<()> {
        let tokens = self.tokens;
        if tokens.list[open].stretch != tokens.list[last].stretch {
            return Err("it includes another file in its body");
        }
        let is_fragment = |at: usize| {
            tokens.macros.and_then(|it| it.get(tokens.at(at))).is_some_and(|it| it.is_fragment)
        };
        if tokens.macros.is_some() && (open..last).any(is_fragment) {
            return Err("it uses a macro that is only a part of a statement");
        }
        if tokens.at(head) == "template" {
            self.template_head = head + 1..tokens.after(head + 1);
        }
        let entry = self.mark(false);
        self.whole_part(open..last + 1, PartKind::Statement(entry.into()));
        for group in
            tokens.outermost(initialisers.clone()).filter(|&at| matches!(tokens.at(at), "(" | "{"))
        {
            let inside = group + 1..tokens.after(group) - 1;
            self.part(group..inside.end + 1, PartKind::Statement(entry.into()));
            self.expression(inside)?;
        }
        let end = self.arm_without_part(open..last + 1, Some(entry))?.end;
        self.handlers(end..last + 1).map(drop)
    }

    fn mark(&mut self, is_valued: bool) -> Mark {
        self.valued.push(is_valued);
        Mark(self.valued.len() as u32 - 1)
    }

    /// It stays before any pragma that follows the token.
    fn put_after(&mut self, token: usize, mark: Option<Mark>, code: Code) {
        self.drafts.push(Draft { at: self.tokens.list[token].bytes.end, mark, code });
    }

    fn put_before(&mut self, token: usize, mark: Option<Mark>, code: Code) {
        self.drafts.push(Draft { at: self.tokens.list[token].bytes.start, mark, code });
    }

    /// A statement that counts.
    fn count_after(&mut self, token: usize, mark: Mark) {
        self.put_after(token, Some(mark), Code::Count(Form::Varies));
        self.put_after(token, Some(mark), Code::Text(";"));
    }

    /// Leaves out the use of a macro of which the part holds only some.
    fn start_of(&self, token: usize) -> Position {
        let token = &self.tokens.list[token];
        if matches!(token.origin, Origin::Macro { is_first: false, .. }) {
            token.end
        } else {
            token.start
        }
    }

    fn end_of(&self, token: usize) -> Position {
        let token = &self.tokens.list[token];
        if matches!(token.origin, Origin::Macro { is_last: false, .. }) {
            token.start
        } else {
            token.end
        }
    }

    /// Returns the part's index.
    fn part(&mut self, tokens: Range<usize>, kind: PartKind) -> usize {
        let part = self.open_part(tokens.start, kind);
        self.close_part(part, tokens);
        part
    }

    /// With the whole of any macro at its ends.
    fn whole_part(&mut self, tokens: Range<usize>, kind: PartKind) -> usize {
        let (start, end) =
            (self.tokens.list[tokens.start].start, self.tokens.list[tokens.end - 1].end);
        self.parts.push(Part { start, end, kind });
        self.parts.len() - 1
    }

    fn open_part(&mut self, first: usize, kind: PartKind) -> usize {
        let start = self.start_of(first);
        self.parts.push(Part { start, end: start, kind });
        self.parts.len() - 1
    }

    fn close_part(&mut self, part: usize, tokens: Range<usize>) {
        // The semicolon after a macro is not the user's own statement.
        let is_bare_semicolon = tokens.len() > 1
            && self.tokens.before(tokens.end) == ";"
            && self.parts[part].start == self.tokens.list[tokens.end - 2].end;
        if !tokens.is_empty() && !is_bare_semicolon {
            self.parts[part].end = self.end_of(tokens.end - 1);
        }
    }

    /// From the end of the token `after` to the start of `before`.
    fn gap(&mut self, after: usize, before: usize, count: Count) -> usize {
        let (start, end) = (self.tokens.list[after].end, self.tokens.list[before].start);
        self.parts.push(Part { start, end, kind: PartKind::Gap(count) });
        self.parts.len() - 1
    }

    /// `keyword` is what makes it a branch. Those of other people's macros are not the user's to cover.
    fn branch(
        &mut self,
        keyword: usize,
        tokens: Range<usize>,
        arms: [Count; 2],
        condition: Option<Mark>,
    ) {
        if self.tokens.is_own(keyword) {
            let [when_true, when_false] = arms;
            self.whole_part(tokens, PartKind::Branch { when_true, when_false, condition });
        }
    }

    /// Runs `search`, and notes the functions that it finds as parts of this one.
    fn find<T>(&mut self, search: impl FnOnce(&mut Finder) -> T) -> T {
        let known = self.finder.found.len();
        let result = search(self.finder);
        for index in known..self.finder.found.len() {
            let Definition { open, last, .. } = self.finder.found[index];
            self.whole_part(open..last + 1, PartKind::Function(index));
        }
        result
    }

    /// Returns the jumps of what `walk` passes. The caller says which of them reach further.
    fn apart<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Jumps)> {
        let outer = std::mem::take(&mut self.jumps);
        let result = self.deeper(walk)?;
        Ok((result, std::mem::replace(&mut self.jumps, outer)))
    }

    fn deeper<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err("its statements or brackets are nested more than 2,000 deep");
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// What is inside the parentheses that must start `range`.
    fn parentheses(&self, range: Range<usize>) -> Result<Range<usize>> {
        let close = self.tokens.closer(range.start).filter(|&close| close < range.end);
        close
            .filter(|_| self.tokens.at(range.start) == "(")
            .map(|close| range.start + 1..close)
            .ok_or(UNKNOWN_SYNTAX)
    }
}
