//! Limits on the registers of single functions, for code that is linked later.

use std::collections::BTreeMap;

use crate::syntax::{Function, Module, Tokens};
use crate::target::Target;

/// Unlike `.maxnreg`, it says nothing of a function's callees.
const LIMIT: &str = ".local_maxnreg";

impl Function<'_> {
    /// Whether it is a kernel that `ptxas` keeps within bounds of its own.
    pub fn has_bounds(&self) -> bool {
        Tokens::new(self.header).any(|word| matches!(word, ".maxnreg" | ".maxntid" | ".reqntid"))
    }
}

impl Module<'_> {
    pub fn can_limit_functions(&self) -> bool {
        Target::of(self).is_ok_and(|target| target.has_local_limits)
    }

    /// The module's text, with these functions limited to so many registers.
    pub fn with_limits(self, limits: &BTreeMap<&str, u32>) -> String {
        let limited = |function: &Function| {
            let limit = limits.get(function.name)?;
            let header = function.header.strip_suffix('{')?;
            // There can be only one, and another target may have had its turn.
            let (before, after) = header.split_once(LIMIT).unwrap_or((header, ""));
            let after = after.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
            Some(format!("{before}{after}\n{LIMIT} {limit}\n{{"))
        };
        let headers: Vec<Option<String>> = self.functions().map(limited).collect();
        let mut module: Module = self;
        for (function, header) in module.functions_mut().zip(&headers) {
            function.header = header.as_deref().unwrap_or(function.header);
        }
        module.text()
    }
}
