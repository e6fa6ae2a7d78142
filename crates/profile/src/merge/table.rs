//! The general way to merge: look up each record by its name and hash.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use bstr::BString;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::arithmetic::{self, Outcome, Shape};
use super::{Input, Source, Warning};
use crate::values::most_frequent;
use crate::{Profile, Record, ValueKind};

/// Records of one function that differ in shape stay apart until [`Table::finish`]. There the
/// earliest input's shape wins, whichever thread came first.
#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// The hash of each entry's key, and the entry's position.
    index: HashTable<(u64, usize)>,
    hasher: DefaultHashBuilder,
    /// Related profiles list their functions in the same order, which saves most look-ups.
    likely_next: usize,
    /// All but the records.
    rest: Profile,
    saturated: BTreeSet<BString>,
}

struct Entry {
    record: Record,
    /// The profile in which the record was first seen, and its position there.
    origin: (Source, usize),
}

impl Table {
    /// `source` is the earliest of the profiles that went into `profile`.
    pub fn add(&mut self, mut profile: Profile, weight: u64, source: Source) {
        let records = std::mem::take(&mut profile.records);
        if self.entries.is_empty() {
            self.entries.reserve(records.len());
            self.index.reserve(records.len(), |&(hash, _)| hash);
        }
        for (position, mut record) in records.into_iter().enumerate() {
            if arithmetic::scale(&mut record, weight) == Outcome::Saturated {
                self.saturated.insert(record.name.clone());
            }
            self.add_entry(Entry { record, origin: (source, position) });
        }
        self.add_rest(profile, weight);
    }

    pub fn absorb(&mut self, mut other: Self) {
        other.entries.into_iter().for_each(|entry| self.add_entry(entry));
        self.add_rest(other.rest, 1);
        self.saturated.append(&mut other.saturated);
    }

    fn add_rest(&mut self, other: Profile, weight: u64) {
        self.rest.flags = self.rest.flags.with(other.flags);
        self.rest.binary_ids.extend(other.binary_ids);
        self.rest.vtable_names.extend(other.vtable_names);
        if !other.device.is_empty() {
            self.rest.device.add(&other.device, weight);
        }
    }

    fn add_entry(&mut self, new: Entry) {
        let position = self.position_for(&new.record);
        self.likely_next = position + 1;
        if let Some(entry) = self.entries.get_mut(position) {
            entry.origin = entry.origin.min(new.origin);
            add_record(&mut entry.record, new.record, &mut self.saturated);
        } else {
            self.entries.push(new);
        }
    }

    /// For a new key this is the end of `entries`, where the caller must put it.
    fn position_for(&mut self, new: &Record) -> usize {
        let shape = Shape::of(new);
        let matches =
            |Entry { record, .. }: &Entry| key(record) == key(new) && Shape::of(record) == shape;
        if self.entries.get(self.likely_next).is_some_and(matches) {
            return self.likely_next;
        }
        let hash = self.hasher.hash_one((key(new), shape.counters));
        let is_it =
            |&(other, position): &(u64, usize)| other == hash && matches(&self.entries[position]);
        let slot = self.index.entry(hash, is_it, |&(hash, _)| hash);
        slot.or_insert((hash, self.entries.len())).get().1
    }

    /// The sum, with its records sorted by name and hash.
    pub fn finish(self, inputs: &[Input], warnings: &mut Vec<Warning>) -> Profile {
        let Self { mut entries, rest, mut saturated, .. } = self;
        entries
            .sort_unstable_by(|a, b| (key(&a.record), a.origin).cmp(&(key(&b.record), b.origin)));
        entries.dedup_by(|later, first| {
            if key(&later.record) != key(&first.record) {
                return false;
            }
            let (path, function) = (inputs[later.origin.0.input].path.clone(), &later.record.name);
            let (wanted, found) = (Shape::of(&first.record), Shape::of(&later.record));
            if (found.counters, found.is_pseudo) == (wanted.counters, wanted.is_pseudo) {
                warnings.push(Warning::SitesDiffer { path, function: function.clone() });
                add_record(&mut first.record, std::mem::take(&mut later.record), &mut saturated);
            } else {
                warnings.push(Warning::CountersDiffer { path, function: function.clone() });
            }
            true
        });
        warnings.extend(saturated.into_iter().map(|function| Warning::Saturated { function }));

        let mut records: Vec<_> = entries.into_iter().map(|entry| entry.record).collect();
        for record in records.iter_mut().filter(|record| !record.values.is_empty()) {
            for kind in ValueKind::ALL {
                record.values.of_mut(kind).iter_mut().for_each(|site| *site = most_frequent(site));
            }
        }
        Profile { records, ..rest }
    }
}

fn key(record: &Record) -> (&[u8], u64) {
    (&record.name, record.hash)
}

fn add_record(sum: &mut Record, other: Record, saturated: &mut BTreeSet<BString>) {
    if arithmetic::add(sum, other) == Outcome::Saturated {
        saturated.insert(sum.name.clone());
    }
}
