//! Withdraws the claim that a function leaves memory alone, once it counts.
//!
//! The source may have made the claim, or the optimiser before there were counters. Either way
//! calls of the function would be dropped, merged or moved out of loops.

use std::collections::{BTreeMap, HashSet};

use lanecount_counting::with_callers;

use crate::syntax::{Kind, Module, Statement};

/// `counting` are the names of the functions that have or will have counters.
pub fn withdraw(module: &mut Module, counting: Vec<String>) {
    let impure = with_callers(counting.iter().map(String::as_str), module.calls());
    let impure: HashSet<String> = impure.into_iter().map(String::from).collect();
    let all: Vec<&Statement> =
        module.statements().filter(|it| it.text.starts_with("attributes")).collect();
    let copy = |group: &&Statement| copy(group, all.len());
    let groups: BTreeMap<String, (String, String)> = all.iter().filter_map(copy).collect();
    let renumber = |statement: &mut Statement| {
        statement.rewrite(|_, token| groups.get(token).map(|(number, _)| number.as_str()));
    };
    for function in module.functions_mut().filter(|it| impure.contains(it.name())) {
        renumber(&mut function.header);
        let instructions = function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
        instructions
            .filter(|it| it.callee_name().is_some_and(|it| impure.contains(it)))
            .for_each(renumber);
    }
    module.link(&groups.into_values().map(|(_, text)| text).collect::<String>());
}

/// For an attribute group that makes a claim: its number, the copy's, and the copy.
fn copy(group: &Statement, groups: usize) -> Option<(String, (String, String))> {
    let number = group.after("attributes")?;
    let new = format!("#{}", number.strip_prefix('#')?.parse::<usize>().ok()? + groups);
    let (mut kept, mut is_in_claim, mut has_claim) = (String::new(), false, false);
    for token in group.tokens().skip(2) {
        is_in_claim |= token.text == "memory";
        if is_in_claim || matches!(token.text, "speculatable" | "nosync") {
            has_claim = true;
            is_in_claim &= token.kind != Kind::Close;
        } else {
            kept.extend([" ", token.text]);
        }
    }
    // A group must not be empty.
    let kept = kept.replacen('{', "{ \"lanecount-counts\"", 1);
    has_claim.then(|| (number.into(), (new.clone(), format!("attributes {new}{kept}\n"))))
}
