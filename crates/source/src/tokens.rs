//! The tokens of the project's own code, each with its place in the file that the user wrote.
//!
//! A full grammar needs types, and fails on template libraries. Everything here is told from
//! keywords and balanced brackets, for which no syntax is too new.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;
use lanecount_profile::device::Position;

use crate::lex::{Kind, Lexeme};
use crate::read::Macros;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// Its place is that of the macro's whole use.
    Macro {
        is_own: bool,
        is_first: bool,
        is_last: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In the text that the compiler gets.
    pub bytes: Range<usize>,
    pub file: u32,
    /// Rises wherever the text goes on in another file.
    pub stretch: u32,
    pub start: Position,
    pub end: Position,
    pub origin: Origin,
}

impl<'a> Token<'a> {
    pub fn written(lexeme: &Lexeme<'a>, file: u32, stretch: u32) -> Self {
        let Lexeme { kind, text, ref bytes, start, end, .. } = *lexeme;
        Self {
            kind,
            text,
            bytes: bytes.clone(),
            file,
            stretch,
            start,
            end,
            origin: Origin::Written,
        }
    }
}

#[derive(Default)]
pub struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    /// The words of the last `#pragma omp` or `#pragma acc` before each token that has one.
    pub pragmas: BTreeMap<usize, Vec<&'a str>>,
    /// Only for text in which they are not expanded.
    pub macros: Option<&'a Macros>,
    /// For each opening bracket, angles of templates among them, the index of the closing one.
    closers: Vec<Option<u32>>,
}

/// A `<` that may open a template's arguments.
struct Angle {
    at: usize,
    holds_logic: bool,
}

impl<'a> Tokens<'a> {
    pub fn add_pragma(&mut self, words: &[Lexeme<'a>]) {
        if words.len() > 2 && words[0].text == "pragma" && matches!(words[1].text, "omp" | "acc") {
            self.pragmas.insert(self.list.len(), words[1..].iter().map(|it| it.text).collect());
        }
    }

    /// Empty outside the list.
    pub fn at(&self, index: usize) -> &'a str {
        self.list.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.list.get(index).is_some_and(|token| token.kind == Kind::Word)
    }

    /// Whether the user wrote it, or a macro of the project's did.
    pub fn is_own(&self, index: usize) -> bool {
        !matches!(self.list[index].origin, Origin::Macro { is_own: false, .. })
    }

    pub fn is_written(&self, index: usize) -> bool {
        self.list[index].origin == Origin::Written
    }

    pub fn closer(&self, open: usize) -> Option<usize> {
        Some((*self.closers.get(open)?)? as usize)
    }

    /// The index after this token, or after the whole group that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.closer(index).unwrap_or(index) + 1
    }

    /// The tokens that are in no group of their own. A group stands as its opening bracket.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let indices = std::iter::successors(Some(range.start), |&at| Some(self.after(at)));
        indices.take_while(move |&at| at < range.end)
    }

    pub fn find(&self, range: Range<usize>, text: &str) -> Option<usize> {
        self.outermost(range).find(|&at| self.at(at) == text)
    }

    pub fn has_space_before(&self, index: usize) -> bool {
        let pair = self.list.get(index.wrapping_sub(1)).zip(self.list.get(index));
        pair.is_some_and(|(left, right)| left.bytes.end < right.bytes.start)
    }

    /// Call it once the list is whole. Pairs never cross.
    pub fn pair_brackets(&mut self) {
        self.closers = vec![None; self.list.len()];
        let declared = self.declared_names();
        let mut open: Vec<(usize, Vec<Angle>)> = Vec::new();
        let mut angles: Vec<Angle> = Vec::new();
        for at in 0..self.list.len() {
            match self.at(at) {
                "(" | "[" | "{" => open.push((at, std::mem::take(&mut angles))),
                closer @ (")" | "]" | "}") => {
                    angles.clear();
                    let fits = |&mut (opener, _): &mut (usize, _)| {
                        matches!((self.at(opener), closer), ("(", ")") | ("[", "]") | ("{", "}"))
                    };
                    if let Some((opener, outer)) = open.pop_if(fits) {
                        (self.closers[opener], angles) = (Some(at as u32), outer);
                    }
                }
                "<" if self.may_open_arguments(at) => angles.push(Angle { at, holds_logic: false }),
                ">" => match angles.pop() {
                    Some(angle) if self.is_template(&angle, at, &declared) => {
                        self.closers[angle.at] = Some(at as u32);
                    }
                    Some(_) => angles.iter_mut().rev().take(1).for_each(|it| it.holds_logic = true),
                    None => {}
                },
                "&&" | "||" | "?" | "and" | "or" => {
                    angles.iter_mut().rev().take(1).for_each(|angle| angle.holds_logic = true);
                }
                "=" => while angles.pop_if(|it| self.before(it.at) != "template").is_some() {},
                ";" => angles.clear(),
                _ => {}
            }
        }
    }

    /// The names that may be a template's: those of types, and those that are called.
    fn declared_names(&self) -> HashSet<&'a str> {
        let is_declared = |&at: &usize| {
            self.at(at + 1) == "(" || matches!(self.before(at), "struct" | "class" | "using")
        };
        (0..self.list.len()).filter(is_declared).map(|at| self.at(at)).collect()
    }

    /// People put spaces around a comparison, and none around a template's bracket.
    fn may_open_arguments(&self, at: usize) -> bool {
        let name = self.before(at);
        let is_spaced = self.has_space_before(at) && self.has_space_before(at + 1);
        let is_lambdas = name == "]" && matches!(self.at(at + 1), "class" | "typename");
        name == "template"
            || name.ends_with("_cast")
            || is_lambdas
            || (self.is_word(at.wrapping_sub(1)) && name != "operator" && !is_spaced)
    }

    /// Only `a<b && c>(d)` and its like can be read both ways, and only they need a guess. A wrong
    /// one costs the function its marks or one condition its own counts.
    fn is_template(&self, angle: &Angle, close: usize, declared: &HashSet<&str>) -> bool {
        let next = (close + 1..close + 3).find(|&at| self.at(at) != ">").unwrap_or(close + 3);
        let next_kind = self.list.get(next).map(|token| token.kind);
        let starts_operand = next_kind != Some(Kind::Punctuation)
            || matches!(self.at(next), "(" | "*" | "&" | "+" | "-" | "!" | "~" | "++" | "--");
        let name = self.before(angle.at);
        if name == "template" || name.ends_with("_cast") || !starts_operand {
            return true;
        }
        let is_known = declared.contains(name)
            || name.ends_with("_t")
            || matches!(self.before(angle.at - 1), "::" | "template");
        next_kind != Some(Kind::Literal)
            && (!angle.holds_logic || (is_known && !self.has_space_before(angle.at)))
    }
}
