//! What the calls in a module can do.

use std::collections::HashSet;

use lanecount_counting::with_callers;

use crate::syntax::{Function, Module, Operation, Statement};

/// The toolkit's own functions that come back to their caller.
const RETURNING: &[&str] = &["vprintf", "vfprintf", "malloc", "free", "cuda", "__cuda", "__nv_"];
/// What the driver provides and each lane calls for itself.
const SOLITARY: &[&str] = &["vprintf", "malloc", "free", "__assertfail"];
/// Stands for every callee that is known only at run time.
const INDIRECT: &str = "%";

pub struct Calls<'a> {
    defined: HashSet<&'a str>,
    /// The functions in which a thread can end.
    ending: HashSet<&'a str>,
    /// Those in which lanes may wait for each other.
    waiting: HashSet<&'a str>,
}

impl<'a> Calls<'a> {
    pub fn of(module: &Module<'a>, relocatable: bool) -> Self {
        let defined: HashSet<&str> = module.functions().map(|function| function.name).collect();
        let callable = || module.functions().filter(|function| !function.is_kernel);
        let mut edges: Vec<(&str, &str)> = callable().map(|it| (INDIRECT, it.name)).collect();
        for function in callable() {
            let callees = function.body.iter().filter_map(Statement::callee).map(key);
            let known =
                |callee| defined.get(callee).copied().or((callee == INDIRECT).then_some(INDIRECT));
            edges.extend(callees.filter_map(known).map(|callee| (function.name, callee)));
        }
        let mut calls = Self { defined, ending: HashSet::new(), waiting: HashSet::new() };
        let those_with = |is_one: &dyn Fn(&Statement) -> bool| {
            let own =
                callable().filter(|it: &&Function| it.body.iter().any(is_one)).map(|it| it.name);
            with_callers(own.chain(relocatable.then_some(INDIRECT)), edges.iter().copied())
        };
        let ending = those_with(&|it| {
            matches!(it.operation(), Operation::Exit | Operation::Trap) || calls.may_end(it)
        });
        let waiting = those_with(&|it| calls.may_synchronise(it));
        (calls.ending, calls.waiting) = (ending, waiting);
        calls
    }

    pub fn none_returning() -> Self {
        let unknown = HashSet::from([INDIRECT]);
        Self { defined: HashSet::new(), ending: unknown.clone(), waiting: unknown }
    }

    /// Whether this is a call from which a thread may not come back.
    pub fn may_end(&self, statement: &Statement) -> bool {
        statement.callee().map(key).is_some_and(|callee| {
            let is_known = self.sees(callee) || RETURNING.iter().any(|it| callee.starts_with(it));
            !is_known || self.ending.contains(callee)
        })
    }

    /// Whether lanes may wait for each other here.
    pub fn may_synchronise(&self, statement: &Statement) -> bool {
        match statement.callee().map(key) {
            Some(callee) if self.sees(callee) => self.waiting.contains(callee),
            Some(callee) => !SOLITARY.contains(&callee),
            None => may_synchronise(statement),
        }
    }

    fn sees(&self, callee: &str) -> bool {
        callee == INDIRECT || self.defined.contains(callee)
    }
}

fn key(callee: &str) -> &str {
    if callee.starts_with('%') { INDIRECT } else { callee }
}

/// Whether lanes may wait for each other here, for all that is known without its module.
pub fn may_synchronise(statement: &Statement) -> bool {
    match statement.operation() {
        Operation::Barrier | Operation::Call => true,
        // With every lane there, none waits for a lane to exit.
        Operation::Matrix => false,
        _ => statement.has_modifier(&["sync"]),
    }
}
