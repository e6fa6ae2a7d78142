//! Finds the device functions that a unit's source defines, compiled or not.
//!
//! After preprocessing each has `__attribute__((device))` or `((global))` before its body, so
//! matching brackets is enough, and no syntax can be too new.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use lanecount_ptx::Definition;

use super::preprocessed::{Marker, full_path};

/// What stands in parentheses after one of these is not a list of parameters.
const NOT_NAMES: &[&str] = &["__attribute__", "__attribute", "alignas", "decltype", "explicit"];
/// A line that starts with one of these runs nothing by itself.
const NOT_STATEMENTS: &[&str] = &["{", "}", ";", "else", "case", "default", "using", "typedef"];

/// With `&&` and `||`, all that lets a statement choose.
const CONTROL: &[&str] = &["if", "for", "while", "do", "switch", "case", "?", "and", "or"];

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// An index into the list of files.
    file: usize,
    line: u32,
}

pub fn find(text: &str, is_measured: impl Fn(&Path) -> bool) -> Vec<Definition> {
    let (files, tokens) = tokenise(text, is_measured);
    let is = |index: usize, wanted: &str| tokens.get(index).is_some_and(|it| it.text == wanted);
    let mut definitions = Vec::new();
    // The end of the last header, and of the last function that is not inside another.
    let (mut header_end, mut outer_end) = (0, 0);
    for (index, token) in tokens.iter().enumerate() {
        let is_kernel = is(index + 3, "global");
        let is_marked = token.text == "__attribute__" && (is_kernel || is(index + 3, "device"));
        // A lambda inside device code needs no mark.
        let is_lambda = index < outer_end
            && token.text == "["
            && !is(index + 1, "[")
            && matches!(tokens[index - 1].text, "=" | "(" | "," | "return");
        if index >= header_end
            && (is_marked || is_lambda)
            && let Some((name, open)) = header(&tokens, index)
        {
            let close = closing(&tokens, open);
            (header_end, outer_end) = (open, outer_end.max(close));
            let whole = (&tokens[index..open], &tokens[open..=close]);
            definitions.push(describe(&files, whole, name, is_marked && is_kernel));
        }
    }
    definitions
}

fn describe(
    files: &[PathBuf],
    (header, body): (&[Token], &[Token]),
    name: Option<(String, u32)>,
    is_kernel: bool,
) -> Definition {
    let (name, line) = name.unwrap_or(("lambda".into(), header[0].line));
    let statements = body.windows(2).filter(|pair| {
        matches!(pair[0].text, "{" | "}" | ";" | "else")
            && !NOT_STATEMENTS.contains(&pair[1].text)
            && pair[1].file == body[0].file
    });
    let mut lines: Vec<u32> = statements.map(|pair| pair[1].line).chain([line]).collect();
    lines.sort_unstable();
    lines.dedup();
    let path = files[body[0].file].to_string_lossy().into();
    Definition {
        name,
        is_kernel,
        path,
        header: header[0].line..=body[0].line,
        lines,
        straight_lines: straight_lines(header, body),
    }
}

fn straight_lines(header: &[Token], body: &[Token]) -> BTreeMap<u32, bool> {
    let last = body.last().map_or(0, |token| token.line);
    let mut straight: BTreeMap<_, _> = (header[0].line..=last).map(|line| (line, true)).collect();
    let mut depth = 0;
    let statements = body.split_inclusive(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && matches!(token.text, ";" | "{" | "}")
    });
    for statement in statements.chain([header]) {
        let is_logical =
            |pair: &[Token]| matches!(pair[0].text, "&" | "|") && pair[0].text == pair[1].text;
        if statement.iter().any(|token| CONTROL.contains(&token.text))
            || statement.windows(2).any(is_logical)
        {
            let lines = statement[0].line..=statement[statement.len() - 1].line;
            straight.extend(lines.map(|line| (line, false)));
        }
    }
    straight
}

