//! The line information that tells marks' functions apart.

use foldhash::{HashMap, HashSet};

use super::PRELUDE_FILE;
use crate::syntax::{Item, Kind, Module, Statement};

/// The numbers of the files that hold the marks' helpers.
pub fn preludes(module: &Module) -> Vec<String> {
    let files = module.files().into_iter();
    files.filter(|(_, path)| path.ends_with(PRELUDE_FILE)).map(|(it, _)| it.to_string()).collect()
}

fn section<'a>(directive: &'a Statement) -> Option<&'a str> {
    directive.operands().next().filter(|_| directive.first_word() == ".section")
}

/// The names of inlined functions, by the labels that are `wanted`.
pub fn names(module: &Module, wanted: &HashSet<&str>) -> HashMap<String, String> {
    let mut names = HashMap::<String, String>::default();
    for strings in module.directives().filter(|it| section(it) == Some(".debug_str")) {
        let mut name = None;
        for token in strings.operands() {
            if token.starts_with('$') {
                name = wanted.contains(token).then(|| names.entry(token.into()).or_default());
            } else if let Some((name, byte @ 1..)) = name.as_mut().zip(token.parse::<u8>().ok()) {
                name.push(byte.into());
            }
        }
    }
    names
}

/// Leaves what the plain build would have: no lines, or none of the helpers'.
pub fn remove(module: &mut Module, preludes: &HashSet<&str>, all: bool) {
    for function in module.functions_mut() {
        let is_unwanted = |it: &Statement| {
            all || it.operands().next().is_some_and(|file| preludes.contains(file))
        };
        function.body.retain(|it| it.kind != Kind::Location || !is_unwanted(it));
    }
    let is_lines = |it: &Statement| {
        it.first_word() == ".file" || section(it).is_some_and(|name| name.starts_with(".debug_"))
    };
    module.items.retain(|item| !(all && matches!(item, Item::Directive(it) if is_lines(it))));
}
