//! How often one place ran, and how much of it.

use std::iter::Sum;
use std::ops::AddAssign;

use lanecount_profile::device::Detail;

/// What is known about the runs of a line, a region or one side of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// Lanes on the device, executions on the host. At [`Detail::Hits`], 0 or 1.
    count: u64,
    detail: Detail,
    compiled: bool,
    /// It is not known to have run, but counts are missing.
    is_unknown: bool,
    /// Only an autotuner's trials ran it. Any other run takes their place.
    is_trial: bool,
    /// All zero below [`Detail::Waves`].
    waves: Waves,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waves {
    pub visits: u64,
    pub full: u64,
    /// The lanes that these visits had room for. Targets differ in their wave size.
    pub slots: u64,
    /// The idle slots that were already idle when the kernel started.
    pub lost_to_launch: u64,
    /// The idle slots that were already idle when the function was called.
    pub lost_to_caller: u64,
}

impl Tally {
    /// Source for which the compiler generated no code. Adding it changes nothing.
    pub const NEVER_COMPILED: Self = Self {
        count: 0,
        detail: Detail::Waves,
        compiled: false,
        is_unknown: false,
        is_trial: false,
        waves: Waves { visits: 0, full: 0, slots: 0, lost_to_launch: 0, lost_to_caller: 0 },
    };

    pub const UNKNOWN: Self = Self { compiled: true, is_unknown: true, ..Self::NEVER_COMPILED };

    pub fn of_lanes(count: u64) -> Self {
        Self { count, detail: Detail::Lanes, compiled: true, ..Self::NEVER_COMPILED }
    }

    pub fn of_hit(ran: bool) -> Self {
        Self { detail: Detail::Hits, ..Self::of_lanes(ran.into()) }
    }

    pub fn of_trial() -> Self {
        Self { is_trial: true, ..Self::of_hit(true) }
    }

    pub fn of_waves(count: u64, waves: Waves) -> Self {
        Self { detail: Detail::Waves, waves, ..Self::of_lanes(count) }
    }

    pub fn never_compiled(self) -> Self {
        Self { compiled: false, ..self }
    }

    pub fn ran(&self) -> bool {
        self.count > 0
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled
    }

    pub fn is_unknown(&self) -> bool {
        self.is_unknown
    }

    /// The count for formats that need a number: 1 where only "ran" is known.
    pub fn hits(&self) -> u64 {
        self.count
    }

    pub fn lanes(&self) -> Option<u64> {
        ((self.detail > Detail::Hits || !self.ran()) && !self.is_unknown).then_some(self.count)
    }

    pub fn waves(&self) -> Option<&Waves> {
        (self.detail == Detail::Waves && !self.is_unknown).then_some(&self.waves)
    }

    pub fn waves_mut(&mut self) -> Option<&mut Waves> {
        (self.detail == Detail::Waves).then_some(&mut self.waves)
    }

    /// How full the waves were, if any came.
    pub fn occupancy(&self) -> Option<Occupancy> {
        let waves = self.waves().filter(|waves| self.ran() && waves.visits > 0)?;
        // Counts that were collected during a kernel can be a little ahead of one another.
        let lanes = self.count.min(waves.slots);
        let lost = waves.slots - lanes;
        Some(Occupancy {
            lanes_per_wave: lanes as f64 / waves.visits as f64,
            wave_size: waves.slots as f64 / waves.visits as f64,
            full_share: (waves.full as f64 / waves.visits as f64).min(1.0),
            lost,
            lost_to_launch: waves.lost_to_launch,
            lost_to_caller: waves.lost_to_caller,
            lost_to_branches: lost
                .saturating_sub(waves.lost_to_launch)
                .saturating_sub(waves.lost_to_caller),
        })
    }
}

