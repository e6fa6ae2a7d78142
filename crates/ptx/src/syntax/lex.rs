//! Tokens: words, strings and single marks, with comments and spaces passed over.

/// A word holds its dots and double colons, as in `ld.shared::cta.u32` and `%tid.x`.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::from_offset(text, 0)
    }

    pub fn from_offset(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    /// Where the last token ended.
    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.clone().next()
    }

    /// Passes what can be neither a semicolon nor the start of a comment or a string.
    pub fn skip_operands(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        let end = rest.iter().position(|byte| matches!(byte, b';' | b'/' | b'#' | b'"'));
        self.at += end.unwrap_or(rest.len());
    }

    fn skip_trivia(&mut self) {
        loop {
            let (opening, closing) = match self.text.as_bytes()[self.at..] {
                [space, ..] if space <= b' ' => {
                    self.at += 1;
                    continue;
                }
                [b'/', b'/', ..] | [b'#', ..] => (1, "\n"),
                [b'/', b'*', ..] => (2, "*/"),
                _ => return,
            };
            let inside = self.at + opening;
            let end = self.text[inside..].find(closing);
            self.at = end.map_or(self.text.len(), |end| inside + end + closing.len());
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.skip_trivia();
        let rest = &self.text.as_bytes()[self.at..];
        let length = match *rest.first()? {
            b'"' => string_length(rest),
            _ => word_length(rest).max(1),
        };
        self.at += length;
        Some(&self.text[self.at - length..self.at])
    }
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || "_$%".contains(c))
}

fn word_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'%' | b'.' | 0x80.., ..] => 1,
            [b':', b':', ..] => 2,
            _ => return length,
        }
    }
}

fn string_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = bytes.get(length) {
        match byte {
            b'"' => return length + 1,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
    bytes.len()
}

/// What stands between a string's quotes, with its octal and one-character escapes undone.
pub fn unescape(string: &str) -> String {
    let inside = string.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let mut rest = inside.unwrap_or(string).as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, after) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ref after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', b't', ref after @ ..] => (b'\t', after),
            [b'\\', byte, ref after @ ..] | [byte, ref after @ ..] => (byte, after),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = after;
    }
}
