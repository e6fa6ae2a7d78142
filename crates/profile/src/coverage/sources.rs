//! Pieces of source text, and as much of their syntax as tells how `!`, `&&` and `||` nest.

use std::collections::BTreeMap;
use std::path::Path;

use crate::device::Position;

/// Of the arguments of one use of a macro.
const MOST_LINES: usize = 64;

/// The lines of the files that a unit names, each read once.
pub struct Sources<'a> {
    paths: &'a [String],
    lines: BTreeMap<u32, Vec<Vec<u8>>>,
}

impl<'a> Sources<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        Self { paths, lines: BTreeMap::new() }
    }

    pub fn text(&mut self, file: u32, start: Position, end: Position) -> Option<String> {
        let lines =
            self.lines(file).get((start.line as usize).checked_sub(1)?..end.line as usize)?;
        let (last, before) = lines.split_last()?;
        let last = &last[..(end.column as usize).saturating_sub(1).min(last.len())];
        let text = before.iter().map(Vec::as_slice).chain([last]).collect::<Vec<_>>().join(&b'\n');
        Some(String::from_utf8_lossy(text.get((start.column as usize).checked_sub(1)?..)?).into())
    }

    /// Clang ends the use of a macro after its name. This is the rest, with its parentheses.
    pub(super) fn arguments(&mut self, file: u32, end: Position) -> Option<String> {
        let first = (end.line as usize).checked_sub(1)?;
        let rest = self.lines(file).get(first)?.get((end.column as usize).checked_sub(1)?..)?;
        rest.trim_ascii_start().starts_with(b"(").then_some(())?;
        let line = (first + MOST_LINES).min(self.lines(file).len()) as u32;
        let text = self.text(file, end, Position { line, column: u32::MAX })?;
        let (close, _) = outermost(&text).nth(1)?;
        Some(text[..=close].into())
    }

    fn lines(&mut self, file: u32) -> &[Vec<u8>] {
        self.lines.entry(file).or_insert_with(|| {
            let path = self.paths.get(file as usize).filter(|it| Path::new(it).is_file());
            let bytes = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
            let lines = bstr::ByteSlice::lines(&bytes[..]);
            lines.flat_map(|line| line.split(|&it| it == b'\r')).map(Vec::from).collect()
        })
    }
}

/// Each with its offset. Space and comments are left out.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let (start, rest) = (at, &text[at..]);
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| at + 2 + end.len());
        at += match rest.chars().next()? {
            '/' if rest.starts_with("//") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            _ if ["!=", "&&", "||"].iter().any(|it| rest.starts_with(it)) => 2,
            quote @ ('"' | '\'') => quoted_length(rest, quote),
            // A number may hold `'`.
            '0'..='9' => rest.find(|it| !is_word(it) && it != '\'').unwrap_or(rest.len()),
            first if is_word(first) => rest.find(|it| !is_word(it)).unwrap_or(rest.len()),
            first => first.len_utf8(),
        };
        Some((start, &text[start..at]))
    });
    all.filter(|(_, it)| {
        !it.starts_with("//") && !it.starts_with("/*") && !matches!(it.trim(), "" | "\\")
    })
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let closes = |it: char| {
        let closes = it == quote && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        closes
    };
    text.find(closes).map_or(text.len(), |at| at + 1)
}

/// The tokens outside brackets, and the outermost brackets themselves.
fn outermost(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut depth = 0_usize;
    tokens(text).filter(move |&(_, token)| {
        depth = depth.saturating_sub(usize::from(matches!(token, ")" | "]" | "}")));
        let is_outside = depth == 0;
        depth += usize::from(matches!(token, "(" | "[" | "{"));
        is_outside
    })
}

fn split<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, token) in outermost(text).filter(|(_, token)| separators.contains(token)) {
        pieces.push(text[start..at].trim());
        start = at + token.len();
    }
    pieces.push(text[start..].trim());
    pieces
}

/// Whether what follows this start of an expression stands under an odd number of `!`.
pub(super) fn ends_negated(text: &str) -> bool {
    let (mut open, mut is_pending) = (Vec::new(), false);
    for (_, token) in tokens(text) {
        match token {
            "!" | "not" => is_pending = !is_pending,
            "(" => open.push(std::mem::take(&mut is_pending)),
            ")" => _ = open.pop(),
            _ => is_pending = false,
        }
    }
    open.into_iter().fold(is_pending, |odd, it| odd ^ it)
}

pub(super) fn has_negated_group(text: &str) -> bool {
    tokens(text)
        .zip(tokens(text).skip(1))
        .any(|((_, it), (_, next))| matches!(it, "!" | "not") && next == "(")
}

/// For each of a macro's `arguments`, its conditions, and whether each stands under a `!`.
pub(super) fn conditions_of(arguments: &str) -> Vec<Vec<(&str, bool)>> {
    let inside = arguments.trim().strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    split(inside.unwrap_or_default(), &[","])
        .into_iter()
        .map(|it| conditions(it, false, 0))
        .collect()
}

fn conditions(text: &str, is_negated: bool, depth: usize) -> Vec<(&str, bool)> {
    const DEEPEST: usize = 128;
    let mut found = Vec::new();
    let outer: Vec<(usize, &str)> = outermost(text).collect();
    let nots = outer.iter().take_while(|(_, it)| matches!(*it, "!" | "not")).count();
    match (&split(text, &["&&", "||", "and", "or"])[..], &outer[nots..]) {
        _ if depth == DEEPEST || outer.iter().any(|(_, it)| *it == "?") => {}
        ([_], &[(open, "("), (close, ")")]) => {
            found = conditions(&text[open + 1..close], is_negated ^ (nots % 2 == 1), depth + 1);
        }
        ([_], _) => {}
        (operands, _) => {
            found.extend(operands.iter().flat_map(|it| conditions(it, is_negated, depth + 1)))
        }
    }
    if found.len() > 1 { found } else { vec![(text, is_negated)] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_negations_that_are_still_open_count() {
        for text in ["a && !(", "a && not /* ( */ (b ||", "!(!f(\")\\\"(\") && x != ')' &&", "!!!"]
        {
            assert!(ends_negated(text), "{text}");
        }
        for text in ["", "!a && (", "!(a && b) || (", "!(a && !(", "a != (1'000) && // !(\n"] {
            assert!(!ends_negated(text), "{text}");
        }
    }

    #[test]
    fn an_argument_is_split_at_its_own_operators() {
        let expected = [
            vec![("f(1, 2)", false)],
            vec![("!(a)", false), ("b[x && y]", true), ("(c ? d || e : f)", true)],
        ];
        assert_eq!(conditions_of("(f(1, 2), !(a) && !(b[x && y] || (c ? d || e : f)))"), expected);
    }
}
