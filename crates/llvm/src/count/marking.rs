//! Replaces an unoptimised function's increments with markers, deferred where that is exact.
//!
//! Assumes that no loop has been rotated or unrolled yet. Keeps the graph and every site's count.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lanecount_cfg::{ByNode, Node};
use lanecount_counting::{Deferral, Need, Sketch};
use lanecount_profile::device::Detail;

use super::calls::Calls;
use super::iterations;
use super::markers::Marker;
use super::speculation::{self, Speculation};
use crate::Result;
use crate::increments::step_condition;
use crate::map::Unfolded;
use crate::syntax::{Edits, Function, Module, Place};
use crate::target::Family;
use crate::unit::Measured;

/// What a loop's trips start from. With a phi that starts from a constant, LLVM unrolls a loop with
/// its remainder after it in place of before it, and other products are then fused.
const ZERO: &str = "@lanecount.zero";
const ZERO_ATTRIBUTES: &str = r#"nounwind willreturn speculatable readnone "call-inline-cost"="0""#;

pub struct Marking<'a> {
    pub family: Family,
    pub calls: &'a Calls,
    pub declarations: BTreeSet<String>,
}

/// Where a variable changes, under what condition, and whether by adding.
type Change = (Place, String, bool);

/// A variable that stands for deferred sites, and the markers that take it.
struct Variable {
    to: usize,
    markers: Vec<Marker>,
}

struct Writer<'a> {
    function: &'a Function,
    deferrals: Deferrals,
    speculation: Option<Speculation<'a>>,
    /// Whether it is enough to know that a loop's site ran.
    has_hits: bool,
    edits: Edits,
    in_place: Vec<(Place, Marker)>,
    /// Markers that count if two variables differ.
    shortfalls: Vec<([Change; 2], Marker)>,
    variables: BTreeMap<Change, Variable>,
}

impl Marking<'_> {
    pub fn mark(&mut self, measured: Measured) -> Result<()> {
        let Measured { function, increments, probes, map, needs, edits, .. } = measured;
        let mut writer = Writer {
            function,
            deferrals: Deferrals::of(function, self.calls)?,
            speculation: (function.blocks.len() > 1)
                .then(|| Speculation::of(function))
                .transpose()?,
            has_hits: map.detail == Detail::Hits,
            edits,
            in_place: Vec::new(),
            shortfalls: Vec::new(),
            variables: BTreeMap::new(),
        };
        let marker = |site: u32, condition: &str| Marker {
            site: map.first_site + site,
            wanted: needs[site as usize],
            has_trips: false,
            operand: condition.into(),
            iteration: "0".into(),
        };
        for increment in increments {
            let condition = step_condition(function, increment)?.unwrap_or("true");
            writer.add(increment.place, marker(increment.index, condition));
            writer.edits.remove(increment.place);
        }
        for (probe, site) in probes.iter().zip(increments[0].counters.length..) {
            let condition = match &probe.when {
                None => "true".into(),
                Some((condition, true)) => condition.clone(),
                Some((condition, false)) => {
                    let opposite = format!("%lanecount.not.{site}");
                    writer
                        .edits
                        .insert(probe.place, format!("{opposite} = xor i1 {condition}, true"));
                    opposite
                }
            };
            writer.add(probe.place, marker(site, &condition));
        }
        let edits = self.finish(writer)?;
        edits.apply(function);
        Ok(())
    }

    fn finish(&mut self, writer: Writer) -> Result<Edits> {
        let Writer { function, mut edits, mut in_place, variables, shortfalls, .. } = writer;
        let (space, pointer) = (self.family.private_space(), self.family.private_pointer());
        let (entry, mut changes) = (Place { block: 0, index: 0 }, Vec::new());
        if variables.keys().any(|&(_, _, has_trips)| has_trips) {
            edits.insert(entry, format!("%lanecount.zero = call i64 {ZERO}()"));
            self.declarations.insert(format!("declare i64 {ZERO}() {ZERO_ATTRIBUTES}\n"));
        }
        let mut taken = BTreeMap::new();
        for (number, (change, variable)) in variables.into_iter().enumerate() {
            let (name, (place, condition, has_trips)) =
                (format!("%lanecount.deferred{number}"), change.clone());
            let (kind, zero) = if has_trips { ("i64", "%lanecount.zero") } else { ("i1", "false") };
            let store = |value: &str| format!("store {kind} {value}, {pointer} {name}");
            let load = |into: &str| format!("{name}.{into} = load {kind}, {pointer} {name}");
            edits.insert(entry, format!("{name} = alloca {kind}, addrspace({space})"));
            edits.insert(entry, store(zero));
            if has_trips {
                changes.push((place, load("old")));
                changes.push((place, format!("{name}.new = add i64 {name}.old, 1")));
            }
            changes
                .push((place, store(&if has_trips { format!("{name}.new") } else { condition })));

            let (to, operand) = (function.body_start(variable.to), format!("{name}.taken"));
            edits.insert(to, load("last"));
            edits.insert(to, format!("{operand} = sub {kind} {name}.last, {zero}"));
            edits.insert(to, store(zero));
            let taking = |marker| (to, Marker { has_trips, operand: operand.clone(), ..marker });
            in_place.extend(variable.markers.into_iter().map(taking));
            taken.insert(change, (to, operand));
        }
        for (index, (both, marker)) in shortfalls.into_iter().enumerate() {
            let [(to, first), (_, second)] = both.map(|change| &taken[&change]);
            let operand = format!("%lanecount.short{index}");
            edits.insert(*to, format!("{operand} = icmp ne i64 {first}, {second}"));
            in_place.push((*to, Marker { operand, ..marker }));
        }
        changes.into_iter().for_each(|(place, change)| edits.insert(place, change));

        let has_waves = in_place.iter().any(|(_, marker)| marker.wanted == Need::Waves);
        let iterations =
            if has_waves { iterations::number(function, &mut edits)? } else { Vec::new() };
        for (place, mut marker) in in_place {
            if marker.wanted == Need::Waves {
                marker.iteration.clone_from(&iterations[place.block]);
            }
            edits.insert(place, marker.call());
            self.declarations.insert(marker.declaration());
        }
        Ok(edits)
    }
}

