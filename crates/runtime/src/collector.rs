//! Knows where counters have been running, and keeps what was read from there.
//!
//! Counters on the device only grow, so a collect replaces the last reading and can be repeated at
//! any time. When their memory is about to go, the last reading is retired and stays as it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::gpu::{Error, Place, Result, Session, Vendor};
use crate::messages;
use crate::reading::{Reading, descriptors_in};
use crate::units::Units;

/// Where units are found: by a registered descriptor, or in a module that the program loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Linked { shadow: usize },
    Module { handle: usize },
}

/// What a launch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub enum Launch {
    /// The kernel that the host knows by this address, or a handle of the vendor's.
    Kernel(usize),
    /// Any linked kernel, as a graph may.
    Anything,
    /// Only a kernel of a module.
    FromModule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Afterwards {
    /// The counters stay.
    Stays,
    /// They may go, and may be used further.
    MayGo,
    /// They go. Should the memory outlive a reset after all, it is zero by then.
    Goes,
}

#[derive(Default)]
struct Resident {
    launches: BTreeSet<Launch>,
    sources: BTreeMap<Source, Vec<Reading>>,
    launched_since_read: bool,
}

/// What is known so far.
#[derive(Default)]
pub struct Findings {
    /// By manifest, so that a module that is loaded again and again takes its room once.
    retired: BTreeMap<u64, Reading>,
    /// The linked units that may have run.
    pub ran: BTreeSet<usize>,
    pub missing: BTreeSet<String>,
}

pub struct Collector {
    pub units: Units,
    pub findings: Findings,
    residents: BTreeMap<Place, Resident>,
    open: fn(Place) -> Result<Box<dyn Session>>,
}

impl Collector {
    pub fn new(units: Units, open: fn(Place) -> Result<Box<dyn Session>>) -> Self {
        Self { units, findings: Findings::default(), residents: BTreeMap::new(), open }
    }

    /// Returns whether the runtime's other copies should hear of this launch too.
    pub fn launched(&mut self, place: Place, launch: Launch) -> bool {
        let resident = self.residents.entry(place).or_default();
        resident.launched_since_read = true;
        if !resident.launches.insert(launch) {
            return false;
        }
        let (shadows, is_ours) = match launch {
            Launch::Kernel(kernel) => match self.units.shadows_beside(kernel) {
                Some(shadows) => (shadows, true),
                // CUDA also launches linked kernels by handles that it made.
                None if place.vendor == Vendor::Cuda => (self.units.all_shadows(), false),
                None => (BTreeSet::new(), false),
            },
            Launch::Anything => (self.units.all_shadows(), false),
            Launch::FromModule => (BTreeSet::new(), true),
        };
        for &shadow in &shadows {
            resident.sources.entry(Source::Linked { shadow }).or_default();
        }
        self.findings.ran.extend(shadows);
        !is_ours
    }

    /// For a launch whose place is unknown.
    pub fn lost_launch(&mut self) {
        self.findings.ran.extend(self.units.all_shadows());
        self.findings
            .lose("a launch's counts may be missing: its device could not be found out".into());
    }

    pub fn loaded(&mut self, place: Place, handle: usize) {
        self.residents
            .entry(place)
            .or_default()
            .sources
            .insert(Source::Module { handle }, Vec::new());
    }

    /// Reads the sources that `wanted` picks. Returns whether it got them all.
    pub fn collect(
        &mut self,
        wanted: impl Fn(Place, Source) -> bool,
        afterwards: Afterwards,
    ) -> bool {
        let mut complete = true;
        for (&place, resident) in &mut self.residents {
            let sources: Vec<Source> =
                resident.sources.keys().copied().filter(|&s| wanted(place, s)).collect();
            if sources.is_empty() {
                continue;
            }
            let outcome = (self.open)(place)
                .and_then(|session| resident.read(&*session, &sources, &self.units, afterwards));
            match outcome {
                Ok(()) => resident.launched_since_read &= sources.len() < resident.sources.len(),
                Err(Error::Gone) if !resident.launched_since_read => {}
                Err(error) => {
                    complete = false;
                    self.findings
                        .lose(format!("counts from device {} are missing: {error}", place.device));
                }
            }
            if afterwards != Afterwards::Stays {
                self.findings.retire(resident.release(&sources, afterwards));
            }
        }
        complete
    }

    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        let live = self.residents.values().flat_map(|resident| resident.sources.values().flatten());
        self.findings.retired.values().chain(live)
    }

    /// For the child of a fork: the counts so far are its parent's.
    pub fn forget_runs(&mut self) {
        self.residents.clear();
        self.findings = Findings::default();
    }
}

impl Resident {
    /// A failure in one source leaves its last reading, and does not stop the others.
    fn read(
        &mut self,
        session: &dyn Session,
        sources: &[Source],
        units: &Units,
        afterwards: Afterwards,
    ) -> Result<()> {
        let mut waited = None;
        let mut read = |source: Source| -> Result<Vec<Reading>> {
            let (descriptors, known) = match source {
                Source::Linked { shadow } => {
                    (vec![session.variable(shadow)?], units.manifests(shadow))
                }
                Source::Module { handle } => (descriptors_in(session, handle)?, &[][..]),
            };
            if !descriptors.is_empty() {
                waited.get_or_insert_with(|| session.wait());
            }
            descriptors
                .into_iter()
                .map(|descriptor| Reading::take(session, descriptor, known))
                .collect()
        };
        let mut outcome = Ok(());
        for &source in sources {
            outcome = outcome.and(read(source).and_then(|readings| {
                let readings = self.sources.entry(source).insert_entry(readings).into_mut();
                let mut to_clear = readings.iter().filter(|_| afterwards != Afterwards::Stays);
                to_clear.try_for_each(|reading| reading.clear(session))
            }));
        }
        waited.unwrap_or(Ok(())).and(outcome)
    }

    fn release(&mut self, sources: &[Source], afterwards: Afterwards) -> Vec<Reading> {
        let mut readings = Vec::new();
        for source in sources {
            readings.append(self.sources.entry(*source).or_default());
            if afterwards == Afterwards::Goes {
                self.sources.remove(source);
                self.launches.clear();
            }
        }
        readings
    }
}

impl Findings {
    fn lose(&mut self, loss: String) {
        messages::warn(&loss);
        self.missing.insert(loss);
    }

    fn retire(&mut self, readings: Vec<Reading>) {
        for reading in readings {
            match self.retired.get_mut(&reading.manifest_id) {
                Some(earlier) => earlier.totals.add(&reading.totals),
                None => self.retired.extend([(reading.manifest_id, reading)]),
            }
        }
    }
}
