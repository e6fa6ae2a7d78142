//! What building a unit has in common between the compilers.

use std::fmt::Debug;

use lanecount_profile::name_hash;

use crate::error::Failure;
use crate::job::Job;

/// Unique among a program's units, and the same when `given` is run again. `unit` tells the
/// command's own units apart.
pub fn unit_id(given: &Job, unit: impl Debug) -> u64 {
    let identity = format!("{:?} {:?} {unit:?}", std::env::current_dir().ok(), given.arguments);
    name_hash(identity.as_bytes())
}

/// Why a run through the compiler's steps has stopped.
pub enum Setback<Unit> {
    /// This unit may still build with less.
    Unit(Unit, Failure),
    Whole(Failure),
}

impl<Unit, F: Into<Failure>> From<F> for Setback<Unit> {
    fn from(failure: F) -> Self {
        Self::Whole(failure.into())
    }
}
