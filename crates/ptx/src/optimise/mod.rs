//! Makes nvcc's unoptimised PTX fast again, once the markers hold on to its control flow.
//!
//! `ptxas` neither inlines nor keeps local variables in registers, so we do both, and unroll the
//! loops that index those. Inlining also lets a small function count in its caller's registers.

mod access;
mod constants;
mod divide;
mod frames;
mod inline;
mod operation;
mod pointers;
mod promote;
mod sites;
mod trips;
mod unroll;

use std::collections::{HashMap, HashSet};

use crate::syntax::{Item, Module, Statement};
pub use access::Value;
pub use constants::Formula;
pub use divide::by_constant;
use inline::Inliner;

/// `opaque` are the functions whose control flow is not understood.
pub fn optimise(module: &mut Module, opaque: &HashSet<&str>, relocatable: bool) {
    remove_debug_info(module);
    let functions: HashMap<&str, _> = module.functions().map(|it| (it.name, it)).collect();
    let mentioned = |statement: &Statement| {
        let names = statement.tokens().filter_map(|token| functions.get_key_value(token));
        names.map(|(&name, _)| name).collect::<Vec<_>>()
    };
    let roots = module.functions().filter(|it| it.is_kernel || (relocatable && it.is_exported()));
    let in_data = module.directives().filter(|it| !is_prototype(it)).flat_map(mentioned);
    let mut pending: Vec<&str> = roots.map(|root| root.name).chain(in_data).collect();

    let mut inliner = Inliner::new(&functions, opaque);
    let mut bodies = HashMap::new();
    while let Some(name) = pending.pop() {
        if !bodies.contains_key(name) {
            let body = inliner.body_of(name);
            pending.extend(body.iter().flat_map(mentioned));
            bodies.insert(name, body);
        }
    }

    let mut copies = inliner.copies;
    let unused: HashSet<&str> =
        functions.into_keys().filter(|it| !bodies.contains_key(it)).collect();
    module.items.retain(|item| match item {
        Item::Function(function) => !unused.contains(function.name),
        Item::Directive(it) => !it.tokens().any(|token| unused.contains(token)),
    });
    for function in module.functions_mut() {
        if let Some(body) = bodies.remove(function.name) {
            function.body = body;
            unroll::unroll(function, &mut copies);
            promote::promote(function);
        }
    }
}

fn is_prototype(directive: &Statement) -> bool {
    directive.tokens().any(|token| token == ".func")
}

/// Lines stay. The rest describes variables and frames that are about to change.
fn remove_debug_info(module: &mut Module) {
    let is_description = |directive: &Statement| {
        let section = directive.operands().next().filter(|_| directive.first_word() == ".section");
        section.is_some_and(|name| name.starts_with(".debug_") && name != ".debug_str")
    };
    module.items.retain(|item| !item.directive().is_some_and(is_description));
    for item in &mut module.items {
        if let Item::Directive(directive) = item
            && directive.first_word() == ".target"
        {
            directive.text = directive.text.replace(", debug", "").into();
        }
    }
}
