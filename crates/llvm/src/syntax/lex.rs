//! Splits text into tokens. White space and comments lie between them.

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `@name`, `@"name"` or `@7`
    Global,
    /// `%name`
    Local,
    /// `!name` or `!7`
    Metadata,
    /// `name:`, which starts a block or a field of metadata
    Label,
    String,
    /// A keyword, a type, a number, `#7` or `$comdat`
    Word,
    Open,
    Close,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub line: u32,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_' | b'\\' | b'+')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, line: 1 }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while let Some(byte) = self.peek().filter(|&byte| wanted(byte)) {
            self.line += u32::from(byte == b'\n');
            self.at += 1;
        }
    }

    /// Skips from an opening delimiter to past the closing one, which has the same length.
    fn skip_enclosed(&mut self, closing: &str, what: &str) -> Result<()> {
        let inside = &self.text[self.at + closing.len()..];
        let Some(length) = inside.find(closing) else {
            self.at = self.text.len();
            return Err(Error::at(self.line, format!("this {what} never ends")));
        };
        self.line += inside[..length].matches('\n').count() as u32;
        self.at += length + 2 * closing.len();
        Ok(())
    }

    fn skip_trivia(&mut self) -> Result<()> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            match self.peek() {
                Some(b';') => self.skip_while(|byte| byte != b'\n'),
                Some(b'/') if self.text[self.at..].starts_with("/*") => {
                    self.skip_enclosed("*/", "comment")?;
                }
                _ => return Ok(()),
            }
        }
    }

    fn skip_name(&mut self) -> Result<()> {
        if self.peek() == Some(b'"') {
            return self.skip_enclosed("\"", "string");
        }
        self.skip_while(is_name);
        Ok(())
    }

    fn token(&mut self) -> Result<Option<Token<'a>>> {
        self.skip_trivia()?;
        let (start, line) = (self.at, self.line);
        let Some(first) = self.text[start..].chars().next() else { return Ok(None) };
        let kind = if matches!(first, '@' | '%' | '!' | '#' | '^') {
            self.at += 1;
            self.skip_name()?;
            match first {
                '@' => Kind::Global,
                '%' => Kind::Local,
                '!' => Kind::Metadata,
                _ => Kind::Word,
            }
        } else if first == '"' || (first.is_ascii() && is_name(first as u8)) {
            self.at += usize::from(first == '$');
            self.skip_name()?;
            let is_label = self.peek() == Some(b':');
            self.at += usize::from(is_label);
            match first {
                _ if is_label => Kind::Label,
                '"' => Kind::String,
                _ => Kind::Word,
            }
        } else {
            self.at += first.len_utf8();
            match first {
                '(' | '[' | '{' | '<' => Kind::Open,
                ')' | ']' | '}' | '>' => Kind::Close,
                _ => Kind::Punctuation,
            }
        };
        Ok(Some(Token { kind, text: &self.text[start..self.at], start, line }))
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Result<Token<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.token().transpose()
    }
}
