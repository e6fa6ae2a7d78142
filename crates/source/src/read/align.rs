//! Gives preprocessed tokens the places that they have in the original file.
//!
//! The preprocessor keeps only line numbers. So each line is matched with its original, in which
//! the use of a macro stands for any run of tokens. A word is taken for a macro if the preprocessed
//! line lacks it.

use std::ops::Range;

use foldhash::HashSet;

use super::CodeLines;
use super::original::{Original, pair};
use crate::lex::Kind;
use crate::tokens::{Origin, Token};

/// The comparisons that one token pays for. Past them a line is matched only at its two ends.
const EFFORT: usize = 64;
/// Of blocks in the arguments of macros.
const DEEPEST: u32 = 8;

pub struct Aligner<'a, 't> {
    pub original: &'a Original<'a>,
    pub own_macros: &'a HashSet<&'a str>,
    pub code: &'a mut CodeLines,
    /// A stretch of the preprocessed text. Those that a system header's macro gave are marked so.
    pub tokens: &'a mut [Token<'t>],
}

/// Some original tokens, and what the preprocessor made of them.
struct Piece {
    original: Range<usize>,
    expanded: Range<usize>,
    is_macro: bool,
}

struct Line {
    words: HashSet<Box<str>>,
    /// By the distance from `first`.
    closers: Vec<Option<usize>>,
    first: usize,
    effort: usize,
}

impl Aligner<'_, '_> {
    pub fn align(&mut self) {
        // A `#line` can lead to one long line again and again.
        let mut effort = EFFORT * self.tokens.len() + 2 * self.original.tokens.len();
        let mut first = 0;
        while first < self.tokens.len() {
            let (original, expanded) = self.logical_line(first, &mut effort);
            first = expanded.end;
            let texts = || self.tokens[expanded.clone()].iter().map(|token| token.text);
            if texts().eq(self.original.tokens[original.clone()].iter().map(|token| token.text)) {
                self.copy_places(original, expanded.start);
                continue;
            }
            let mut line = Line {
                words: texts().map(Box::from).collect(),
                closers: pair(texts()),
                first: expanded.start,
                effort: EFFORT * (expanded.len() + original.len()),
            };
            let pieces = self.pieces(&mut line, original.clone(), expanded.clone());
            let pieces = pieces.unwrap_or_else(|| self.ends(original, expanded));
            self.place(&mut line, pieces, 0);
        }
    }

    /// The line of the token `first`, with those that a backslash or a macro's arguments join to it.
    fn logical_line(&self, first: usize, effort: &mut usize) -> (Range<usize>, Range<usize>) {
        let line_of = |at: usize| self.tokens.get(at).map(|token| token.start.line);
        let (number, written) = (self.tokens[first].start.line, &self.original.tokens);
        let start = self.original.first_on(number);
        let (mut last_line, mut end, mut next) = (number, start, first);
        loop {
            while line_of(next).is_some_and(|line| (number..=last_line).contains(&line)) {
                next += 1;
            }
            let belongs = |it: &&crate::lex::Lexeme| {
                it.start.line <= last_line || (it.continues && end > start)
            };
            let Some(token) = written.get(end).filter(belongs).filter(|_| *effort > 0) else {
                return (start..end, first..next);
            };
            *effort -= 1;
            last_line = last_line.max(token.start.line);
            let is_call = token.kind == Kind::Word && self.written(end + 1) == "(";
            if let Some(close) = is_call.then(|| self.original.closers[end + 1]).flatten() {
                let closing_line = written[close].start.line;
                if line_of(next).is_none_or(|line| line >= closing_line) {
                    last_line = last_line.max(closing_line);
                }
            }
            end += 1;
        }
    }

    fn written(&self, at: usize) -> &str {
        self.original.tokens.get(at).map_or("", |token| token.text)
    }

    /// Where the uses of macros that start at `at` end.
    fn skip_macros(&self, line: &Line, mut at: usize, end: usize) -> usize {
        while at < end
            && self.original.tokens[at].kind == Kind::Word
            && !line.words.contains(self.written(at))
        {
            let close = (self.written(at + 1) == "(").then(|| self.original.closers[at + 1]);
            at = close.flatten().filter(|&close| close < end).unwrap_or(at) + 1;
        }
        at
    }

