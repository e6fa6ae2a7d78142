//! Markers: calls that stand for a site while the optimiser works.
//!
//! Each site has a function of its own, so that no pass can merge two sites into one call.

use std::collections::BTreeSet;
use std::fmt::Write;

use lanecount_profile::device::Detail;

use crate::Result;
use crate::increments::step_condition;
use crate::syntax::{Callee, Function, Statement, value_of};
use crate::unit::Measured;

const PREFIX: &str = "@lanecount.site.";

/// A marker touches no memory that the program can see, and does not hold back inlining.
const ATTRIBUTES: &str = r#"nocallback nofree nounwind willreturn memory(inaccessiblemem: readwrite) "call-inline-cost"="0""#;

#[derive(Clone, Debug)]
pub struct Marker {
    /// Among all the unit's sites.
    pub site: u32,
    /// The `i1` that says whether a lane counts.
    pub condition: String,
    /// LLVM calls a select uniform when the wave is full, whichever lanes choose it.
    pub is_select: bool,
}

impl Marker {
    pub fn read(instruction: &Statement) -> Option<Self> {
        let call = instruction.text.contains(PREFIX).then(|| instruction.call())??;
        let Callee::Named(name) = call.callee else { return None };
        let (site, kind) = name.strip_prefix(PREFIX)?.split_once('.')?;
        let condition = value_of(call.arguments.first()?).into();
        Some(Self { site: site.parse().ok()?, condition, is_select: kind == "select" })
    }
}

pub fn is_marker(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub fn any_in(function: &Function) -> bool {
    function.instructions().any(|instruction| Marker::read(instruction).is_some())
}

pub fn insert(measured: Measured, detail: Detail, declarations: &mut String) -> Result<()> {
    let Measured { function, increments, probes, first_site, mut edits, .. } = measured;
    // Otherwise jump threading copies a marker into both arms of an earlier branch, and one full
    // wave becomes two partial ones.
    let binding = if detail == Detail::Waves { "convergent nomerge" } else { "nosync" };
    let mut names = BTreeSet::new();
    let mut call = |site: u32, kind: &str, condition: &str| {
        let name = format!("{PREFIX}{}.{kind}", first_site + site);
        let call = format!("call void {name}(i1 {condition}) {binding}");
        names.insert(name);
        call
    };

    for increment in increments {
        let marker = match step_condition(function, increment)? {
            Some(condition) => call(increment.index, "select", condition),
            None => call(increment.index, "path", "true"),
        };
        edits.insert(increment.place, marker);
        edits.remove(increment.place);
    }
    for (probe, site) in probes.iter().zip(increments[0].counters.length..) {
        let condition = match &probe.when {
            None => "true".into(),
            Some((condition, true)) => condition.clone(),
            Some((condition, false)) => {
                edits.insert(
                    probe.place,
                    format!("%lanecount.not.{site} = xor i1 {condition}, true"),
                );
                format!("%lanecount.not.{site}")
            }
        };
        edits.insert(probe.place, call(site, "path", &condition));
    }
    edits.apply(function);

    for name in names {
        let _ = writeln!(declarations, "declare void {name}(i1) {binding} {ATTRIBUTES}");
    }
    Ok(())
}