impl AddAssign for Tally {
    /// The sum is as detailed as the least detailed part that ran.
    fn add_assign(&mut self, other: Self) {
        if self.is_trial || other.is_trial {
            *self = std::cmp::max_by_key(*self, other, |it| (it.ran(), !it.is_trial));
            return;
        }
        let weight = |tally: &Self| (tally.ran(), tally.compiled);
        self.detail = match weight(self).cmp(&weight(&other)) {
            std::cmp::Ordering::Less => other.detail,
            std::cmp::Ordering::Equal => self.detail.min(other.detail),
            std::cmp::Ordering::Greater => self.detail,
        };
        self.compiled = self.compiled || other.compiled;
        self.count = self.count.saturating_add(other.count);
        self.is_unknown = (self.is_unknown || other.is_unknown) && !self.ran();
        let (ours, theirs) = (self.waves, other.waves);
        self.waves = Waves::default();
        match self.detail {
            Detail::Hits => self.count = self.count.min(1),
            Detail::Lanes => {}
            Detail::Waves => {
                self.waves = Waves {
                    visits: ours.visits.saturating_add(theirs.visits),
                    full: ours.full.saturating_add(theirs.full),
                    slots: ours.slots.saturating_add(theirs.slots),
                    lost_to_launch: ours.lost_to_launch.saturating_add(theirs.lost_to_launch),
                    lost_to_caller: ours.lost_to_caller.saturating_add(theirs.lost_to_caller),
                }
            }
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::NEVER_COMPILED;
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occupancy {
    pub lanes_per_wave: f64,
    /// The mean, if targets with different sizes were summed.
    pub wave_size: f64,
    pub full_share: f64,
    /// Lane-slots: for each visit of a wave, the lanes that were not active.
    pub lost: u64,
    pub lost_to_launch: u64,
    pub lost_to_caller: u64,
    pub lost_to_branches: u64,
}

impl Occupancy {
    /// The share of lane-slots that were in use, from 0 to 1.
    pub fn share(&self) -> f64 {
        self.lanes_per_wave / self.wave_size
    }
}

/// So many of so many lines, branches, regions or functions ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Ratio {
    pub covered: u64,
    pub total: u64,
}

impl Ratio {
    pub fn of(tallies: impl IntoIterator<Item = Tally>) -> Self {
        tallies.into_iter().map(|tally| Self { covered: tally.ran().into(), total: 1 }).sum()
    }

    /// Rounded down to a tenth, so that 100% means all.
    pub fn percent(&self) -> Option<f64> {
        (self.covered * 1000).checked_div(self.total).map(|tenths| tenths as f64 / 10.0)
    }
}

impl Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(ratios: I) -> Self {
        ratios.fold(Self::default(), |sum, ratio| Self {
            covered: sum.covered + ratio.covered,
            total: sum.total + ratio.total,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_wave(lanes: u64, size: u64) -> Tally {
        Tally::of_waves(lanes, Waves { visits: 1, slots: size, ..Waves::default() })
    }

    #[test]
    fn a_sum_claims_no_more_than_its_parts_measured() {
        let with_lanes: Tally = [one_wave(8, 32), Tally::of_lanes(5)].into_iter().sum();
        assert_eq!((with_lanes.lanes(), with_lanes.waves()), (Some(13), None));
        let with_hit: Tally = [one_wave(8, 32), Tally::of_hit(true)].into_iter().sum();
        assert_eq!((with_hit.lanes(), with_hit.hits()), (None, 1));
    }

    #[test]
    fn a_part_that_never_ran_takes_no_detail_away() {
        let sum: Tally = [Tally::of_hit(false), one_wave(8, 32)].into_iter().sum();
        assert_eq!(sum, one_wave(8, 32));
    }

    #[test]
    fn each_target_loses_slots_by_its_own_wave_size() {
        let sum: Tally = [one_wave(8, 32), one_wave(8, 64)].into_iter().sum();
        assert_eq!(sum.occupancy().unwrap().lost, 24 + 56);
    }

    #[test]
    fn nearly_all_is_not_100_percent() {
        assert_eq!(Ratio { covered: 99_999, total: 100_000 }.percent(), Some(99.9));
    }
}
