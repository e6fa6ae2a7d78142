//! Lets the groups of a tally share a counter, as far as its field has room for them.

use std::collections::HashMap;

use super::groups::{GroupId, Groups, TallyId, greatest_common_divisor};
use super::methods::{Method, Methods, has_trips};
use crate::{MANY_TRIPS, Need, THIRD_BITS};

/// What may be added to a field between two guards, each of which leaves it under half full.
const MOST_GROWTH: u32 = 1 << (THIRD_BITS - 1);
/// Copies that add more at once get a counter of their own, which fills less soon.
const MOST_TIMES: u32 = 16;

/// Groups that add to the same bits, each of which stands for `scale` of the tally.
pub struct Counter {
    pub tally: TallyId,
    pub scale: u32,
    pub groups: Vec<GroupId>,
}

impl Counter {
    pub fn is_field(&self, groups: &Groups) -> bool {
        groups.tallies[self.tally].need == Need::Lanes
    }

    pub fn of_one(groups: &Groups, id: GroupId) -> Self {
        Self { tally: groups.all[id].tally, scale: groups.all[id].times, groups: vec![id] }
    }

    /// As few as hold these groups, in the order of their first.
    fn sharing(groups: &Groups, methods: &Methods, ids: &[GroupId]) -> Vec<Self> {
        let mut of_tally = HashMap::<TallyId, u32>::new();
        for group in ids.iter().map(|&id| &groups.all[id]) {
            let common = of_tally.entry(group.tally).or_default();
            *common = greatest_common_divisor(*common, group.times);
        }
        let mut counters: Vec<Self> = Vec::new();
        let mut latest = HashMap::new();
        for &id in ids {
            let group = &groups.all[id];
            let is_unscaled = has_trips(group) || matches!(methods.of[id], Method::Packed(_));
            let scale = Some(of_tally[&group.tally])
                .filter(|common| !is_unscaled && group.times / common <= MOST_TIMES)
                .unwrap_or(group.times);
            // A word's bits are all added at once, to the counter of its first.
            let (growth, word) = match methods.of[id] {
                Method::Packed(word) if methods.packs[word].groups[0] != id => (0, Some(word)),
                Method::Packed(word) => (methods.packs[word].groups.len() as u32, None),
                Method::Looped(_) => (MANY_TRIPS, None),
                _ if has_trips(group) => (MANY_TRIPS, None),
                _ => (group.times / scale, None),
            };
            if let Some(first) = word.map(|word| methods.packs[word].groups[0]) {
                let holder = counters.iter_mut().rfind(|it| it.groups.contains(&first));
                holder.expect("the first came before").groups.push(id);
                continue;
            }
            let key = (group.tally, scale);
            let (index, grown) = latest.entry(key).or_insert((usize::MAX, MOST_GROWTH));
            if *grown + growth > MOST_GROWTH {
                (*index, *grown) = (counters.len(), 0);
                counters.push(Self { tally: group.tally, scale, groups: Vec::new() });
            }
            *grown += growth;
            counters[*index].groups.push(id);
        }
        counters
    }
}

/// The counters of each register: one that is weighted, or up to three fields.
pub fn in_registers(groups: &Groups, methods: &Methods, ids: &[GroupId]) -> Vec<Vec<Counter>> {
    let mut registers: Vec<Vec<Counter>> = Vec::new();
    let mut with_room: Option<usize> = None;
    for counter in Counter::sharing(groups, methods, ids) {
        match with_room.filter(|&it| counter.is_field(groups) && registers[it].len() < 3) {
            Some(index) => registers[index].push(counter),
            None => {
                with_room = counter.is_field(groups).then_some(registers.len()).or(with_room);
                registers.push(vec![counter]);
            }
        }
    }
    registers
}
