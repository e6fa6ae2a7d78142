//! The lanes of every block, by which one way of counting is compared with another.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::SourceMap;
use lanecount_profile::{Profile, find_profiles};

use crate::Error;
use crate::count::{self, Counters};

/// A JSON object from each function's `NAME/HASH` to the lanes of its blocks or regions.
pub fn block_lanes(folder: &Path) -> Result<String, Error> {
    let mut sums = BTreeMap::<String, Vec<u64>>::new();
    for path in find_profiles(folder).map_err(|error| Error::file(folder, error))? {
        let profile = Profile::read(&path).map_err(|error| Error::Unreadable(error.to_string()))?;
        for unit in profile.device.units {
            let map = unit.map.unpack().map_err(|error| Error::file(&path, error))?;
            let counters = Counters { lanes: &unit.counts.lanes, ..Counters::default() };
            for function in map.functions.iter().filter(|_| map.target != SourceMap::HOST) {
                let lanes = count::lanes_of(function, counters);
                let lanes = lanes.map_err(|error| Error::file(&path, error))?;
                let sum =
                    sums.entry(format!("{}/{:016x}", function.name, function.hash)).or_default();
                sum.resize(lanes.len(), 0);
                sum.iter_mut().zip(lanes).for_each(|(sum, lanes)| *sum = sum.saturating_add(lanes));
            }
        }
    }
    Ok(serde_json::json!(sums).to_string())
}
