//! The counters in one place.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::by_symbol::reach;
use crate::gpu::{Error, Result, Session};
use crate::marks::Boards;
use crate::reading::{Located, Reading, UNITS, descriptors_in};
use crate::source::{Afterwards, Launch, Source};
use crate::stock;
use crate::units::Units;

#[derive(Default)]
pub struct Resident {
    /// Each with the number of registrations that came before it.
    pub launches: BTreeSet<(Launch, usize)>,
    /// With the last reading of each.
    pub sources: BTreeMap<Source, Vec<Reading>>,
    pub launched_since_read: bool,
    /// Code that the program loaded has turned out to have no counters.
    pub has_uncounted: bool,
    /// The sources that have yet to be told where to write their marks.
    pub unattached: Vec<Source>,
}

fn locate_own(session: &dyn Session, source: Source, units: &Units) -> Result<Vec<Located>> {
    let list = match source {
        Source::Linked { shadow } => return locate_linked(session, shadow, units),
        Source::Module { handle } => session.module_variable(handle, UNITS),
        Source::Library { handle } => session.library_variable(handle, UNITS),
        Source::Stock { .. } => Ok(None),
    };
    let list = if list.as_ref().is_err_and(Error::means_no_code) { None } else { list? };
    descriptors_in(session, list)?.into_iter().map(|it| Located::at(session, it, &[])).collect()
}

/// Nothing if the unit was built for other GPUs.
fn locate_linked(session: &dyn Session, shadow: usize, units: &Units) -> Result<Vec<Located>> {
    let architecture = session.as_hip().and_then(|hip| hip.architecture().ok());
    if architecture.is_some_and(|(name, _)| units.lacks_code(shadow, &name)) {
        return Ok(Vec::new());
    }
    match session.variable(shadow) {
        Err(error) if error.means_no_code() => Ok(Vec::new()),
        found => {
            Ok(vec![Located { shadow, ..Located::at(session, found?, units.manifests(shadow))? }])
        }
    }
}

fn locate(session: &dyn Session, source: Source, units: &Units) -> Result<Vec<Located>> {
    let mut located = locate_own(session, source, units)?;
    match source {
        Source::Linked { .. } | Source::Library { .. } => {}
        Source::Module { handle } => {
            let find = |name| session.module_variable(handle, name).ok()?;
            if let Some(table) = find(stock::TABLE).filter(|_| session.architecture().is_ok()) {
                let is_exact = find(stock::EXACT).is_some();
                located.extend(stock::locate(
                    session,
                    table,
                    units.module_symbols.get(&handle),
                    &located,
                    is_exact,
                )?);
            }
        }
        Source::Stock { image } => {
            let own = units.shadows_in(image).map(|shadow| {
                Located::at(session, session.variable(shadow)?, units.manifests(shadow))
            });
            let own = own.collect::<Result<Vec<_>>>()?;
            if let Some((image, table)) = units.image_of(source).and_then(|i| Some((i, i.table()?)))
            {
                let (table, is_exact) = (session.variable(table)?, image.defines(stock::EXACT));
                located.extend(stock::locate(session, table, image.symbols(), &own, is_exact)?);
            }
        }
    }
    Ok(located)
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
            let (located, careful) =
                reach(session, source, units, |s| locate_own(s, source, units))?;
            let session = careful.as_ref().map_or(session, |careful| careful);
            located.iter().try_for_each(|unit| boards.attach(session, unit))?;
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
        let (mut waited, mut buffer) = (None, Vec::new());
        let mut read = |source: Source| -> Result<()> {
            let (located, careful) = reach(session, source, units, |s| locate(s, source, units))?;
            let session = careful.as_ref().map_or(session, |careful| careful);
            self.has_uncounted |= located.is_empty() && source.handle().is_some();
            if !located.is_empty() {
                waited.get_or_insert_with(|| session.wait(patience));
            }
            let readings =
                located.into_iter().map(|unit| Reading::take(session, unit, &mut buffer));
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
