//! Writes down the steps: votes, counts, guards and flushes.
//!
//! Assumes the layout. Keeps every field from filling: a guard comes between any two visits of a group.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lanecount_cfg::{IndexVec, LoopId, Node, index_vec};

use super::facts::{Facts, Family};
use super::groups::{GroupId, Groups};
use super::layout::{Layout, Scope, Target};
use super::methods::{Method, Methods, has_trips};
use crate::{
    Amount, Banks, Batch, Flush, Format, Leaving, Need, Place, Plan, Register, Step, Summary,
    THIRD_BITS, Trips,
};

struct Writer<'a> {
    facts: &'a Facts<'a>,
    groups: &'a Groups,
    methods: &'a Methods,
    layout: Layout,
    steps: Vec<(Place, Step)>,
}

pub fn write(
    facts: &Facts,
    groups: &Groups,
    methods: &Methods,
    layout: Layout,
    banks: &mut Banks,
) -> Plan {
    let mut by_scope = BTreeMap::<Scope, Vec<GroupId>>::new();
    for (id, target) in layout.targets.iter_enumerated() {
        by_scope.entry(layout.homes[target.register].0).or_default().push(id);
    }
    let mut writer = Writer { facts, groups, methods, layout, steps: Vec::new() };
    for (scope, ids) in &by_scope {
        let Scope::AfterLoop(id) = *scope else { continue };
        for &exit in &facts.loops.all[id].exits {
            writer.flush(
                Place::Start(exit),
                ids,
                !facts.dominance.dominates(facts.loops.all[id].header, exit),
            );
        }
    }
    writer.guard();
    let weights = writer.vote();
    writer.count(&weights);
    for (scope, ids) in &by_scope {
        let Scope::Iteration(node) = *scope else { continue };
        writer.flush(writer.after(ids, node), ids, false);
    }
    (0..facts.summary.departures.len()).for_each(|index| writer.depart(index));
    let births = writer.births();
    let Layout { registers, slots, .. } = writer.layout;
    Plan { registers, births, steps: writer.steps, bank: banks.add(slots) }
}

