//! Chooses the cheapest way to count each group that is exact for it.
//!
//! Assumes that lanes reconverge as `Facts` says. The method changes a count's cost, never its value.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use lanecount_cfg::{IndexVec, LoopId, Node, index_vec};

use super::facts::{Facts, Family};
use super::groups::{Group, GroupId, Groups, TallyId};
use crate::{Amount, Need};

/// Each takes two registers to the function's end.
const MOST_WIDE: usize = 4;
/// A wide count takes one instruction more than another, and a guard three for all of a loop's.
const MOST_WIDE_IN_LOOP: usize = 3;
/// The same holds for each unrolled copy of one, unless that saves a vote.
const MOST_CARRIES: usize = 4;
/// Each costs two instructions in an iteration, and more at the loop's end.
const MOST_LOOPED: usize = 2;
/// A loop whose own counters would take more registers flushes flags in each iteration.
const MOST_REGISTERS_IN_LOOP: usize = 16;
/// From this many copies of a site on, a word of their bits is cheaper than a vote for each.
const FEWEST_TO_SAVE_VOTES: usize = 4;
/// The same, where each copy could be a flag.
const FEWEST_TO_SAVE_FLAGS: usize = 8;
const MOST_COLLECTORS_TRIED: usize = 8;
/// Outside loops, up to this many votes go to registers of their own, which flush faster.
const MOST_WEIGHTED_ONCE: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// One bit, for a visit that is made once at most before the flush. That comes at the given
    /// node of its loop, or else at the function's end.
    Flag(Option<Node>),
    /// A vote, kept in three bits.
    VotedFlags,
    Wide(Family),
    /// A third of a register, for lanes alone.
    Field,
    /// A register to which each visit adds its weight.
    Weighted,
    /// A wide count of one run of a loop, which is added to such a register or to a field at the
    /// loop's end. Says whether the loop keeps its lanes.
    Looped(bool),
    /// A bit in a word that is later added to such a register.
    Packed(usize),
}

/// The copies of a site that share a word, which is added at `collector`.
pub struct Pack {
    pub groups: Vec<GroupId>,
    pub collector: Node,
}

pub struct Methods {
    pub of: IndexVec<GroupId, Method>,
    pub packs: Vec<Pack>,
}

struct Chooser<'a> {
    facts: &'a Facts<'a>,
    groups: &'a mut IndexVec<GroupId, Group>,
    chosen: IndexVec<GroupId, Option<Method>>,
    wide: BTreeSet<(TallyId, Family)>,
    packs: Vec<Pack>,
}

impl Methods {
    pub fn choose(facts: &Facts, groups: &mut Groups) -> Self {
        let groups = &mut groups.all;
        let mut by_loop = BTreeMap::<Option<LoopId>, Vec<GroupId>>::new();
        for (id, group) in groups.iter_enumerated() {
            by_loop.entry(facts.loop_of(group)).or_default().push(id);
        }
        let outside = by_loop.remove(&None).unwrap_or_default();
        let mut in_loops: Vec<Vec<GroupId>> = by_loop.into_values().collect();
        in_loops.sort_by_key(|own| Reverse(facts.loops.around(groups[own[0]].bound).count()));

        let chosen = index_vec![None; groups.len()];
        let mut chooser =
            Chooser { facts, groups, chosen, wide: BTreeSet::new(), packs: Vec::new() };
        in_loops.iter().for_each(|own| chooser.widen(own));
        for own in &in_loops {
            chooser.count_runs(own);
            chooser.spare_votes(own);
            chooser.spare_guard(own);
            chooser.pack(own, |_| FEWEST_TO_SAVE_VOTES);
            chooser.flag_if_crowded(own);
        }
        chooser.choose_outside_loops(&outside);

        let in_thirds = |group: &Group| match (group.marker.need, group.marker.amount) {
            (Need::Lanes, Amount::Constant(_) | Amount::When(..)) => Method::Field,
            _ => Method::Weighted,
        };
        let or_thirds = |(chosen, group): (&Option<_>, _)| chosen.unwrap_or(in_thirds(group));
        Self {
            of: chooser.chosen.iter().zip(&*chooser.groups).map(or_thirds).collect(),
            packs: chooser.packs,
        }
    }
}

