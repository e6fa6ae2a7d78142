//! Which calls may reach a barrier, or another operation that lanes must do together.

use std::collections::{HashMap, HashSet};

use lanecount_llvm::syntax::{Module, Statement};

pub struct Convergence {
    functions: HashSet<String>,
}

impl Convergence {
    /// Clang marks every function that it defines as convergent, so their bodies are asked instead.
    pub fn of(module: &Module) -> Self {
        let marked = module.statements().filter(|statement| statement.has("convergent"));
        let groups: HashSet<&str> = marked.filter_map(|group| group.after("attributes")).collect();
        let is_marked = |it: &Statement| it.tokens().any(|token| groups.contains(token.text));
        let declared = module.declarations().filter(|(_, declaration)| is_marked(declaration));
        let mut pending: Vec<&str> = declared.map(|(name, _)| name).collect();

        let mut callers = HashMap::<&str, Vec<&str>>::new();
        for function in module.functions() {
            for call in function.instructions().filter(|it| it.call().is_some()) {
                match call.callee_name() {
                    Some(name) => callers.entry(name).or_default().push(function.name()),
                    None => pending.push(function.name()),
                }
            }
        }
        let mut functions = HashSet::new();
        while let Some(function) = pending.pop() {
            if functions.insert(function.into()) {
                pending.extend(callers.remove(function).unwrap_or_default());
            }
        }
        Self { functions }
    }

    /// Inline assembly and indirect calls may do anything.
    pub fn holds_for(&self, instruction: &Statement) -> bool {
        instruction.call().is_some()
            && instruction.callee_name().is_none_or(|name| self.functions.contains(name))
    }
}