impl Writer<'_> {
    /// ptxas keeps a register from the instruction that first clears it.
    fn births(&self) -> IndexVec<Register, Node> {
        let Facts { summary, loops, dominance, .. } = self.facts;
        let mut births = index_vec![None; self.layout.registers.len()];
        for (place, step) in &self.steps {
            let node = place.node(summary);
            for register in step.registers().into_iter().filter(|_| dominance.is_reachable(node)) {
                let so_far = births[register].unwrap_or(node);
                let suits =
                    |&it: &Node| loops.innermost[it].is_none() && dominance.dominates(it, node);
                births[register] =
                    std::iter::once(so_far).chain(dominance.above(so_far)).find(suits);
            }
        }
        births.into_iter().map(|birth| birth.unwrap_or(Node::ENTRY)).collect()
    }

    /// The first place in `node` that follows all these groups.
    fn after(&self, ids: &[GroupId], node: Node) -> Place {
        let last = ids.iter().map(|&id| &self.groups.all[id]).rfind(|it| it.marker.node == node);
        last.map_or(Place::Start(node), |group| Place::Marker(group.id))
    }

    /// Each loop tests the registers that its own nodes add to.
    fn guard(&mut self) {
        let mut by_loop = BTreeMap::<LoopId, Vec<GroupId>>::new();
        for (id, group) in self.groups.all.iter_enumerated() {
            let register = self.layout.targets[id].register;
            let is_small = self.layout.registers[register] == Format::Thirds;
            match self.facts.loop_of(group).filter(|_| is_small) {
                Some(own) if self.facts.loops.all[own].reducible => {
                    by_loop.entry(own).or_default().push(id);
                }
                Some(_) => {
                    self.steps.push((Place::Marker(group.id), self.guard_of(vec![register])))
                }
                None => {}
            }
        }
        for (own, ids) in by_loop {
            let tested: BTreeSet<_> =
                ids.iter().map(|&id| self.layout.targets[id].register).collect();
            let first = &self.groups.all[ids[0]];
            let place = match ids.len() == 1 && self.facts.is_skipped(first) {
                true => Place::Marker(first.id),
                false => Place::Start(self.facts.loops.all[own].header),
            };
            self.steps.push((place, self.guard_of(tested.into_iter().collect())));
        }
    }

    fn guard_of(&self, tested: Vec<Register>) -> Step {
        let spilled = span(tested[0], tested[tested.len() - 1]);
        Step::Guard { planes: self.layout.homes[tested[0]].1, tested, spilled }
    }

    /// One vote serves all groups that have the same lanes. Returns the weights by their anchors.
    fn vote(&mut self) -> HashMap<Node, Register> {
        let Facts { loops, dominance, .. } = self.facts;
        let mut users = BTreeMap::<Node, Vec<_>>::new();
        for (group, method) in self.groups.all.iter().zip(&self.methods.of) {
            let is_voted = group.marker.need != Need::Lanes
                && matches!(method, Method::Weighted | Method::VotedFlags | Method::Looped(true));
            if let Some(anchor) = self.facts.anchor(group).filter(|_| is_voted) {
                users.entry(anchor).or_default().push(group);
            }
        }
        let mut weights = HashMap::new();
        for (anchor, users) in users {
            let first = users[0].marker.node;
            let can_wait = loops.innermost[first] == loops.innermost[anchor]
                && users.iter().all(|it| dominance.dominates(first, it.marker.node));
            let place = if can_wait { Place::Marker(users[0].id) } else { Place::Start(anchor) };
            let weight = self.layout.registers.push(Format::Weight);
            self.steps.push((place, Step::Vote { weight, by_condition: false }));
            weights.insert(anchor, weight);
        }
        weights
    }

    fn count(&mut self, weights: &HashMap<Node, Register>) {
        let registers = &mut self.layout.registers;
        let words: Vec<Register> =
            self.methods.packs.iter().map(|_| registers.push(Format::Bits)).collect();
        let mut scratch = None;
        for (id, group) in self.groups.all.iter_enumerated() {
            let (Target { register, bit, times }, place) =
                (self.layout.targets[id], Place::Marker(group.id));
            let weight = self.facts.anchor(group).and_then(|anchor| weights.get(&anchor).copied());
            let add_trips = |count, weight: Option<Register>| {
                let trips = match (group.marker.need, weight) {
                    (Need::Lanes, _) => Trips::Lanes { third: bit / THIRD_BITS },
                    (_, Some(weight)) => Trips::Even { weight },
                    (_, None) => Trips::Uneven,
                };
                Step::AddTrips { register, count, trips, planes: self.layout.homes[register].1 }
            };
            let step = match self.methods.of[id] {
                Method::Flag(_) => Step::Set { register, bit },
                Method::Packed(word) => {
                    let bit = self.methods.packs[word].groups.partition_point(|&it| it < id) as u32;
                    Step::Set { register: words[word], bit }
                }
                Method::Wide(_) if has_trips(group) => Step::AddOperand { register, times },
                Method::Wide(_) | Method::Field => Step::Add { register, amount: times << bit },
                Method::Weighted if has_trips(group) => add_trips(None, weight),
                Method::Looped(is_even) => {
                    let count = registers.push(Format::Wide);
                    // Before any flush there, and before any vote changes the weight.
                    self.steps.insert(
                        0,
                        (
                            Place::Start(group.bound),
                            add_trips(Some(count), weight.filter(|_| is_even)),
                        ),
                    );
                    Step::Add { register: count, amount: times }
                }
                Method::Weighted | Method::VotedFlags => {
                    let weight = weight.unwrap_or_else(|| {
                        let weight = *scratch.get_or_insert_with(|| registers.push(Format::Weight));
                        self.steps.push((place, Step::Vote { weight, by_condition: true }));
                        weight
                    });
                    Step::AddWeight { register, weight, times: times << bit }
                }
            };
            self.steps.push((place, step));
        }
        for (pack, bits) in self.methods.packs.iter().zip(words) {
            let register = self.layout.targets[pack.groups[0]].register;
            self.steps
                .push((self.after(&pack.groups, pack.collector), Step::AddBits { register, bits }));
        }
    }

    /// Flushes only what a lane can have counted since its last flush.
    fn depart(&mut self, index: usize) {
        let Facts { summary, loops, dominance, .. } = self.facts;
        let node = summary.departures[index].node;
        let mut has_flushed = summary.graph.by_node(false);
        for departure in summary.departures.iter().filter(|it| it.leaving == Leaving::InCall) {
            has_flushed[departure.node] = true;
        }
        let leads_here = summary.graph.reaches_avoiding([node], |it| has_flushed[it]);
        let is_pending = |&id: &GroupId| {
            leads_here[self.groups.all[id].marker.node]
                && match self.layout.homes[self.layout.targets[id].register].0 {
                    Scope::Function => true,
                    Scope::AfterLoop(scope) => loops.holds(scope, node),
                    Scope::Iteration(_) => false,
                }
        };
        let ids: Vec<GroupId> = self.groups.all.indices().filter(is_pending).collect();
        let needs_whole_wave = |&id: &GroupId| match self.methods.of[id] {
            Method::Flag(_) => self.groups.all[id].marker.need == Need::Waves,
            Method::Wide(family) => family != Family::Lanes,
            _ => false,
        };
        if self.facts.end == Some(index) && ids.iter().any(needs_whole_wave) {
            self.steps.push((Place::Departure(index), Step::Reconverge));
        }
        let is_certain = |&id: &GroupId| {
            let marker = &self.groups.all[id].marker;
            matches!(marker.amount, Amount::Constant(_)) && dominance.dominates(marker.node, node)
        };
        self.flush(Place::Departure(index), &ids, !ids.iter().any(is_certain));
    }

    fn flush(&mut self, place: Place, ids: &[GroupId], may_be_empty: bool) {
        let mut columns = BTreeMap::<Register, u32>::new();
        for &id in ids {
            let Target { register, bit, .. } = self.layout.targets[id];
            let thirds = if self.methods.of[id] == Method::VotedFlags { 0..3 } else { 0..1 };
            let column =
                thirds.map(|it| self.facts.hardware.column_of_bit(bit + it * THIRD_BITS)).max();
            let end = columns.entry(register).or_default();
            *end = column.map_or(*end, |column| (column + 1).max(*end));
        }
        let mut batches = Vec::new();
        for (register, columns) in columns {
            let (scope, planes) = self.layout.homes[register];
            let joins = |first: Register| {
                register.index() - first.index() < Batch::MOST_COLUMNS
                    && self.layout.homes[first].0 == scope
            };
            match (self.layout.registers[register], batches.last_mut()) {
                (Format::Thirds, Some(Batch::Thirds { registers, fields, .. }))
                    if joins(registers[0]) =>
                {
                    *registers = span(registers[0], register);
                    *fields = registers.iter().map(|&it| self.layout.for_lanes[it]).collect();
                }
                (Format::Wide, Some(Batch::Wide { registers, has_waves, .. }))
                    if joins(registers[0]) =>
                {
                    *registers = span(registers[0], register);
                    *has_waves = registers.iter().any(|&it| self.layout.for_lanes[it] == 0);
                }
                (Format::Thirds, _) => {
                    let fields = vec![self.layout.for_lanes[register]];
                    batches.push(Batch::Thirds { registers: vec![register], fields, planes });
                }
                (Format::Wide, _) => {
                    let has_waves = self.layout.for_lanes[register] == 0;
                    batches.push(Batch::Wide { registers: vec![register], has_waves, planes });
                }
                _ => batches.push(Batch::Flags {
                    register,
                    columns,
                    first_with_waves: self.layout.for_lanes[register],
                    planes,
                }),
            }
        }
        let Summary { is_kernel, departures, .. } = self.facts.summary;
        let ends_thread = *is_kernel
            && matches!(place, Place::Departure(it) if departures[it].leaving != Leaving::InCall);
        if !batches.is_empty() {
            let is_together = self.steps.last() == Some(&(place, Step::Reconverge));
            let flush = Flush { batches, may_be_empty, ends_thread, is_together };
            self.steps.push((place, Step::Flush(flush)));
        }
    }
}

fn span(first: Register, last: Register) -> Vec<Register> {
    (first.index()..=last.index()).map(Register::new).collect()
}
