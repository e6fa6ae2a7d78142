//! A file as the user wrote it, before the preprocessor.

use crate::lex::{Kind, Lexeme, Lexer, words_of};

use super::CodeLines;

pub struct Original<'a> {
    pub tokens: Vec<Lexeme<'a>>,
    /// For each opening bracket, the index of the closing one.
    pub closers: Vec<Option<usize>>,
    directives: Vec<Directive<'a>>,
}

struct Directive<'a> {
    name: &'a str,
    /// The word after the name.
    subject: &'a str,
    lines: std::ops::RangeInclusive<u32>,
}

impl<'a> Original<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (mut tokens, mut directives) = (Vec::new(), Vec::new());
        for lexeme in Lexer::new(text) {
            if lexeme.kind == Kind::Directive {
                let words = words_of(&text[lexeme.bytes]);
                let [name, subject] = [0, 1].map(|at| words.get(at).map_or("", |word| word.text));
                let lines = lexeme.start.line..=lexeme.end.line;
                directives.push(Directive { name, subject, lines });
            } else {
                tokens.push(lexeme);
            }
        }
        Self { closers: pair(tokens.iter().map(|token| token.text)), tokens, directives }
    }

    pub fn defined_macros(&self) -> impl Iterator<Item = &'a str> {
        self.directives.iter().filter(|it| it.name == "define").map(|it| it.subject)
    }

    pub fn first_on(&self, line: u32) -> usize {
        self.tokens.partition_point(|token| token.start.line < line)
    }

    /// Adds the directives that were in force. llvm-cov shows those as lines of code, so we do.
    pub fn with_directives(&self, mut code: CodeLines) -> CodeLines {
        code.sort_unstable();
        let has_code = |from: u32, to: u32| {
            code.get(code.partition_point(|&line| line < from)).is_some_and(|&line| line < to)
        };
        // For each open conditional: its present arm's first directive, whether that is `#if`, and
        // how many lines were found before it.
        let mut open: Vec<(&Directive, bool, usize)> = Vec::new();
        let mut lines = Vec::new();
        for directive in &self.directives {
            let opens = directive.name.starts_with("if");
            let turns = directive.name.starts_with("el");
            if opens {
                open.push((directive, true, lines.len()));
            } else if let Some((arm, is_first, before)) =
                open.pop_if(|_| turns || directive.name == "endif")
            {
                if has_code(*arm.lines.end(), *directive.lines.start()) {
                    lines.extend(arm.lines.clone().filter(|_| is_first));
                    lines.extend(directive.lines.clone().filter(|_| !turns));
                } else {
                    lines.truncate(before);
                }
                if turns {
                    open.push((directive, false, lines.len()));
                }
            } else {
                lines.extend(directive.lines.clone());
            }
        }
        code.extend(lines);
        code.sort_unstable();
        code.dedup();
        code
    }
}

/// Parentheses and braces are paired each among themselves, since `#if` can unbalance either.
pub fn pair<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
    let (mut closers, mut parentheses, mut braces) = (Vec::new(), Vec::new(), Vec::new());
    for (at, text) in texts.enumerate() {
        closers.push(None);
        let open = if matches!(text, "(" | ")") { &mut parentheses } else { &mut braces };
        match text {
            "(" | "{" => open.push(at),
            ")" | "}" => open.pop().into_iter().for_each(|opener| closers[opener] = Some(at)),
            _ => {}
        }
    }
    closers
}