impl Writer<'_> {
    fn add(&mut self, place: Place, marker: Marker) {
        let deferral = self.deferrals.of_block(place.block);
        if let Some(speculation) = self.speculation.as_mut().filter(|_| marker.operand == "true") {
            let is_operand = marker.wanted == Need::Lanes && speculation.is_operand(place.block);
            let suits = matches!(
                (deferral, is_operand),
                (Deferral::Flag { .. }, _) | (Deferral::None, true)
            );
            if let Some((place, operand)) =
                suits.then(|| speculation.ahead_of(place.block, &mut self.edits)).flatten()
            {
                return self.in_place.push((place, Marker { operand, ..marker }));
            }
        }
        let (change, to) = match deferral {
            Deferral::Shortfall { counted, to } if marker.operand == "true" && !self.has_hits => {
                let start = |node: Node| self.function.body_start(self.deferrals.blocks[node]);
                let both = counted.map(|node| (start(node), marker.operand.clone(), true));
                both.iter().for_each(|change| _ = self.markers_of(change.clone(), to));
                return self.shortfalls.push((both, marker));
            }
            Deferral::Flag { to } | Deferral::WayOut { to } | Deferral::Shortfall { to, .. } => {
                let is_certain = marker.operand == "true";
                let place = if is_certain { self.function.body_start(place.block) } else { place };
                ((place, marker.operand.clone(), false), to)
            }
            Deferral::Trips { counted, to, and_once } if marker.operand == "true" => {
                if let Some(before) = and_once {
                    self.add(
                        self.function.terminator_place(self.deferrals.blocks[before]),
                        marker.clone(),
                    );
                }
                let place = self.function.body_start(self.deferrals.blocks[counted]);
                ((place, marker.operand.clone(), !self.has_hits), to)
            }
            _ => return self.in_place.push((place, marker)),
        };
        self.markers_of(change, to).push(marker);
    }

    fn markers_of(&mut self, change: Change, to: Node) -> &mut Vec<Marker> {
        let new = Variable { to: self.deferrals.blocks[to], markers: Vec::new() };
        &mut self.variables.entry(change).or_insert(new).markers
    }
}

#[derive(Default)]
struct Deferrals {
    blocks: ByNode<usize>,
    by_block: HashMap<usize, Deferral>,
}

impl Deferrals {
    fn of(function: &Function, calls: &Calls) -> Result<Self> {
        if function.blocks.len() == 1 || function.instructions().any(|it| calls.may_exit(it)) {
            return Ok(Self::default());
        }
        let Unfolded { graph, blocks } = Unfolded::of(function)?;
        let mut copies = vec![0; function.blocks.len()];
        blocks.iter().for_each(|&block| copies[block] += 1);
        let block = |node: Node| &function.blocks[blocks[node]];
        let sketch = Sketch {
            returns: graph
                .nodes()
                .filter(|&node| block(node).terminator().opcode() == "ret")
                .collect(),
            sizes: graph.nodes().map(block).map(speculation::weigher(function)).collect(),
            can_hold_code: blocks.iter().map(|&block| copies[block] == 1).collect(),
            graph,
        };
        let by_block = blocks.iter().copied().zip(sketch.deferrals()).collect();
        Ok(Self { blocks, by_block })
    }

    fn of_block(&self, block: usize) -> Deferral {
        self.by_block.get(&block).copied().unwrap_or(Deferral::None)
    }
}

/// Lets the optimiser's second run see that they are 0.
pub fn reveal_zeros(module: &mut Module) {
    let blocks = module.functions_mut().flat_map(|function| &mut function.blocks);
    for call in blocks.flat_map(|block| &mut block.instructions).filter(|it| it.has(ZERO)) {
        call.text = format!("{} = add i64 0, 0", call.defined().expect("its value is used"));
    }
    module.remove_statements(|statement| statement.declared() == Some(ZERO));
}
