//! Which device functions call which, as their source shows.
//!
//! A call is a measured function's name before `(` or `<`. That holds whether or not the compiler
//! inlined it. An operator is taken as called wherever its symbol stands in a function that names
//! one of its operands' types. Calls through a pointer, a functor or a macro are missed.

mod charge;
mod kernels;

use std::collections::{BTreeSet, HashMap, HashSet};

use lanecount_profile::device::Position;
use rayon::prelude::*;

use crate::highlight::{Class, Highlighter};
use crate::model::{File, Function, Report};
use crate::source;
pub use charge::charge_callers;
pub use kernels::keep_kernels;

/// The indices of a file, and of one of its device functions.
type Id = (usize, usize);

/// A function's name in the body of another.
struct Mention {
    within: Id,
    named: Id,
    at: Position,
    is_call: bool,
}

fn function(files: &[File], (file, function): Id) -> &Function {
    &files[file].device.functions[function]
}

fn all_functions(files: &[File]) -> impl Iterator<Item = (Id, &Function)> {
    files.iter().enumerate().flat_map(|(file, it)| {
        it.device
            .functions
            .iter()
            .enumerate()
            .map(move |(index, function)| ((file, index), function))
    })
}

/// What a word or a symbol in the source may stand for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Name,
    /// Of an operator's operand, or of what a destructor destroys.
    Type,
    Symbol,
}

type Spellings = HashMap<String, Vec<(Id, Role)>>;

fn spellings(files: &[File]) -> Spellings {
    let mut all = Spellings::new();
    for (id, function) in all_functions(files).filter(|(_, it)| !it.is_kernel()) {
        let mut add = |text: &str, role| all.entry(text.into()).or_default().push((id, role));
        let name = function.bare_name();
        let last = name.rsplit("::").next().unwrap_or_default();
        if let Some(symbol) = last.strip_prefix("operator").filter(|it| !it.starts_with(is_word)) {
            let signatures: Vec<String> = function.instances.iter().map(|it| it.name()).collect();
            let types = signatures.iter().flat_map(|it| it.split(|it| !is_word(it)));
            let types: BTreeSet<&str> =
                types.filter(|it| !matches!(*it, "" | "operator")).collect();
            types.into_iter().for_each(|it| add(it, Role::Type));
            add(symbol.trim_end_matches(']'), Role::Symbol);
        } else {
            add(
                last.trim_start_matches('~'),
                if last.starts_with('~') { Role::Type } else { Role::Name },
            );
        }
    }
    all
}

fn mentions(report: &Report) -> Vec<Mention> {
    let spellings = spellings(&report.files);
    let files =
        report.files.par_iter().enumerate().filter(|(_, it)| !it.device.functions.is_empty());
    files.flat_map_iter(|(index, file)| mentions_in(index, file, &spellings)).collect()
}

fn mentions_in(index: usize, file: &File, spellings: &Spellings) -> Vec<Mention> {
    let (text, functions) = (file.text().unwrap_or_default(), &file.device.functions);
    let (mut highlighter, mut found) = (Highlighter::for_file(&file.name), Vec::new());
    let (mut open, mut next) = (Vec::new(), 0);
    // The operators whose types the function has named so far, with its parameters.
    let mut typed = HashSet::<Id>::new();
    for (line, text) in (1..).zip(source::lines(&text)) {
        while open.pop_if(|it: &mut usize| functions[*it].last_line < line).is_some() {
            if open.is_empty() {
                typed.clear();
            }
        }
        for (offset, word) in words(text, highlighter.line(text)) {
            let at = Position { line, column: offset as u32 + 1 };
            while functions.get(next).is_some_and(|it| it.start <= at) {
                open.extend((functions[next].last_line >= line).then_some(next));
                next += 1;
            }
            let has_arguments = text[offset + word.len()..].trim_start().starts_with(['(', '<']);
            for &(named, role) in spellings.get(word).into_iter().flatten() {
                let is_call = match role {
                    Role::Name => has_arguments,
                    Role::Type if typed.insert(named) => false,
                    Role::Symbol if typed.contains(&named) => true,
                    Role::Type | Role::Symbol => continue,
                };
                found.extend(open.last().map(|&within| Mention {
                    within: (index, within),
                    named,
                    at,
                    is_call,
                }));
            }
        }
    }
    found
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names and the operators outside comments and strings, with their offsets.
fn words(line: &str, tokens: Vec<(Class, usize)>) -> Vec<(usize, &str)> {
    let is_symbol = |it: char| "+-*/%^&|<>=!".contains(it);
    let (mut words, mut at) = (Vec::new(), 0);
    for (class, end) in tokens {
        while let Some(first) = line[at..end].chars().next().filter(|_| class == Class::Plain) {
            let goes_on =
                |it| (is_word(first) && is_word(it)) || (is_symbol(first) && is_symbol(it));
            let length =
                line[at..end].find(|it| !goes_on(it)).unwrap_or(end - at).max(first.len_utf8());
            words.extend(
                (is_word(first) || is_symbol(first) || first == '[')
                    .then(|| (at, &line[at..at + length])),
            );
            at += length;
        }
        at = end;
    }
    words
}