/// The function's name with its line, and the brace that opens its body. `None` for a variable or
/// a declaration.
fn header(tokens: &[Token], start: usize) -> Option<(Option<(String, u32)>, usize)> {
    let mut name = None;
    let (mut is_function, mut in_initialisers) = (tokens[start].text == "[", false);
    let mut index = start;
    loop {
        let before = tokens[index.saturating_sub(1)];
        match tokens.get(index)?.text {
            "operator" if !is_function => {
                let length = tokens.get(index + 2..)?.iter().position(|it| it.text == "(")? + 2;
                let words = tokens[index..index + length].iter().map(|it| it.text);
                (name, is_function) = (Some((words.collect(), tokens[index].line)), true);
                index += length - 1;
            }
            "(" if !is_function && !NOT_NAMES.contains(&before.text) => {
                let word = tokens[start..index].iter().rfind(|it| is_word(it.text));
                name = word.filter(|_| before.text != ")").map(|it| (it.text.into(), it.line));
                is_function = true;
                index = closing(tokens, index);
            }
            "(" | "[" => index = closing(tokens, index),
            "{" if in_initialisers && !matches!(before.text, ")" | "}" | ".") => {
                index = closing(tokens, index);
            }
            "{" => return is_function.then_some((name, index)),
            ":" => in_initialisers = is_function,
            ";" | "=" | ")" | "}" => return None,
            _ => {}
        }
        index += 1;
    }
}

/// The bracket that closes the one at `open`, or else the last token.
fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len() - 1, |length| open + length)
}

fn is_word(text: &str) -> bool {
    text.starts_with(is_letter)
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The tokens of the measured files, and those files.
fn tokenise(text: &str, is_measured: impl Fn(&Path) -> bool) -> (Vec<PathBuf>, Vec<Token<'_>>) {
    let (mut files, mut tokens) = (Vec::new(), Vec::new());
    let mut index_of = HashMap::new();
    let (mut file, mut line) = (None, 0);
    let mut rest = text;
    while !rest.is_empty() {
        let (whole_line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some(marker) = Marker::read(whole_line) {
            line = marker.line;
            file = *index_of.entry(marker.file).or_insert_with_key(|name| {
                let path = Some(full_path(name)).filter(|path| is_measured(path))?;
                files.push(path);
                Some(files.len() - 1)
            });
            rest = after;
            continue;
        }
        if let Some(file) = file.filter(|_| !whole_line.starts_with('#')) {
            while !rest.is_empty() && !rest.starts_with('\n') {
                let text;
                (text, rest) = rest.split_at(token_length(rest));
                tokens.extend((!text.trim().is_empty()).then_some(Token { text, file, line }));
                line += text.matches('\n').count() as u32;
            }
            rest = rest.get(1..).unwrap_or_default();
        } else {
            rest = after;
        }
        line += 1;
    }
    (files, tokens)
}

fn token_length(text: &str) -> usize {
    let first = text.chars().next().unwrap_or_default();
    let is_in_word = |c: char| is_letter(c) || (c == '\'' && first.is_ascii_digit());
    let word = text.find(|c| !is_in_word(c)).unwrap_or(text.len());
    if let Some(raw) = text[word..].strip_prefix('"').filter(|_| text[..word].ends_with('R')) {
        let end = format!("){}\"", raw.split('(').next().unwrap_or_default());
        return text.find(&end).map_or(text.len(), |at| at + end.len());
    }
    if matches!(first, '"' | '\'') {
        let mut escaped = false;
        let ends = |c: char| {
            let ends = !escaped && c == first;
            escaped = !escaped && c == '\\';
            ends
        };
        return text[1..].find(ends).map_or(text.len(), |at| at + 2);
    }
    if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str) -> Vec<(String, Vec<u32>)> {
        let text = format!("# 1 \"a.cu\"\n{}", source.replace("DEVICE", "__attribute__((device))"));
        find(&text, |_| true).into_iter().map(|it| (it.name, it.lines)).collect()
    }

    #[test]
    fn variables_and_declarations_are_not_functions() {
        let source = "DEVICE int a[2] = {1, f(2)}; DEVICE S b{1}; DEVICE int f(int);\n\
            DEVICE void (*p)(int) = g; struct S { DEVICE S() = default; }; int host() { return 1; }";
        assert_eq!(found(source), []);
    }

    #[test]
    fn bodies_are_found_past_initialisers_operators_and_strings() {
        let source = "struct S { DEVICE S(int x) : a{x}, b(1'0) {\n\
              f(\"}\", '}', R\"x(}\n)\")x\");\n\
              g();\n\
            }\n\
            DEVICE bool operator==(S) const { return 1; }\n\
            DEVICE void operator()() {\n\
              auto l = [&](int) {\n\
                h();\n\
              };\n\
            } };";
        let expected = [
            ("S", vec![1, 2, 4]),
            ("operator==", vec![6]),
            ("operator()", vec![7, 8, 9]),
            ("lambda", vec![8, 9]),
        ];
        assert_eq!(found(source), expected.map(|(name, lines)| (name.to_owned(), lines)));
    }
}
