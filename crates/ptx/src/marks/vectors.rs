//! Follows a decision from mark to mark, and sets the flag of the vector that a lane has taken.
//!
//! The marks of one evaluation run in the source's order and in one function, so a register can
//! carry the vector's number between them. The code has no branch, and counting passes over it.

use std::collections::BTreeSet;

use lanecount_counting::fill;
use lanecount_source::{Instance, PathStep};

use super::find::{Choice, Found};
use crate::syntax::{Edits, Statement};

/// The registers of one function of the module.
pub struct Vectors<'a> {
    /// The variable that starts with the flags.
    flags: &'a str,
    /// The site of the first flag.
    first_site: u32,
    declared: BTreeSet<u32>,
}

impl<'a> Vectors<'a> {
    pub fn new(flags: &'a str, first_site: u32) -> Self {
        Self { flags, first_site, declared: BTreeSet::new() }
    }

    /// Call this for each step before any other code goes in at the function's start.
    pub fn declare(&mut self, edits: &mut Edits, step: &PathStep, instance: &Instance) {
        let first = self.first_flag(step, instance);
        if self.declared.insert(first) {
            let path = register(first);
            edits.insert(0, Statement::verbatim(format!(".reg .b64 {path}; mov.b64 {path}, 0;")));
        }
    }

    fn first_flag(&self, step: &PathStep, instance: &Instance) -> u32 {
        instance.first_vector - self.first_site + step.first_vector
    }

    /// `predicate` is the one that tells the mark's choice.
    pub fn put(
        &self,
        edits: &mut Edits,
        found: &Found,
        predicate: &str,
        step: &PathStep,
        instance: &Instance,
    ) {
        let first = self.first_flag(step, instance);
        let path = register(first);
        let guard = |value: bool| match found.choice {
            Choice::OfValue(_) => Some(format!("@{}{predicate}", if value { "" } else { "!" })),
            _ if found.cell.value != Some(value) => None,
            Choice::OfMark(_) => Some(format!("@{predicate}")),
            Choice::None => Some(String::new()),
        };
        // Instances that are not told apart may be inlined into each other's conditions. The
        // register is then a stack, with the outer numbers in its upper bits.
        let bits = step.vectors.next_power_of_two().trailing_zeros();
        let is_stack = instance.symbol.is_none();
        let (mut code, mut ends) = (Vec::new(), Vec::new());
        for value in [false, true] {
            let Some(guard) = guard(value) else { continue };
            let adds = step.adds[usize::from(value)];
            code.push(match (step.is_first, is_stack) {
                (true, true) => {
                    format!("{guard} mad.lo.u64 {path}, {path}, {}, {adds};", 1_u64 << bits)
                }
                (true, false) => format!("{guard} mov.b64 {path}, {adds};"),
                (false, _) => format!("{guard} add.u64 {path}, {path}, {adds};"),
            });
            ends.extend(step.ends[usize::from(value)].then_some(guard));
        }
        if !ends.is_empty() {
            let guard = if let [only] = &ends[..] { only } else { "" };
            code.push(fill(
                include_str!("../../templates/vector.ptx"),
                &[
                    ("path", &path),
                    ("mask", &((1_u64 << bits) - 1)),
                    ("last", &(step.vectors - 1)),
                    ("flags", &self.flags),
                    ("first", &first),
                    ("guard", &guard),
                ],
            ));
            code.extend(is_stack.then(|| format!("{guard} shr.u64 {path}, {path}, {bits};")));
        }
        edits.insert(found.index, Statement::verbatim(code.join("\n\t")));
    }
}

fn register(first_flag: u32) -> String {
    format!("%lanecount_path{first_flag}")
}
