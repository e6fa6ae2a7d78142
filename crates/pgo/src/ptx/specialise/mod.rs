//! Gives a kernel a second body, for launches with the sizes and arguments that were measured.
//!
//! A test at the entry picks the body. Every thread of a launch picks the same one, so its barriers
//! still meet, and any other launch runs the code that it always did.

mod copy;
mod divide;
mod fold;
mod integers;

use lanecount_counting::fill;
use lanecount_ptx::Result;
use lanecount_ptx::syntax::{Function, Kind, Module, Statement};

use crate::Launch;
use copy::Specialiser;

/// Any other directive among the code may declare a variable, which the copy would have anew.
const COPYABLE: &[&str] =
    &[".reg", ".param", ".pragma", ".branchtargets", ".calltargets", ".callprototype", ";"];

/// `launches` are by the kernels' symbols.
pub fn specialise(text: &str, launches: &[(&str, &Launch)]) -> Result<String> {
    let mut module = Module::parse(text)?;
    for kernel in module.functions_mut().filter(|function| function.is_kernel) {
        if let Some((_, launch)) = launches.iter().find(|(symbol, _)| *symbol == kernel.name) {
            add_copy(kernel, launch);
        }
    }
    Ok(module.to_string())
}

fn add_copy(kernel: &mut Function, launch: &Launch) {
    let is_code = |it: &Statement| matches!(it.kind, Kind::Instruction | Kind::Open);
    let is_declaration =
        |it: &Statement| it.kind == Kind::Directive && it.first_word() != ".pragma";
    let Some(first) = kernel.body.iter().position(is_code) else { return };
    let start = kernel.body[..first].iter().rposition(is_declaration).map_or(0, |last| last + 1);
    let (declarations, code) = kernel.body.split_at(start);
    if code.iter().any(|it| it.kind == Kind::Directive && !COPYABLE.contains(&it.first_word())) {
        return;
    }

    let mut copy = Specialiser::new(kernel.header, declarations, code, launch);
    let (mut body, mut depth) = (String::new(), 0);
    for statement in code {
        depth += statement.nesting();
        // An inner scope may have registers of its own under the same names.
        let special = (depth == 0).then(|| copy.specialised(statement)).flatten();
        body += special.as_deref().unwrap_or(&statement.text);
    }
    if !copy.tests.is_empty() {
        let tests: String = copy.tests.into_iter().collect();
        let template = include_str!("../../../templates/special.ptx");
        let copy = fill(template, &[("tests", &tests), ("body", &body)]);
        kernel.body.insert(start, Statement::verbatim(copy.trim_end()));
    }
}
