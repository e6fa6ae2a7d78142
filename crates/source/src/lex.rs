//! Cuts C++ text into tokens and directives. Any bytes will do.

use std::ops::Range;

use lanecount_profile::device::Position;

/// Longest first. `>>` is two tokens, since it may close two templates.
const OPERATORS: [&str; 27] = [
    "<<<", "<<=", ">>=", "<=>", "->*", "...", "::", "->", "++", "--", "<<", "<=", ">=", "==", "!=",
    "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", ".*", "##",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    Punctuation,
    /// From a `#` to the end of its line.
    Directive,
}

#[derive(Clone, Debug)]
pub struct Lexeme<'a> {
    pub kind: Kind,
    /// Empty if it is not UTF-8.
    pub text: &'a str,
    pub bytes: Range<usize>,
    pub start: Position,
    pub end: Position,
    /// No line ends between it and the token before, except in a comment or after a backslash.
    pub continues: bool,
}

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    line_start: usize,
    is_in_line: bool,
    /// Line markers and `#line` set it.
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        // Columns count a byte order mark, as clang's do.
        Self { text, at, line_start: 0, is_in_line: false, line: 1 }
    }

    /// Goes to the next line marker, and returns whether there was any text on the way.
    pub fn skip_to_marker(&mut self) -> bool {
        let length = memchr::memmem::find(self.rest(), b"\n# ").unwrap_or(self.rest().len());
        let skipped = &self.rest()[..length];
        self.at += length;
        !skipped.trim_ascii().is_empty()
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn place(&self) -> Position {
        Position { line: self.line, column: (self.at - self.line_start + 1) as u32 }
    }

    fn advance(&mut self, length: usize) {
        for _ in 0..length.min(self.rest().len()) {
            let ends_line = match self.rest() {
                [b'\r', b'\n', ..] => false,
                rest => matches!(rest[0], b'\n' | b'\r'),
            };
            self.at += 1;
            if ends_line {
                (self.line, self.line_start) = (self.line.wrapping_add(1), self.at);
            }
        }
    }

    /// Passes spaces, comments and escaped line ends.
    fn skip_blanks(&mut self) {
        loop {
            let length = match self.rest() {
                [b' ' | b'\t' | 0 | 0x0b | 0x0c, ..] => 1,
                [b'/', b'/', ..] => line_length(self.rest()),
                [b'/', b'*', inside @ ..] => {
                    memchr::memmem::find(inside, b"*/").map_or(inside.len(), |end| end + 2) + 2
                }
                rest => splice_length(rest),
            };
            if length == 0 {
                return;
            }
            self.advance(length);
        }
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.rest(), [] | [b'\n' | b'\r', ..])
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Lexeme<'a>;

    fn next(&mut self) -> Option<Lexeme<'a>> {
        self.skip_blanks();
        while self.is_at_line_end() {
            self.rest().first()?;
            self.advance(1);
            self.is_in_line = false;
            self.skip_blanks();
        }
        let (first, start) = (self.at, self.place());
        let continues = std::mem::replace(&mut self.is_in_line, true);
        let (mut kind, length) = token(self.rest());
        self.advance(length);
        if !continues && self.text[first] == b'#' {
            kind = Kind::Directive;
            self.skip_blanks();
            while !self.is_at_line_end() {
                self.advance(token(self.rest()).1);
                self.skip_blanks();
            }
        }
        let text = str::from_utf8(&self.text[first..self.at]).unwrap_or_default();
        Some(Lexeme { kind, text, bytes: first..self.at, start, end: self.place(), continues })
    }
}

/// The tokens of a directive after its `#`.
pub fn words_of(directive: &[u8]) -> Vec<Lexeme<'_>> {
    let mut lexer = Lexer::new(directive);
    (lexer.at, lexer.is_in_line) = (directive.len().min(1), true);
    lexer.collect()
}

fn splice_length(text: &[u8]) -> usize {
    let [b'\\', rest @ ..] = text else { return 0 };
    let spaces = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[spaces..] {
        [b'\r', b'\n', ..] => spaces + 3,
        [b'\r' | b'\n', ..] => spaces + 2,
        _ => 0,
    }
}

fn line_length(text: &[u8]) -> usize {
    let mut length = 0;
    while !matches!(text[length..], [] | [b'\n' | b'\r', ..]) {
        length += splice_length(&text[length..]).max(1);
    }
    length
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn token(text: &[u8]) -> (Kind, usize) {
    match *text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Literal, number_length(text)),
        [b'"' | b'\'', ..] => (Kind::Literal, quoted_length(text)),
        [first, ..] if is_in_word(first) => {
            let (word, rest) = text.split_at(text.iter().take_while(|&&it| is_in_word(it)).count());
            match (word, rest.first()) {
                (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => {
                    (Kind::Literal, word.len() + raw_length(rest))
                }
                (b"L" | b"u" | b"U" | b"u8", Some(b'"' | b'\'')) => {
                    (Kind::Literal, word.len() + quoted_length(rest))
                }
                _ => (Kind::Word, word.len()),
            }
        }
        _ => {
            let operator = OPERATORS.iter().find(|it| text.starts_with(it.as_bytes()));
            (Kind::Punctuation, operator.map_or(1, |it| it.len()))
        }
    }
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', next, ..] if is_in_word(next) => 2,
            [byte, ..] if is_in_word(byte) || byte == b'.' => 1,
            _ => return length,
        }
    }
}

/// A quote that is never closed, as in prose under `#if 0`, ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [] | [b'\n' | b'\r', ..] => return length,
            [byte, ..] if byte == text[0] => return length + 1,
            [b'\\', _, ..] => splice_length(&text[length..]).max(2),
            _ => 1,
        }
    }
}

fn raw_length(text: &[u8]) -> usize {
    // The standard allows a delimiter of 16 characters.
    let Some(open) = text.iter().take(18).position(|&byte| byte == b'(') else {
        return quoted_length(text);
    };
    let closing = [b")", &text[1..open], b"\""].concat();
    memchr::memmem::find(&text[open..], &closing).map_or(text.len(), |at| open + at + closing.len())
}

/// What stands between a string's quotes, with the escapes of a file's name undone.
pub fn unquote(string: &[u8]) -> String {
    let mut rest = string.get(1..string.len().saturating_sub(1)).unwrap_or_default();
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
