//! What the calls in a module can do.

use std::collections::{HashMap, HashSet};

use crate::syntax::{Module, Statement};

/// The toolkit's own functions that come back to their caller.
const RETURNING: &[&str] = &["vprintf", "vfprintf", "malloc", "free", "cuda", "__cuda", "__nv_"];
/// Stands for every callee that is known only at run time.
const INDIRECT: &str = "%";

pub struct Calls<'a> {
    defined: HashSet<&'a str>,
    /// The functions in which a thread can end.
    ending: HashSet<&'a str>,
}

impl<'a> Calls<'a> {
    pub fn of(module: &Module<'a>, relocatable: bool) -> Self {
        let defined = module.functions().map(|function| function.name).collect();
        let mut calls = Self { defined, ending: HashSet::new() };
        let mut callers = HashMap::<&str, Vec<&'a str>>::new();
        let mut pending = Vec::from_iter(relocatable.then_some(INDIRECT));
        for function in module.functions().filter(|function| !function.is_kernel) {
            callers.entry(function.name).or_default().push(INDIRECT);
            for statement in &function.body {
                if matches!(statement.operation(), "exit" | "trap") || calls.may_end(statement) {
                    pending.push(function.name);
                } else if let Some(callee) = statement.callee() {
                    callers.entry(key(callee)).or_default().push(function.name);
                }
            }
        }
        while let Some(function) = pending.pop() {
            if calls.ending.insert(function) {
                pending.extend(callers.remove(function).unwrap_or_default());
            }
        }
        calls
    }

    pub fn none_returning() -> Self {
        Self { defined: HashSet::new(), ending: HashSet::from([INDIRECT]) }
    }

    /// Whether this is a call from which a thread may not come back.
    pub fn may_end(&self, statement: &Statement) -> bool {
        statement.callee().map(key).is_some_and(|callee| {
            let is_known = callee == INDIRECT
                || self.defined.contains(callee)
                || RETURNING.iter().any(|start| callee.starts_with(start));
            !is_known || self.ending.contains(callee)
        })
    }
}

fn key(callee: &str) -> &str {
    if callee.starts_with('%') { INDIRECT } else { callee }
}

/// Whether lanes may wait for each other here.
pub fn may_synchronise(statement: &Statement) -> bool {
    // These need every lane of the warp, so none waits for a lane to exit.
    let is_matrix = matches!(statement.operation(), "mma" | "wmma" | "ldmatrix");
    let mut parts = statement.opcode().split('.');
    matches!(parts.next(), Some("bar" | "barrier" | "mbarrier" | "call"))
        || (parts.any(|part| part == "sync") && !is_matrix)
}
