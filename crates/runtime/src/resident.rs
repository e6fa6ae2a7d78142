//! The counters in one place.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::collector::{Afterwards, Launch, Source};
use crate::gpu::{Result, Session};
use crate::marks::Boards;
use crate::reading::{Located, Reading, descriptors_in};
use crate::units::Units;

#[derive(Default)]
pub struct Resident {
    pub launches: BTreeSet<Launch>,
    /// With the last reading of each.
    pub sources: BTreeMap<Source, Vec<Reading>>,
    pub launched_since_read: bool,
    /// The sources that have yet to be told where to write their marks.
    pub unattached: Vec<Source>,
}

fn locate(session: &dyn Session, source: Source, units: &Units) -> Result<Vec<Located>> {
    let (descriptors, known) = match source {
        Source::Linked { shadow } => (vec![session.variable(shadow)?], units.manifests(shadow)),
        Source::Module { handle } => (descriptors_in(session, handle)?, &[][..]),
    };
    descriptors.into_iter().map(|descriptor| Located::at(session, descriptor, known)).collect()
}

impl Resident {
    pub fn add(&mut self, source: Source, units: &Units) {
        self.sources.entry(source).or_insert_with(|| {
            self.unattached.extend(units.may_have_marks(source).then_some(source));
            Vec::new()
        });
    }

    pub fn attach(
        &mut self,
        session: &dyn Session,
        units: &Units,
        boards: &mut Boards,
    ) -> Result<()> {
        for source in std::mem::take(&mut self.unattached) {
            locate(session, source, units)?
                .iter()
                .try_for_each(|unit| boards.attach(session, unit))?;
        }
        Ok(())
    }

    /// A failure in one source leaves its last reading, and does not stop the others.
    pub fn read(
        &mut self,
        session: &dyn Session,
        sources: &[Source],
        units: &Units,
        (afterwards, patience): (Afterwards, Duration),
    ) -> Result<()> {
        let mut waited = None;
        let mut read = |source: Source| -> Result<()> {
            let located = locate(session, source, units)?;
            if !located.is_empty() {
                waited.get_or_insert_with(|| session.wait(patience));
            }
            let readings = located.into_iter().map(|unit| Reading::take(session, unit));
            let readings = readings.collect::<Result<Vec<_>>>()?;
            let readings = self.sources.entry(source).insert_entry(readings).into_mut();
            let mut to_clear = readings.iter().filter(|_| afterwards != Afterwards::Stays);
            to_clear.try_for_each(|reading| reading.unit.clear(session))
        };
        let outcome = sources.iter().map(|&source| read(source)).fold(Ok(()), Result::and);
        waited.unwrap_or(Ok(())).and(outcome)
    }

    pub fn release(&mut self, sources: &[Source], afterwards: Afterwards) -> Vec<Reading> {
        let mut readings = Vec::new();
        for source in sources {
            readings.append(self.sources.entry(*source).or_default());
            if afterwards == Afterwards::Goes {
                self.sources.remove(source);
                self.unattached.retain(|other| other != source);
                self.launches.clear();
            }
        }
        readings
    }
}
