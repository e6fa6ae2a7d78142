//! Where branches go. Inline assembly repeats its labels, each time in a scope of their own.

use std::collections::HashMap;

use crate::syntax::{Kind, Operation, Statement};
use crate::{Error, Result};

/// From the index of each branch to the indices of its labels.
pub fn targets(body: &[Statement]) -> Result<HashMap<usize, Vec<usize>>> {
    let mut parents = vec![None];
    let mut scope = 0;
    let mut labels = foldhash::HashMap::default();
    let mut branches = Vec::new();
    for (index, statement) in body.iter().enumerate() {
        match statement.kind {
            Kind::Open => {
                parents.push(Some(scope));
                scope = parents.len() - 1;
            }
            Kind::Close => scope = parents[scope].unwrap_or(0),
            Kind::Label => _ = labels.insert((scope, statement.first_word()), index),
            _ if statement.operation().is_branch() => branches.push((index, scope)),
            _ => {}
        }
    }

    let find = |name: &str, scope: usize| {
        let mut scopes = std::iter::successors(Some(scope), |&inner| parents[inner]);
        let found = scopes.find_map(|scope| labels.get(&(scope, name)).copied());
        found.ok_or_else(|| Error::UnknownLabel(name.into()))
    };
    let resolve = |(index, scope): (usize, usize)| {
        let name = body[index].operands().take_while(|&token| token != ";").last();
        let name = name.unwrap_or_default();
        let label = find(name, scope)?;
        let table = body.get(label + 1).filter(|next| next.first_word() == ".branchtargets");
        let targets = match (table, body[index].operation()) {
            (None, Operation::Branch) => vec![label],
            (None, _) => return Err(Error::UnknownLabel(name.into())),
            (Some(table), _) => {
                let names = table.operands().filter(|token| !matches!(*token, "," | ";"));
                names.map(|name| find(name, scope)).collect::<Result<_>>()?
            }
        };
        Ok((index, targets))
    };
    branches.into_iter().map(resolve).collect()
}
