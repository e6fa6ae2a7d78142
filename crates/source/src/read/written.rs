//! Reads a file that no preprocessor has seen, as NVRTC takes it.
//!
//! Only the compiler knows which arms of `#if` it takes. So it is asked first, with a text in which
//! every arm says its number.

use std::collections::BTreeSet;

use super::{CodeLines, Macros, Project, ProjectFile};
use crate::lex::{Kind, Lexeme, Lexer, unquote, words_of};
use crate::tokens::{Token, Tokens};

const TAG: &str = "lanecount arm ";

/// The arms of `#if` in a program's files, which are numbered in the order of [`Conditionals::probe`].
#[derive(Default)]
pub struct Conditionals {
    probed: u32,
    read: u32,
    taken: BTreeSet<u32>,
}

fn directives(text: &[u8]) -> impl Iterator<Item = (Lexeme<'_>, Vec<Lexeme<'_>>)> {
    let all = Lexer::new(text).filter(|lexeme| lexeme.kind == Kind::Directive);
    all.map(|directive| (directive.clone(), words_of(&text[directive.bytes])))
}

fn name<'a>(words: &[Lexeme<'a>]) -> &'a str {
    words.first().map_or("", |word| word.text)
}

fn opens_arm(name: &str) -> bool {
    name.starts_with("if") || name.starts_with("el")
}

impl Conditionals {
    /// `text`, changed so that the compiler's messages name each arm that it takes.
    pub fn probe(&mut self, text: &[u8]) -> Vec<u8> {
        // A file is an arm too, since it may never be included.
        let (mut probe, mut copied) = (format!("#warning {TAG}{}\n", self.probed).into_bytes(), 0);
        self.probed += 1;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        for (directive, _) in directives(text).filter(|(_, words)| opens_arm(name(words))) {
            probe.extend(&text[copied..directive.bytes.end]);
            probe.extend(format!("\n#warning {TAG}{}", self.probed).bytes());
            (copied, self.probed) = (directive.bytes.end, self.probed + 1);
        }
        [&probe, &text[copied..]].concat()
    }

    /// Whether there is only one file with no `#if`, so that the compiler need not be asked.
    pub fn are_known(&self) -> bool {
        self.probed <= 1
    }

    pub fn learn(&mut self, messages: &str) {
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        self.taken.extend(messages.split(TAG).skip(1).filter_map::<u32, _>(number));
    }

    fn next_is_taken(&mut self) -> bool {
        self.read += 1;
        self.are_known() || self.taken.contains(&(self.read - 1))
    }
}

/// The subject of an `#include`.
pub struct Include {
    pub name: String,
    pub is_quoted: bool,
    /// Of the name with its quotes or brackets.
    pub bytes: std::ops::Range<usize>,
}

pub fn includes(text: &[u8]) -> impl Iterator<Item = Include> {
    directives(text).filter(|(_, words)| name(words) == "include").filter_map(|(line, words)| {
        let subject = String::from_utf8_lossy(
            &text[line.bytes.start + words.get(1)?.bytes.start..line.bytes.end],
        );
        let is_quoted = subject.starts_with('"');
        let (name, _) = subject.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        let start = line.bytes.start + words[1].bytes.start;
        Some(Include {
            name: name.into(),
            is_quoted,
            bytes: start..(start + name.len() + 2).min(line.bytes.end),
        })
    })
}

/// Texts must come in the order in which they were probed.
pub fn read_written<'a>(
    (file_name, text): (&str, &'a [u8]),
    conditionals: &mut Conditionals,
    macros: &'a Macros,
    project: Project,
) -> (Tokens<'a>, Vec<ProjectFile>, Vec<CodeLines>) {
    let mut tokens = Tokens::default();
    tokens.macros = Some(macros);
    let mut files = Vec::from_iter(project(file_name, false));
    let mut code = vec![CodeLines::new(); files.len()];
    let (mut file, mut stretch) = (files.len().checked_sub(1), 0);
    let mut arms = vec![conditionals.next_is_taken()];
    let mut lexer = Lexer::new(text);
    while let Some(lexeme) = lexer.next() {
        let is_active = arms.last() != Some(&false);
        if lexeme.kind != Kind::Directive {
            if let Some(file) = file.filter(|_| is_active) {
                tokens.list.push(Token::written(&lexeme, file as u32, stretch));
                code[file].extend(lexeme.start.line..=lexeme.end.line);
            }
            continue;
        }
        let directive = &text[lexeme.bytes];
        let words = words_of(directive);
        match (name(&words), words.get(1).and_then(|number| number.text.parse::<u32>().ok())) {
            ("line", Some(number)) if is_active => {
                lexer.line = number.wrapping_sub(1);
                if let Some(named) = words.get(2) {
                    let found = project(&unquote(&directive[named.bytes.clone()]), false);
                    file = found.is_some().then_some(files.len());
                    files.extend(found);
                    code.resize(files.len(), CodeLines::new());
                    stretch += 1;
                }
            }
            ("include", _) => stretch += u32::from(is_active),
            (name, _) => {
                arms.pop_if(|_| name.starts_with("el") || name == "endif");
                arms.extend(opens_arm(name).then(|| conditionals.next_is_taken()));
            }
        }
    }
    for lines in &mut code {
        lines.sort_unstable();
        lines.dedup();
    }
    tokens.pair_brackets();
    (tokens, files, code)
}
