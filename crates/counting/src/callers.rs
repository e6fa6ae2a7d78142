//! Passes what a function may do on to all that call it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// `functions` and all that can reach one by `calls`, which are pairs of a caller and its callee.
pub fn with_callers<F: Clone + Eq + Hash>(
    functions: impl IntoIterator<Item = F>,
    calls: impl IntoIterator<Item = (F, F)>,
) -> HashSet<F> {
    let mut callers = HashMap::<F, Vec<F>>::new();
    for (caller, callee) in calls {
        callers.entry(callee).or_default().push(caller);
    }
    let mut pending: Vec<F> = functions.into_iter().collect();
    let mut found = HashSet::new();
    while let Some(function) = pending.pop() {
        pending.extend(callers.remove(&function).unwrap_or_default());
        found.insert(function);
    }
    found
}
