//! Gives each tally its register, its bits and its slot.

use std::collections::BTreeMap;

use lanecount_cfg::{Loop, Loops};

use super::{Batch, Field, Flush, Guard, Packing, Placement, Register, Slot, Sum, Tally, scopes};

/// The most tallies in one field, which is how far a round can take it past its guard's limit.
const MOST_BYTE_SHARERS: usize = 16;
const MOST_HALF_SHARERS: usize = 256;
/// A loop with more fields packs them into bytes.
const MOST_HALVES: usize = 8;
/// Outside loops, this many tallies with one key are cheaper to flush as one number than as flags.
const FEWEST_SHARERS: usize = 3;
const BATCH_SLOTS: u32 = 32;

/// The fields of one loop's own nodes, each a list of the tallies that share it.
struct Group {
    packing: Packing,
    fields: Vec<Vec<usize>>,
}

impl Group {
    fn of_loop(current: &Loop, by_key: BTreeMap<usize, Vec<usize>>) -> Self {
        // A guard takes three instructions a round, and the optimiser can often replace a wide
        // counter with the trip count. So a few counters are cheaper wide.
        let most_wide = if current.children.is_empty() { 2 } else { 1 };
        if by_key.len() <= most_wide || !current.reducible {
            return Self { packing: Packing::Wide, fields: by_key.into_values().collect() };
        }
        let (packing, most_sharers) = if by_key.len() <= MOST_HALVES {
            (Packing::Halves, MOST_HALF_SHARERS)
        } else {
            (Packing::Bytes, MOST_BYTE_SHARERS)
        };
        let shared = by_key.values().flat_map(|tallies| tallies.chunks(most_sharers));
        Self { packing, fields: shared.map(<[usize]>::to_vec).collect() }
    }

    fn outside_loops(by_key: BTreeMap<usize, Vec<usize>>) -> [Self; 2] {
        let shared = by_key.values().flat_map(|tallies| tallies.chunks(MOST_HALF_SHARERS));
        let (numbers, flags): (Vec<_>, Vec<_>) = shared.partition(|it| it.len() >= FEWEST_SHARERS);
        let flags = flags.concat().into_iter().map(|tally| vec![tally]).collect();
        let numbers = numbers.into_iter().map(<[usize]>::to_vec).collect();
        [
            Self { packing: Packing::Flags, fields: flags },
            Self { packing: Packing::Halves, fields: numbers },
        ]
    }

    fn machine_registers(&self) -> usize {
        match self.packing {
            Packing::Wide => 2 * self.fields.len(),
            packing => self.fields.len().div_ceil(fields_per_register(packing)),
        }
    }
}

fn fields_per_register(packing: Packing) -> usize {
    match packing {
        Packing::Flags => 32,
        Packing::Bytes => 4,
        Packing::Halves => 2,
        Packing::Wide => 1,
    }
}

pub fn place(loops: &Loops, tallies: &[Tally]) -> Placement {
    let mut outside = BTreeMap::<usize, Vec<usize>>::new();
    let mut by_loop = vec![BTreeMap::<usize, Vec<usize>>::new(); loops.all.len()];
    for (index, tally) in tallies.iter().enumerate() {
        let by_key = loops.innermost[tally.node].map_or(&mut outside, |it| &mut by_loop[it]);
        by_key.entry(tally.key).or_default().push(index);
    }
    let outside = Group::outside_loops(outside);
    let groups: Vec<Group> =
        loops.all.iter().zip(by_loop).map(|(l, by_key)| Group::of_loop(l, by_key)).collect();
    let needed: Vec<usize> = groups.iter().map(Group::machine_registers).collect();
    let scope_of = scopes::choose(loops, &needed);

    let mut members = BTreeMap::from([(None, Vec::new())]);
    for (index, &scope) in scope_of.iter().enumerate() {
        members.entry(scope).or_default().push(index);
    }

    let mut placement =
        Placement { fields: vec![Field::default(); tallies.len()], ..Placement::default() };
    let mut flush_of = BTreeMap::new();
    for (scope, mut members) in members {
        let own = outside.iter().filter(|_| scope.is_none());
        let mut sums: Vec<Sum> = own.flat_map(|group| placement.allocate(group)).collect();
        members.sort_by_key(|&member| groups[member].packing == Packing::Wide);
        for member in members {
            let own = placement.allocate(&groups[member]);
            if groups[member].packing != Packing::Wide {
                let (node, flush) = (loops.all[member].header, placement.add_flush(&own));
                let is_solitary = groups[member].packing == Packing::Halves;
                placement.guards.push(Guard { node, is_solitary, flush });
            }
            sums.extend(own);
        }
        if !sums.is_empty() {
            let flush = placement.add_flush(&sums);
            flush_of.insert(scope, flush);
            let exits = scope.iter().flat_map(|&scope| &loops.all[scope].exits);
            placement.after_loops.extend(exits.map(|&exit| (exit, flush)));
        }
    }

    let enclosing = |node: usize| {
        let scopes = loops.around(node).map(Some).chain([None]);
        scopes.filter_map(|scope| flush_of.get(&scope).copied()).collect()
    };
    placement.on_leaving = (0..loops.innermost.len() - 1).map(enclosing).collect();
    placement
}

impl Placement {
    fn allocate(&mut self, group: &Group) -> Vec<Sum> {
        let packing = group.packing;
        let per_sum = packing.fields_per_sum();
        let field_bits = if packing == Packing::Bytes { 8 } else { 1 };
        let mut sums = Vec::new();
        for in_register in group.fields.chunks(fields_per_register(packing)) {
            let register = Register(self.registers.len());
            self.registers.push(packing);
            for (in_sum, position) in in_register.chunks(per_sum as usize).zip(0..) {
                let shift = position * field_bits;
                sums.push(Sum { register, packing, shift, slot: Slot(self.slots) });
                for (sharers, share) in in_sum.iter().zip(0..) {
                    let bit = shift + share * (32 / per_sum);
                    for &tally in sharers {
                        self.fields[tally] =
                            Field { register, bit, slot: Slot(self.slots + share) };
                    }
                }
                self.slots += per_sum;
            }
        }
        sums
    }

    fn add_flush(&mut self, sums: &[Sum]) -> usize {
        let mut flush = Flush::default();
        for &sum in sums {
            let end = sum.slot.0 + sum.packing.fields_per_sum();
            match flush.batches.last_mut() {
                Some(batch) if end - batch.sums[0].slot.0 <= BATCH_SLOTS => batch.sums.push(sum),
                _ => flush.batches.push(Batch { sums: vec![sum] }),
            }
            flush.registers.push(sum.register);
        }
        flush.registers.dedup();
        self.flushes.push(flush);
        self.flushes.len() - 1
    }
}
