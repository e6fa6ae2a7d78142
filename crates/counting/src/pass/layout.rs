//! Gives each group its bits in a register, and each register its slots.
//!
//! Assumes that each group has its method. Keeps a function's live registers within `scopes`' limits.

use std::collections::{BTreeMap, HashSet};

use lanecount_cfg::{IndexVec, LoopId, Node, index_vec};
use lanecount_profile::device::{Measure, Reading, SlotUse};

use super::counters::{Counter, in_registers};
use super::facts::{Facts, Family};
use super::groups::{GroupId, Groups, Share, TallyId, greatest_common_divisor};
use super::methods::{Method, Methods};
use super::scopes;
use crate::{Format, Need, Planes, Register, Slots, THIRD_BITS};

/// Where a group counts: it adds `times` at `bit`, which is also the shift of a weight.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub register: Register,
    pub bit: u32,
    pub times: u32,
}

/// Where registers are flushed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Function,
    AfterLoop(LoopId),
    Iteration(Node),
}

pub struct Layout {
    pub registers: IndexVec<Register, Format>,
    /// The registers of one scope and format have neighbouring numbers and columns.
    pub homes: IndexVec<Register, (Scope, Planes)>,
    /// How many of its flags or fields, from the first, are only summed.
    pub for_lanes: IndexVec<Register, u32>,
    pub targets: IndexVec<GroupId, Target>,
    pub slots: Slots,
}

#[derive(Default)]
struct Members {
    flags: Vec<GroupId>,
    voted: Vec<GroupId>,
    thirds: Vec<GroupId>,
    wide: BTreeMap<(TallyId, Family), Vec<GroupId>>,
}

impl Layout {
    pub fn of(facts: &Facts, groups: &Groups, methods: &Methods) -> Self {
        let mut layout = Self {
            registers: IndexVec::new(),
            homes: IndexVec::new(),
            for_lanes: IndexVec::new(),
            targets: index_vec![Target::default(); groups.all.len()],
            slots: Slots::default(),
        };
        let after_loops = loop_scopes(facts, groups, methods);
        let mut scopes = BTreeMap::<Scope, Members>::new();
        for (id, group) in groups.all.iter_enumerated() {
            let scope = match methods.of[id] {
                Method::Flag(Some(collector)) => Scope::Iteration(collector),
                Method::Flag(None) | Method::VotedFlags | Method::Wide(_) => Scope::Function,
                _ => facts
                    .loop_of(group)
                    .and_then(|own| after_loops[own])
                    .map_or(Scope::Function, Scope::AfterLoop),
            };
            let members = scopes.entry(scope).or_default();
            match methods.of[id] {
                Method::Flag(_) => members.flags.push(id),
                Method::VotedFlags => members.voted.push(id),
                Method::Wide(family) => {
                    members.wide.entry((group.tally, family)).or_default().push(id)
                }
                _ => members.thirds.push(id),
            }
        }
        for (scope, members) in scopes {
            layout.add_scope(facts, groups, methods, scope, members);
        }
        layout.slots.uses.sort_by_key(|usage| matches!(usage.reading, Reading::Minus(_)));
        layout
    }

