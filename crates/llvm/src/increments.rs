//! The counters as clang placed them: calls of `llvm.instrprof.*`, and the variables of names.

use std::collections::{BTreeMap, HashSet};

use crate::Result;
use crate::syntax::{Callee, Function, Kind, Module, Place, Statement, unescape, value_of};

const INTRINSICS: &str = "@llvm.instrprof.";
/// Value profiles and timestamps are not collected. Nor are the decisions that `mcdc` has left.
const DROPPED: &[&str] = &["value.profile", "mcdc.parameters", "mcdc.tvbitmap.update", "timestamp"];
/// Far above any function that a compiler would finish.
const MOST_COUNTERS: u32 = 1 << 24;

/// A function's counters: what one of LLVM's records describes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters {
    /// The `@__profn_` variable that holds the function's profile name.
    pub variable: String,
    pub hash: u64,
    pub length: u32,
}

#[derive(Clone, Debug)]
pub struct Increment {
    pub place: Place,
    pub counters: Counters,
    pub index: u32,
    /// The `i64` value to add, if it is not 1.
    pub step: Option<String>,
}

/// Removes the calls that count nothing here, and returns the increments that remain.
pub fn find(function: &mut Function) -> Result<Vec<Increment>> {
    for block in &mut function.blocks {
        let is_dropped =
            |call: &Statement| intrinsic(call).is_some_and(|(name, _)| DROPPED.contains(&name));
        block.instructions.retain(|call| call.is_terminator() || !is_dropped(call));
    }
    let mut increments = Vec::new();
    for (place, call) in function.places() {
        let Some((name, arguments)) = intrinsic(call) else { continue };
        if !matches!(name, "increment" | "increment.step") || call.is_terminator() {
            return Err(
                call.error(format!("this use of llvm.instrprof.{name} is not supported on GPUs"))
            );
        }
        let increment = read(place, call, &arguments);
        increments
            .push(increment.ok_or_else(|| call.error("this increment's arguments are wrong"))?);
    }
    Ok(increments)
}

fn intrinsic(instruction: &Statement) -> Option<(&str, Vec<&str>)> {
    let call = instruction.text.contains(INTRINSICS).then(|| instruction.call())??;
    let Callee::Named(name) = call.callee else { return None };
    Some((name.strip_prefix(INTRINSICS)?, call.arguments))
}

fn read(place: Place, call: &Statement, arguments: &[&str]) -> Option<Increment> {
    let [_, hash, length, index, step @ ..] = arguments else { return None };
    let variable = call.tokens().filter(|token| token.kind == Kind::Global).nth(1)?.text.into();
    let hash = integer(value_of(hash))?;
    let length = value_of(length).parse().ok().filter(|&length| length <= MOST_COUNTERS)?;
    let index = value_of(index).parse().ok().filter(|&index| index < length)?;
    let step = step.first().map(|step| value_of(step)).filter(|&step| step != "1").map(Into::into);
    Some(Increment { place, counters: Counters { variable, hash, length }, index, step })
}

/// Clang counts a select by adding its widened condition. Returns that `i1`, if there is a step.
pub fn step_condition<'a>(
    function: &'a Function,
    increment: &Increment,
) -> Result<Option<&'a str>> {
    let Some(step) = increment.step.as_deref() else { return Ok(None) };
    if step == "0" {
        return Ok(Some("false"));
    }
    let block = &function.blocks[increment.place.block].instructions;
    let definition =
        block[..increment.place.index].iter().rev().find(|i| i.defined() == Some(step));
    let condition =
        definition.filter(|zext| zext.opcode() == "zext").and_then(|zext| zext.after("i1"));
    let error = || block[increment.place.index].error("this step is not a select's condition");
    condition.map(Some).ok_or_else(error)
}

/// LLVM prints a 64-bit constant as signed, and reads it either way.
pub fn integer(text: &str) -> Option<u64> {
    text.parse::<i128>().ok().map(|value| value as u64)
}

/// The profile names of a module, by the variable that holds each.
pub struct Names(BTreeMap<String, Vec<u8>>);

impl Names {
    pub fn read(module: &Module) -> Self {
        let name_of = |statement: &Statement| {
            let variable = statement.defined()?;
            variable.trim_start_matches(['@', '"']).strip_prefix("__profn_")?;
            Some((variable.into(), unescape(statement.first(Kind::String)?)))
        };
        Self(module.statements().filter_map(name_of).collect())
    }

    /// Takes the variables out of the module, with the declarations of the intrinsics.
    pub fn take(module: &mut Module) -> Self {
        let Self(names) = Self::read(module);
        let unused_functions = "@__llvm_coverage_names".into();
        module.remove_variables(
            &names.keys().cloned().chain([unused_functions]).collect::<HashSet<_>>(),
        );
        module.remove_statements(|s| s.declared().is_some_and(|name| name.starts_with(INTRINSICS)));
        Self(names)
    }

    pub fn of(&self, counters: &Counters, function: &Function) -> Result<&[u8]> {
        let missing = || function.header.error(format!("{} holds no name", counters.variable));
        self.0.get(&counters.variable).map(Vec::as_slice).ok_or_else(missing)
    }

    pub fn get(&self, variable: &str) -> Option<&[u8]> {
        self.0.get(variable).map(Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &[u8]> {
        self.0.values().map(Vec::as_slice)
    }
}
