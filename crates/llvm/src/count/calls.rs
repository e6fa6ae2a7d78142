//! What the calls in a module can do to a wave.

use std::collections::HashSet;

use lanecount_counting::with_callers;

use super::markers;
use crate::syntax::{Callee, Function, Module, Statement};

/// What the driver provides and each lane calls for itself, and a helper for the lanes that are there.
const SOLITARY: &[&str] = &["@vprintf", "@malloc", "@free", "@__assertfail", FIRST_LANES];
const FIRST_LANES: &str = "@lanecount.first_lanes";
/// Assembly that waits for other lanes holds one of these.
const WAITING_WORDS: &[&str] = &["bar", "sync", "vote", "shfl", "aligned", "call", "wait"];

pub struct Calls {
    /// A function that we do not see into may end its thread.
    callees_may_exit: bool,
    convergent_intrinsics: HashSet<String>,
    /// The module's functions in which no lane waits for another.
    solitary: HashSet<String>,
}

impl Calls {
    pub fn of(module: &Module, relocatable: bool) -> Self {
        let mut all =
            module.functions().flat_map(Function::instructions).filter_map(Statement::call);
        let callees_may_exit = relocatable || all.any(|call| is_exit(call.callee));
        let groups = module.statements().filter(|group| group.has("convergent"));
        let groups: HashSet<&str> = groups.filter_map(|group| group.after("attributes")).collect();
        let convergent = module
            .declarations()
            .filter(|(_, d)| d.tokens().any(|token| groups.contains(token.text)));
        let mut calls = Self {
            callees_may_exit,
            convergent_intrinsics: convergent.map(|(name, _)| name.into()).collect(),
            solitary: SOLITARY.iter().map(|&name| name.into()).collect(),
        };
        // Those that a lane may wait in, and then their callers.
        let callable = || module.functions().filter(|function| !function.is_kernel());
        calls.solitary.extend(callable().map(|function| function.name().into()));
        let waiting = callable().filter(|it| it.instructions().any(|it| calls.may_synchronise(it)));
        for name in with_callers(waiting.map(Function::name), module.calls()) {
            calls.solitary.remove(name);
        }
        calls
    }

    pub fn may_exit(&self, instruction: &Statement) -> bool {
        instruction.call().is_some_and(|call| {
            // Nothing may stand between such a call and its `ret`.
            instruction.has("musttail")
                || is_exit(call.callee)
                || (self.callees_may_exit && is_function(call.callee))
        })
    }

    /// Whether lanes may wait for each other here, and so arrive and leave in different groups.
    pub fn may_synchronise(&self, instruction: &Statement) -> bool {
        instruction.call().is_some_and(|call| match call.callee {
            Callee::Named(name) if name.starts_with("@llvm.") => {
                self.convergent_intrinsics.contains(name) && !is_matrix(name)
            }
            Callee::Named(name) => !markers::is_marker(name) && !self.solitary.contains(name),
            Callee::Assembly(text) => {
                WAITING_WORDS.iter().any(|word| text.contains(word))
                    && (text.contains("bar") || !is_matrix(text))
            }
            Callee::Indirect => true,
        })
    }
}

/// These need every lane of the warp, so none waits for a lane to exit.
fn is_matrix(operation: &str) -> bool {
    ["mma.", "ldmatrix."].iter().any(|name| operation.contains(name))
}

fn is_exit(callee: Callee) -> bool {
    match callee {
        Callee::Named(name) => matches!(name, "@llvm.nvvm.exit" | "@llvm.amdgcn.endpgm"),
        Callee::Assembly(text) => text.contains("exit") || text.contains("s_endpgm"),
        Callee::Indirect => false,
    }
}

fn is_function(callee: Callee) -> bool {
    match callee {
        Callee::Named(name) => {
            !name.starts_with("@llvm.") && !markers::is_marker(name) && name != FIRST_LANES
        }
        Callee::Assembly(_) => false,
        Callee::Indirect => true,
    }
}