impl Chooser<'_> {
    fn open(&self, ids: &[GroupId]) -> Vec<GroupId> {
        ids.iter().copied().filter(|&id| self.chosen[id].is_none()).collect()
    }

    /// Makes all of them wide, or none.
    fn widen(&mut self, ids: &[GroupId]) {
        let counter =
            |&id: &GroupId| Some((self.groups[id].tally, self.facts.family(&self.groups[id])?));
        let Some(counters) = ids.iter().map(counter).collect::<Option<Vec<_>>>() else { return };
        let distinct: BTreeSet<_> = counters.iter().copied().collect();
        let carries = counters.iter().filter(|&&(_, family)| family == Family::Lanes).count();
        if distinct.len() <= MOST_WIDE_IN_LOOP
            && carries <= MOST_CARRIES
            && self.wide.union(&distinct).count() <= MOST_WIDE
        {
            self.wide.extend(distinct);
            for (&id, (_, family)) in ids.iter().zip(counters) {
                self.chosen[id] = Some(Method::Wide(family));
            }
        }
    }

    /// Keeps votes and guards out of an innermost loop in which all goes on in every iteration.
    fn count_runs(&mut self, own: &[GroupId]) {
        let facts = self.facts;
        let suits = |&id: &GroupId| {
            let Group { marker, .. } = &self.groups[id];
            let is_nested = matches!(marker.amount, Amount::Constant(_))
                && facts.loops.is_in_every_iteration(marker.node, &facts.dominance);
            self.chosen[id].is_none()
                && self.groups[id].bound == marker.node
                && !has_trips(&self.groups[id])
                && (is_nested || marker.need == Need::Lanes)
        };
        let id = facts.loop_of(&self.groups[own[0]]).expect("they are in one");
        let is_simple = facts.loops.all[id].children.is_empty()
            && own.len() <= MOST_LOOPED
            && own.iter().all(suits);
        let Some(end) = is_simple.then(|| facts.end_of(id)).flatten() else { return };
        for &group in own {
            let is_even =
                facts.anchor(&self.groups[group]).is_some_and(|it| !facts.loops.holds(id, it));
            self.chosen[group] = Some(Method::Looped(is_even));
            self.groups[group].bound = end;
        }
    }

    /// In an innermost loop that loses lanes, one wide count can take the place of a vote.
    fn spare_votes(&mut self, own: &[GroupId]) {
        let Some(id) = self.facts.loop_of(&self.groups[own[0]]) else { return };
        let mut by_anchor = BTreeMap::<Node, Vec<GroupId>>::new();
        for group in
            self.open(own).into_iter().filter(|&it| self.groups[it].marker.need != Need::Lanes)
        {
            let anchor = self.facts.anchor(&self.groups[group]);
            if let Some(anchor) = anchor.filter(|&it| self.facts.loops.holds(id, it)) {
                by_anchor.entry(anchor).or_default().push(group);
            }
        }
        if self.facts.loops.all[id].children.is_empty() {
            by_anchor.values().filter(|users| users.len() == 1).for_each(|users| self.widen(users));
        }
    }

    /// If only one arm needs a guard, that goes into the arm.
    fn spare_guard(&mut self, own: &[GroupId]) {
        let (arms, others): (Vec<_>, Vec<_>) =
            self.open(own).into_iter().partition(|&id| self.facts.is_skipped(&self.groups[id]));
        if arms.len() == 1 {
            self.widen(&others);
        }
    }

    fn pack(&mut self, own: &[GroupId], fewest: impl Fn(&Group) -> usize) {
        let facts = self.facts;
        let mut copies = BTreeMap::<(TallyId, u32), Vec<GroupId>>::new();
        for id in self.open(own).into_iter().filter(|_| facts.hardware.has_redux()) {
            let group = &self.groups[id];
            let has_own_vote = facts.anchor(group).is_none_or(|it| it == group.marker.node);
            let is_worth_it = has_own_vote || facts.loop_of(group).is_none();
            if group.marker.need == Need::Waves && !has_trips(group) && is_worth_it {
                copies.entry((group.tally, group.times)).or_default().push(id);
            }
        }
        let words = copies.values().flat_map(|all| all.chunks(u32::BITS as usize));
        for word in words.filter(|word| word.len() >= fewest(&self.groups[word[0]])) {
            let collectors = |id: GroupId| facts.collectors(self.groups[id].marker.node);
            let is_common =
                |&node: &Node| word.iter().all(|&id| collectors(id).any(|it| it == node));
            let mut nearest = collectors(word[word.len() - 1]).take(MOST_COLLECTORS_TRIED);
            if let Some(collector) = nearest.find(is_common) {
                word.iter()
                    .for_each(|&id| self.chosen[id] = Some(Method::Packed(self.packs.len())));
                self.packs.push(Pack { groups: word.into(), collector });
            }
        }
    }

    fn flag_if_crowded(&mut self, own: &[GroupId]) {
        let open = self.open(own);
        let tallies: HashSet<_> =
            open.iter().map(|&id| (self.groups[id].tally, self.groups[id].marker.need)).collect();
        let thirds: usize =
            tallies.iter().map(|&(_, it)| if it == Need::Lanes { 1 } else { 3 }).sum();
        if thirds <= 3 * MOST_REGISTERS_IN_LOOP {
            return;
        }
        for id in open {
            let group = &self.groups[id];
            if group.marker.need != Need::FullLanes
                && !has_trips(group)
                && group.bound == group.marker.node
            {
                let farthest = self.facts.collectors(group.marker.node).last();
                self.chosen[id] = farthest.map(|collector| Method::Flag(Some(collector)));
            }
        }
    }

    fn choose_outside_loops(&mut self, outside: &[GroupId]) {
        for &id in outside {
            if has_trips(&self.groups[id]) {
                self.widen(&[id]);
            }
        }
        let facts = self.facts;
        self.pack(outside, |group| match facts.ends_together(group) {
            true => FEWEST_TO_SAVE_FLAGS,
            false => FEWEST_TO_SAVE_VOTES,
        });

        let groups = &*self.groups;
        let mut copies = BTreeMap::<TallyId, usize>::new();
        outside.iter().for_each(|&id| *copies.entry(groups[id].tally).or_default() += 1);
        let mut voted = Vec::new();
        for id in self.open(outside).into_iter().filter(|&id| !has_trips(&groups[id])) {
            match groups[id].marker.need {
                Need::Lanes if copies[&groups[id].tally] >= FEWEST_TO_SAVE_FLAGS => {}
                Need::Lanes => self.chosen[id] = Some(Method::Flag(None)),
                Need::Waves if facts.ends_together(&groups[id]) => {
                    self.chosen[id] = Some(Method::Flag(None));
                }
                Need::Waves | Need::FullLanes => voted.push(id),
            }
        }
        let tallies: HashSet<TallyId> = voted.iter().map(|&id| groups[id].tally).collect();
        if tallies.len() > MOST_WEIGHTED_ONCE {
            voted.into_iter().for_each(|id| self.chosen[id] = Some(Method::VotedFlags));
        }
    }
}

pub fn has_trips(group: &Group) -> bool {
    matches!(group.marker.amount, Amount::Trips(_))
}