    /// Its registers share their planes, so that a full wave adds to neighbouring slots.
    fn add_scope(
        &mut self,
        facts: &Facts,
        groups: &Groups,
        methods: &Methods,
        scope: Scope,
        members: Members,
    ) {
        const BITS: usize = u32::BITS as usize;
        let Members { mut flags, voted, thirds, wide } = members;
        let (voted, thirds) =
            (voted.chunks(THIRD_BITS as usize), in_registers(groups, methods, &thirds));
        let has_waves = |&id: &GroupId| groups.all[id].marker.need == Need::Waves;
        flags.sort_by_key(has_waves);
        let columns = BITS * voted.len() + flags.len() + thirds.len() + wide.len();
        let mut next = self
            .slots
            .add_planes(columns, BITS * voted.len() + flags.partition_point(|id| !has_waves(id)));
        let mut take = |columns: usize| {
            let rest = next.from_column(columns);
            std::mem::replace(&mut next, rest)
        };

        for ids in voted {
            let row = take(BITS);
            let register = self.add_register(Format::Bits, scope, row);
            self.for_lanes[register] = u32::BITS;
            for (&id, shift) in ids.iter().zip(0..) {
                let slot =
                    |third| row.first + facts.hardware.column_of_bit(shift + third * THIRD_BITS);
                self.assign(
                    groups,
                    &Counter::of_one(groups, id),
                    register,
                    shift,
                    &[0, 1, 2].map(slot),
                );
            }
        }
        for ids in flags.chunks(BITS) {
            let planes = take(ids.len());
            let register = self.add_register(Format::Bits, scope, planes);
            self.for_lanes[register] = ids.partition_point(|id| !has_waves(id)) as u32;
            for (column, &id) in ids.iter().enumerate() {
                let (bit, slots) = (
                    facts.hardware.bit_of_column(column as u32),
                    planes.from_column(column).slots(),
                );
                self.assign(
                    groups,
                    &Counter::of_one(groups, id),
                    register,
                    bit,
                    &slots[..if has_waves(&id) { 3 } else { 1 }],
                );
            }
        }
        for counters in thirds {
            let planes = take(1);
            let (register, slots) =
                (self.add_register(Format::Thirds, scope, planes), planes.slots());
            for (third, counter) in counters.iter().enumerate() {
                let is_field = counter.is_field(groups);
                self.for_lanes[register] += u32::from(is_field);
                let slots = if is_field { &slots[third..=third] } else { &slots };
                self.assign(groups, counter, register, third as u32 * THIRD_BITS, slots);
            }
        }
        for ((tally, family), ids) in wide {
            let scale = ids.iter().map(|&id| groups.all[id].times).fold(0, greatest_common_divisor);
            let planes = take(1);
            let register = self.add_register(Format::Wide, scope, planes);
            self.for_lanes[register] = u32::from(family == Family::Lanes);
            self.assign(
                groups,
                &Counter { tally, scale, groups: ids },
                register,
                0,
                &planes.slots(),
            );
        }
    }

    fn add_register(&mut self, format: Format, scope: Scope, planes: Planes) -> Register {
        self.homes.push((scope, planes));
        self.for_lanes.push(0);
        self.registers.push(format)
    }

    /// `slots` are the counter's three planes, or the one that has all its lanes.
    fn assign(
        &mut self,
        groups: &Groups,
        counter: &Counter,
        register: Register,
        bit: u32,
        slots: &[u32],
    ) {
        for &id in &counter.groups {
            self.targets[id] =
                Target { register, bit, times: groups.all[id].times / counter.scale };
        }
        for &Share { site, times, need } in &groups.tallies[counter.tally].shares {
            let is_negative = times < 0;
            let times = times.unsigned_abs() as u32 * counter.scale;
            let mut add = |slot, reading, measure| {
                self.slots.uses.push(SlotUse { slot, reading, site, measure });
            };
            if let (Need::Waves, &[full, slot, partial]) = (need, slots) {
                let [to_full, to_partial] = [full, partial].map(|it| it as i32 - slot as i32);
                add(slot, Reading::Waves { times, to_full, to_partial }, Measure::Lanes);
                continue;
            }
            let reading = if is_negative { Reading::Minus(times) } else { Reading::Times(times) };
            slots.iter().take(2).for_each(|&slot| add(slot, reading, Measure::Lanes));
            if need == Need::FullLanes {
                add(slots[0], reading, Measure::FullLanes);
            }
        }
    }
}

fn loop_scopes(
    facts: &Facts,
    groups: &Groups,
    methods: &Methods,
) -> IndexVec<LoopId, Option<LoopId>> {
    let mut thirds = index_vec![0_usize; facts.loops.all.len()];
    let mut seen = HashSet::new();
    for (group, method) in groups.all.iter().zip(&methods.of) {
        let size = match method {
            Method::Flag(_) | Method::VotedFlags | Method::Wide(_) => continue,
            _ if group.marker.need == Need::Lanes => 1,
            _ => 3,
        };
        if let Some(own) = facts.loop_of(group).filter(|_| seen.insert(group.tally)) {
            thirds[own] += size;
        }
    }
    scopes::choose(&facts.loops, thirds.into_iter().map(|it| it.div_ceil(3)).collect())
}
