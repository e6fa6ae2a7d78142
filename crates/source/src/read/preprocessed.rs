//! Reads a preprocessor's output. Only the project's own files are even cut into tokens.

use foldhash::{HashMap, HashSet};

use super::align::Aligner;
use super::original::Original;
use super::{CodeLines, Project, ProjectFile};
use crate::lex::{Kind, Lexeme, Lexer, unquote, words_of};
use crate::tokens::{Origin, Token, Tokens};

/// A line such as `# 12 "vector.h" 1 3`.
pub struct LineMarker {
    pub line: u32,
    pub file: String,
    /// Whether a system header starts here.
    pub enters_system: bool,
    /// Whether what follows is the system's, which with gcc may be only a macro.
    pub is_system: bool,
}

impl LineMarker {
    pub fn read(line: &[u8]) -> Option<Self> {
        let words = words_of(line.starts_with(b"# ").then_some(line)?);
        let [number, file, flags @ ..] = &words[..] else { return None };
        let has = |flag: &str| flags.iter().any(|it| it.text == flag);
        Some(Self {
            line: number.text.parse().ok()?,
            file: unquote(&line[file.bytes.clone()]),
            enters_system: has("1") && has("3"),
            is_system: has("3"),
        })
    }

    /// The markers that name real files.
    pub fn all(text: &[u8]) -> impl Iterator<Item = Self> {
        text.split(|&byte| byte == b'\n').filter_map(Self::read).filter(Self::is_real)
    }

    fn is_real(&self) -> bool {
        !self.file.starts_with('<') && !self.file.ends_with("//")
    }
}

pub fn read_preprocessed<'a>(
    text: &'a [u8],
    project: Project,
) -> (Tokens<'a>, Vec<ProjectFile>, Vec<CodeLines>) {
    let mut tokens = Tokens::default();
    let mut files: Vec<ProjectFile> = Vec::new();
    // By name, the index of a file of the project's, and whether it is a system header too.
    let mut known = HashMap::<String, Option<(u32, bool)>>::default();
    let mut by_path = HashMap::<String, usize>::default();
    let (mut file, mut is_systems_macro, mut stretch) = (None, false, 0);
    let mut lexer = Lexer::new(text);
    while let Some(lexeme) = lexer.next() {
        if lexeme.kind != Kind::Directive {
            let Some(file) = file else { continue };
            stretch += u32::from(tokens.list.last().is_some_and(|last| last.file != file));
            tokens.list.push(token(&lexeme, file, stretch, is_systems_macro));
        } else if let Some(marker) = LineMarker::read(&text[lexeme.bytes.clone()]) {
            let entry = *known.entry(marker.file.clone()).or_insert_with(|| {
                let found =
                    marker.is_real().then(|| project(&marker.file, marker.enters_system))??;
                let index = *by_path.entry(found.path.clone()).or_insert(files.len());
                files.extend((index == files.len()).then_some(found));
                Some((index as u32, marker.enters_system))
            });
            file = entry.map(|(index, _)| index);
            is_systems_macro = marker.is_system && entry.is_some_and(|(_, is_system)| !is_system);
            lexer.line = marker.line.wrapping_sub(1);
            stretch += u32::from(file.is_none() && lexer.skip_to_marker());
        } else {
            tokens.add_pragma(&words_of(&text[lexeme.bytes]));
        }
    }
    let code = align(&mut tokens.list, &files);
    tokens.pair_brackets();
    (tokens, files, code)
}

fn token<'a>(lexeme: &Lexeme<'a>, file: u32, stretch: u32, is_systems_macro: bool) -> Token<'a> {
    let mut token = Token::written(lexeme, file, stretch);
    if is_systems_macro {
        token.origin = Origin::Macro { is_own: false, is_first: true, is_last: true };
    }
    token
}

fn align(tokens: &mut [Token], files: &[ProjectFile]) -> Vec<CodeLines> {
    let originals: Vec<Original> =
        files.iter().map(|file| Original::new(file.text.as_deref().unwrap_or_default())).collect();
    let own_macros: HashSet<&str> = originals.iter().flat_map(Original::defined_macros).collect();
    let mut code = vec![CodeLines::new(); files.len()];
    for tokens in tokens.chunk_by_mut(|left, right| left.stretch == right.stretch) {
        let file = tokens[0].file as usize;
        let (original, code) = (&originals[file], &mut code[file]);
        Aligner { original, own_macros: &own_macros, code, tokens }.align();
    }
    originals.iter().zip(code).map(|(original, code)| original.with_directives(code)).collect()
}
