//! The counts of the tests that have ended since a process last wrote its profile.
//!
//! The process appends to the journal, and removes it before it writes the profile. So one that is
//! left holds counts that no profile has, and `run` makes a profile of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::device::{History, PackedMap, SiteCounts, SparseCounts, Test, Unit};
use crate::{Flags, Profile};

/// Starts a journal's name. Readers of profiles pass over such names.
pub const PREFIX: &str = ".lanecount-journal-";
/// Raised with any change, since a program and `run` may be of different releases.
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// Comes before the unit's first counts.
    Unit {
        key: u64,
        version_word: u64,
        sites: u32,
        map: PackedMap,
        history: History,
    },
    Counts {
        key: u64,
        test: Test,
        counts: SparseCounts,
    },
}

impl Entry {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(VERSION, self)).expect("every entry has an encoding")
    }
}

/// A profile for each version word. A process may have died in the middle of its last entry.
pub fn recover(mut journal: &[u8]) -> BTreeMap<u64, Profile> {
    let mut units = BTreeMap::new();
    while let Ok(((VERSION, entry), rest)) = postcard::take_from_bytes::<(u8, Entry)>(journal) {
        journal = rest;
        match entry {
            Entry::Unit { key, version_word, sites, map, history } => {
                let unit = Unit { history, ..Unit::new(map, SiteCounts::default()) };
                units.insert(key, (version_word, sites, unit));
            }
            Entry::Counts { key, test, counts } => {
                let Some((_, sites, unit)) = units.get_mut(&key) else { continue };
                counts.add_to(&mut unit.counts, *sites as usize);
                unit.tests.entry(test).or_default().add(&counts, 1);
            }
        }
    }
    let mut profiles = BTreeMap::new();
    for (word, _, unit) in units.into_values() {
        let new = || Profile { flags: Flags::from_version_word(word), ..Profile::default() };
        profiles.entry(word).or_insert_with(new).device.units.push(unit);
    }
    profiles
}
