//! Device counts, which bring their own source maps.

use lanecount_profile::device::{DeviceCounts, MapError, Mode, SourceMap, Unit};
use rayon::prelude::*;

use crate::count::{BadMap, Contribution, Counters, UnitCounter};
use crate::model::{Notes, Side};

#[derive(Debug, thiserror::Error)]
pub enum UnitError {
    #[error(transparent)]
    Packing(#[from] MapError),
    #[error(transparent)]
    Map(#[from] BadMap),
}

pub fn count(
    device: &DeviceCounts,
    flat: bool,
    notes: &mut Notes,
) -> Result<Vec<Contribution>, UnitError> {
    notes.missing.extend(device.missing.iter().cloned());
    let units: Vec<_> =
        device.units.par_iter().map(|unit| count_unit(unit, flat)).collect::<Result<_, _>>()?;
    let mut all = Vec::new();
    for (map, contributions) in units {
        notes.targets.insert(map.target);
        notes.sample_bits = notes.sample_bits.max(map.sample_bits);
        notes.optimised |= map.mode == Mode::Profile;
        notes.not_measured.extend(map.not_measured);
        all.extend(contributions);
    }
    Ok(all)
}

/// Returns the unit's map without its functions, and their counts.
fn count_unit(unit: &Unit, flat: bool) -> Result<(SourceMap, Vec<Contribution>), UnitError> {
    let mut map = unit.map.unpack()?;
    let counters = Counters {
        lanes: &unit.counts.lanes,
        waves: &unit.counts.waves,
        full_waves: &unit.counts.full_waves,
        wave_size: map.wave_size,
    };
    let mut counter =
        UnitCounter::new(map.files.len(), &map.target, map.mode == Mode::Profile, flat);
    for function in std::mem::take(&mut map.functions) {
        counter.add(&function, counters)?;
    }
    let contributions = counter.finish(&map.files, Side::Device);
    Ok((map, contributions))
}
