//! Which device functions call which, as their source shows.
//!
//! A call is a measured function's name before `(` or `<`. That holds whether or not the compiler
//! inlined it. It misses operators, and calls through a pointer, a functor or a macro.

mod charge;
mod kernels;

use std::collections::HashMap;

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

/// An operator or a destructor goes by the name of its class.
fn mentions(report: &Report) -> Vec<Mention> {
    let mut by_name = HashMap::<String, Vec<(Id, bool)>>::new();
    for (id, function) in all_functions(&report.files).filter(|(_, it)| !it.is_kernel()) {
        let name = function.bare_name();
        let (scope, is_named) =
            name.split_once("operator").map_or((&*name, true), |it| (it.0, false));
        let last = scope.trim_end_matches(':').rsplit(':').next().unwrap_or_default();
        let is_named = is_named && !last.starts_with('~');
        by_name.entry(last.trim_start_matches('~').into()).or_default().push((id, is_named));
    }
    let files =
        report.files.par_iter().enumerate().filter(|(_, it)| !it.device.functions.is_empty());
    files.flat_map_iter(|(index, file)| mentions_in(index, file, &by_name)).collect()
}

fn mentions_in(
    index: usize,
    file: &File,
    by_name: &HashMap<String, Vec<(Id, bool)>>,
) -> Vec<Mention> {
    let (text, functions) = (file.text().unwrap_or_default(), &file.device.functions);
    let (mut highlighter, mut found) = (Highlighter::for_file(&file.name), Vec::new());
    let (mut open, mut next) = (Vec::new(), 0);
    for (line, text) in (1..).zip(source::lines(&text)) {
        for (offset, word) in words(text, highlighter.line(text)) {
            let Some(named) = by_name.get(word) else { continue };
            let at = Position { line, column: offset as u32 + 1 };
            while functions.get(next).is_some_and(|it| it.start <= at) {
                open.push(next);
                next += 1;
            }
            open.retain(|&it| functions[it].last_line >= line);
            let Some(&within) = open.last() else { continue };
            let is_call = text[offset + word.len()..].trim_start().starts_with(['(', '<']);
            found.extend(named.iter().map(|&(named, is_named)| Mention {
                within: (index, within),
                named,
                at,
                is_call: is_call && is_named,
            }));
        }
    }
    found
}

/// The names outside comments and strings, with their offsets.
fn words(line: &str, tokens: Vec<(Class, usize)>) -> Vec<(usize, &str)> {
    let (mut words, mut start) = (Vec::new(), 0);
    for (class, end) in tokens {
        let mut offset = std::mem::replace(&mut start, end);
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        for piece in
            line[offset..end].split_inclusive(|it| !is_word(it)).filter(|_| class == Class::Plain)
        {
            let word = piece.trim_end_matches(|it| !is_word(it));
            words.extend((!word.is_empty()).then_some((offset, word)));
            offset += piece.len();
        }
    }
    words
}