    fn pieces(&self, line: &mut Line, from: Range<usize>, to: Range<usize>) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        let (mut at, mut next) = (from.start, to.start);
        while at < from.end {
            let plain_start = self.skip_macros(line, at, from.end);
            let is_macro = |&it: &usize| self.skip_macros(line, it, (it + 1).min(from.end)) > it;
            let plain = plain_start..(plain_start..from.end).find(is_macro).unwrap_or(from.end);
            line.effort = line.effort.checked_sub(plain.end - at)?;
            let latest = to.end.checked_sub(plain.len()).filter(|&latest| latest >= next)?;
            let found = match (plain_start > at, plain.end == from.end) {
                (false, _) => Some(next).filter(|&it| self.matches(plain.clone(), it))?,
                (true, true) => Some(latest).filter(|&it| self.matches(plain.clone(), it))?,
                (true, false) => self.search(line, plain.clone(), next..latest + 1)?,
            };
            pieces.push(Piece { original: at..plain.start, expanded: next..found, is_macro: true });
            (at, next) = (plain.end, found + plain.len());
            pieces.push(Piece { original: plain, expanded: found..next, is_macro: false });
        }
        (next == to.end).then_some(pieces)
    }

    fn matches(&self, original: Range<usize>, first: usize) -> bool {
        original.zip(first..).all(|(written, at)| self.written(written) == self.tokens[at].text)
    }

    /// The first match that leaves the macro before it with balanced brackets.
    fn search(&self, line: &mut Line, plain: Range<usize>, within: Range<usize>) -> Option<usize> {
        let mut at = within.start;
        while at < within.end {
            let is_near = self.written(plain.start) == self.tokens[at].text;
            line.effort = line.effort.checked_sub(if is_near { plain.len() } else { 1 })?;
            if is_near && self.matches(plain.clone(), at) {
                return Some(at);
            }
            at = line.closers[at - line.first].map_or(at, |close| line.first + close) + 1;
        }
        None
    }

    /// Takes all between what is the same at the start and at the end for one macro.
    fn ends(&self, from: Range<usize>, to: Range<usize>) -> Vec<Piece> {
        let is_same =
            |&(written, at): &(usize, usize)| self.written(written) == self.tokens[at].text;
        let head = from.clone().zip(to.clone()).take_while(is_same).count();
        let head = head.min(from.len().saturating_sub(1));
        let backward = (from.start + head + 1..from.end).rev().zip((to.start + head..to.end).rev());
        let tail = backward.take_while(is_same).count();
        let cuts = [
            (from.start, to.start),
            (from.start + head, to.start + head),
            (from.end - tail, to.end - tail),
            (from.end, to.end),
        ];
        let piece = |(cut, is_macro): (&[(usize, usize)], bool)| Piece {
            original: cut[0].0..cut[1].0,
            expanded: cut[0].1..cut[1].1,
            is_macro,
        };
        cuts.windows(2).zip([false, true, false]).map(piece).collect()
    }

    fn place(&mut self, line: &mut Line, pieces: Vec<Piece>, depth: u32) {
        for Piece { original, expanded, is_macro } in pieces {
            if !is_macro {
                self.copy_places(original, expanded.start);
            } else if original.is_empty() {
                // The file has no such line, so the preprocessor's places are all that is known.
                self.code.extend(self.tokens[expanded].iter().map(|token| token.start.line));
            } else if !expanded.is_empty() {
                self.place_macro(line, original, expanded, depth);
            }
        }
    }

    fn copy_places(&mut self, original: Range<usize>, first: usize) {
        for (written, token) in self.original.tokens[original].iter().zip(&mut self.tokens[first..])
        {
            (token.start, token.end, token.origin) = (written.start, written.end, Origin::Written);
            let known = self.code.last().copied();
            self.code
                .extend((written.start.line..=written.end.line).filter(|&it| Some(it) != known));
        }
    }

    fn place_macro(
        &mut self,
        line: &mut Line,
        mut from: Range<usize>,
        mut to: Range<usize>,
        depth: u32,
    ) {
        // A macro that only names a function leaves the arguments as they are.
        let arguments = from.start + 1..from.end;
        if self.written(arguments.start) == "("
            && arguments.len() < to.len()
            && self.matches(arguments.clone(), to.end - arguments.len())
        {
            (from.end, to.end) = (arguments.start, to.end - arguments.len());
            self.copy_places(arguments, to.end);
        }

        let written = &self.original.tokens[from.clone()];
        let (start, end) = (written[0].start, written[written.len() - 1].end);
        let is_own = self.own_macros.contains(written[0].text);
        for (at, token) in to.clone().zip(&mut self.tokens[to.clone()]) {
            let is_systems =
                matches!(token.origin, Origin::Macro { is_own: false, .. }) && depth == 0;
            let (is_first, is_last) = (at == to.start, at + 1 == to.end);
            let origin = Origin::Macro { is_own: is_own && !is_systems, is_first, is_last };
            (token.start, token.end, token.origin) = (start, end, origin);
        }
        if written.iter().all(|token| token.text != ";") {
            return self.code.extend(written.iter().flat_map(|it| it.start.line..=it.end.line));
        }
        // The arguments hold statements, whose lines are code only where they can be found again.
        self.code.push(start.line);
        let mut at = from.start;
        while at < from.end && depth < DEEPEST {
            match self.original.closers[at].filter(|&it| self.written(at) == "{" && it < from.end) {
                Some(close) => {
                    self.place_copies(line, at..close + 1, to.clone(), depth);
                    at = close + 1;
                }
                None => at += 1,
            }
        }
    }

    /// Finds each copy that a macro made of a block in its arguments.
    fn place_copies(&mut self, line: &mut Line, block: Range<usize>, to: Range<usize>, depth: u32) {
        if block.clone().all(|at| self.written(at) != ";") {
            return;
        }
        let mut at = to.start;
        while at < to.end && line.effort > 0 {
            line.effort -= 1;
            let close = line.closers[at - line.first].map(|close| line.first + close);
            let is_free = self.tokens[at].text == "{" && self.tokens[at].origin != Origin::Written;
            let copy = close.filter(|&close| is_free && close < to.end).map(|close| at..close + 1);
            // A block of nothing but macros would match any other.
            let is_telling = |pieces: &Vec<Piece>| {
                let plain = pieces.iter().filter(|piece| !piece.is_macro);
                plain.map(|piece| piece.original.len()).sum::<usize>() > 3
            };
            let pieces = copy.clone().and_then(|copy| self.pieces(line, block.clone(), copy));
            match pieces.filter(is_telling).zip(copy) {
                Some((pieces, copy)) => {
                    self.place(line, pieces, depth + 1);
                    at = copy.end;
                }
                None => at += 1,
            }
        }
    }
}
