//! Where lanes go idle, and why.

use std::ops::{Add, AddAssign, Sub};

use lanecount_profile::device::Position;

use super::{Occupancy, Tally, coalesce};

/// A place where lanes go idle.
#[derive(Clone, Debug)]
pub struct DivergenceSite {
    pub line: u32,
    pub cause: Cause,
    /// What this site costs the lines that run under it, and the functions they call.
    pub lost: Loss,
    /// Of the arm that loses most, or of the function's entry.
    pub tally: Tally,
    /// The chain of calls in which it loses most, and how much that is.
    pub through: Vec<String>,
    pub through_lost: Loss,
}

/// Ordered by the first figure, which is 0 in a report without weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    /// Each instruction of a wave counts by the share of its lanes that were idle.
    pub instructions: u64,
    /// Each run of a line counts by its idle lanes.
    pub slots: u64,
}

impl Loss {
    pub fn of_slots(slots: u64) -> Self {
        Self { instructions: 0, slots }
    }

    /// `share` is from 0 to 1.
    pub fn part(self, share: f64) -> Self {
        let part = |whole: u64| ((whole as f64 * share).round() as u64).min(whole);
        Self { instructions: part(self.instructions), slots: part(self.slots) }
    }
}

impl AddAssign for Loss {
    fn add_assign(&mut self, other: Self) {
        self.instructions = self.instructions.saturating_add(other.instructions);
        self.slots = self.slots.saturating_add(other.slots);
    }
}

impl Sub for Loss {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            instructions: self.instructions.saturating_sub(other.instructions),
            slots: self.slots.saturating_sub(other.slots),
        }
    }
}

impl DivergenceSite {
    pub fn new(line: u32, cause: Cause, lost: Loss, tally: Tally) -> Self {
        Self { line, cause, lost, tally, through: Vec::new(), through_lost: Loss::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// A kernel's workgroups are no multiple of the wave size.
    Launch,
    /// A function is entered with lanes already idle, by calls that are not known.
    Caller,
    Branch,
}

/// Code that runs with one tally, such as an arm or a line.
#[derive(Clone, Debug)]
pub struct Scope {
    pub start: Position,
    pub end: Position,
    pub tally: Tally,
    pub idle: Vec<Idle>,
}

/// The idle slots that a site in the same file causes in a scope.
#[derive(Clone, Copy, Debug)]
pub struct Idle {
    pub line: u32,
    pub cause: Cause,
    pub slots: f64,
}

/// Each scope then follows those around it.
pub fn consolidate_scopes(scopes: &mut Vec<Scope>) {
    coalesce(
        scopes,
        |it| (it.start, std::cmp::Reverse(it.end)),
        |sum, next| {
            sum.tally += next.tally;
            sum.idle.append(&mut next.idle);
        },
    );
    for scope in scopes {
        coalesce(&mut scope.idle, |it| (it.line, it.cause), |sum, next| sum.slots += next.slots);
    }
}

/// Lanes and lane-slots, summed over lines. It is an estimate where it is a share of a callee's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub lanes: f64,
    pub slots: f64,
}

impl Work {
    pub fn of(tally: Tally) -> Self {
        let slots = tally.occupancy().and(tally.waves()).map_or(0, |waves| waves.slots);
        Self { lanes: tally.hits().min(slots) as f64, slots: slots as f64 }
    }

    /// `own` with so much more.
    pub fn added_to(self, own: Tally) -> Option<Occupancy> {
        let (occupancy, sum) = (own.occupancy()?, self + Self::of(own));
        let lanes_per_wave = occupancy.wave_size * (sum.lanes / sum.slots).min(1.0);
        Some(Occupancy {
            lanes_per_wave,
            lost: (sum.slots - sum.lanes).round() as u64,
            ..occupancy
        })
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lanes: self.lanes + other.lanes, slots: self.slots + other.slots }
    }
}
