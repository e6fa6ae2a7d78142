//! Markers: calls that stand for a site while the optimiser works.
//!
//! Each site has a function of its own, so that no pass can merge two sites into one call.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use lanecount_profile::device::{Detail, Shape, Site, Term};

use super::iterations;
use crate::Result;
use crate::increments::step_condition;
use crate::syntax::{Callee, Function, Place, Statement, value_of};
use crate::unit::Measured;

const PREFIX: &str = "@lanecount.site.";

/// A marker touches no memory that the program can see, and does not hold back inlining.
const ATTRIBUTES: &str =
    r#"nocallback nofree nounwind willreturn inaccessiblememonly "call-inline-cost"="0""#;

#[derive(Clone, Debug)]
pub struct Marker {
    /// Among all the unit's sites.
    pub site: u32,
    /// The `i1` that says whether a lane counts.
    pub condition: String,
    /// The `i32` that tells the iterations of the loops around it in the source apart.
    pub iteration: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Path,
    /// A path whose lanes follow from other counts.
    Waves,
    /// A select's true side.
    Select,
    /// A select that a report shows as a branch.
    Choice,
}

const KINDS: [(Kind, &str); 4] = [
    (Kind::Path, "path"),
    (Kind::Waves, "waves"),
    (Kind::Select, "select"),
    (Kind::Choice, "choice"),
];

impl Marker {
    pub fn read(instruction: &Statement) -> Option<Self> {
        let call = instruction.text.contains(PREFIX).then(|| instruction.call())??;
        let Callee::Named(name) = call.callee else { return None };
        let (site, kind) = name.strip_prefix(PREFIX)?.split_once('.')?;
        let (kind, _) = KINDS.into_iter().find(|&(_, name)| name == kind)?;
        let [condition, iteration] = call.arguments[..] else { return None };
        let [condition, iteration] = [condition, iteration].map(|it| value_of(it).into());
        Some(Self { site: site.parse().ok()?, condition, iteration, kind })
    }

    pub fn name(&self) -> String {
        name_of(self.site, self.kind)
    }

    /// Whether its waves need more than the mask of the active lanes.
    pub fn needs_ballot(&self) -> bool {
        self.condition != "true" && self.kind != Kind::Select
    }

    /// LLVM calls a select uniform when the wave is full, whichever lanes choose it.
    pub fn is_select(&self) -> bool {
        matches!(self.kind, Kind::Select | Kind::Choice) && self.condition != "true"
    }
}

fn name_of(site: u32, kind: Kind) -> String {
    format!("{PREFIX}{site}.{}", KINDS[kind as usize].1)
}

pub fn is_marker(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub fn any_in(function: &Function) -> bool {
    function.instructions().any(|instruction| Marker::read(instruction).is_some())
}

pub fn insert(measured: Measured, detail: Detail, declarations: &mut String) -> Result<()> {
    let Measured { function, increments, probes, map, mut edits, .. } = measured;
    // Otherwise jump threading copies a marker into both arms of an earlier branch, and one full
    // wave becomes two partial ones.
    let binding = if detail == Detail::Waves { "convergent nomerge" } else { "nosync" };
    let mut names = BTreeSet::new();
    let iterations = if detail == Detail::Waves {
        iterations::number(function, &mut edits)?
    } else {
        Vec::new()
    };
    let mut call = |place: Place, site: u32, kind: Kind, condition: &str| {
        let name = name_of(map.first_site + site, kind);
        let iteration = iterations.get(place.block).filter(|_| kind != Kind::Select);
        let iteration = iteration.map_or("0", String::as_str);
        let call = format!("call void {name}(i1 {condition}, i32 {iteration}) {binding}");
        names.insert(name);
        call
    };

    let (select, blocks) = match &map.shape {
        Shape::Blocks { blocks, .. } => (Kind::Select, &blocks[..]),
        _ => (Kind::Choice, &[][..]),
    };
    let for_lanes: HashSet<Site> = blocks
        .iter()
        .filter_map(|block| match block.count.lanes {
            Term::Site(site) => Some(site),
            _ => None,
        })
        .collect();
    for increment in increments {
        let marker = match step_condition(function, increment)? {
            Some(condition) => call(increment.place, increment.index, select, condition),
            None => call(increment.place, increment.index, Kind::Path, "true"),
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
        let is_derived = map.detail == Detail::Waves && !for_lanes.contains(&Site(site));
        let kind = if is_derived { Kind::Waves } else { Kind::Path };
        edits.insert(probe.place, call(probe.place, site, kind, &condition));
    }
    edits.apply(function);

    for name in names {
        let _ = writeln!(declarations, "declare void {name}(i1, i32) {binding} {ATTRIBUTES}");
    }
    Ok(())
}
